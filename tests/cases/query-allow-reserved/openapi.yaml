openapi: 3.1.0
info: {title: Query allow reserved, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /files:
    get:
      parameters:
        - {name: open, in: query, allowReserved: true, schema: {type: string}}
        - {name: shut, in: query, schema: {type: string}}
      responses: {"200": {description: Done}}
