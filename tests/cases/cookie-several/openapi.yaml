openapi: 3.1.0
info: {title: Cookie several, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /desk:
    get:
      parameters:
        - {name: seat, in: cookie, schema: {type: string}}
        - {name: lit, in: cookie, schema: {type: boolean}}
        - {name: rows, in: cookie, explode: false, schema: {type: array, items: {type: integer}}}
      responses: {"200": {description: Done}}
  /jar:
    get:
      parameters:
        - {name: Cookie, in: header, schema: {type: string}}
        - {name: seat, in: cookie, schema: {type: string}}
      responses: {"200": {description: Done}}
