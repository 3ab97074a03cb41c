openapi: 3.1.0
info: {title: Tags and arguments clash, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /a:
    get:
      tags: ["models"]
      responses: {"200": {description: Done}}
  /b:
    get:
      tags: ["tests"]
      responses: {"200": {description: Done}}
  /c:
    get:
      tags: ["custom"]
      responses: {"200": {description: Done}}
  /d:
    get:
      tags: ["import"]
      responses: {"200": {description: Done}}
  /e:
    get:
      tags: ["../up"]
      responses: {"200": {description: Done}}
  /f:
    get:
      tags: ["__init__"]
      responses: {"200": {description: Done}}
  /g:
    get:
      tags: ["skills"]
      responses: {"200": {description: Done}}
  /h:
    get:
      tags: ["订单"]
      responses: {"200": {description: Done}}
  /z:
    post:
      parameters:
        - {name: confirmed, in: query, schema: {type: boolean}}
        - {name: body, in: query, schema: {type: string}}
        - {name: self, in: query, schema: {type: string}}
      requestBody:
        content: {application/json: {schema: {type: array, items: {type: integer}}}}
      responses: {"200": {description: Done}}
