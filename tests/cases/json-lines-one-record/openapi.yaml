openapi: 3.0.3
info: {title: Json lines one record, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /one:
    post:
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema: {type: object, properties: {n: {type: integer}}}
      responses: {"200": {description: Done}}
  /raw:
    post:
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema: {type: string}
      responses: {"200": {description: Done}}
