openapi: 3.1.0
info: {title: Header value leaves its line, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /notes:
    get:
      parameters:
        - {name: X-Note, in: header, schema: {type: string}}
        - {name: text, in: query, schema: {type: [string, "null"]}}
      responses: {"200": {description: Done}}
