openapi: 3.1.0
info: {title: Response charsets and ranges, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /range:
    get:
      requestBody:
        content: {application/json: {schema: {type: object, properties: {n: {type: integer}}}}}
      responses:
        2XX: {description: Done, content: {application/json: {schema: {type: [object, "null"]}}}}
        4XX: {description: No}
        default: {description: Other}
  /none:
    get: {}
