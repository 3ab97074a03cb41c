openapi: 3.0.3
info: {title: Binary and chosen bodies, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /blobs:
    post:
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses: {"200": {description: Done}}
  /any:
    post:
      requestBody:
        required: true
        content:
          "*/*":
            schema: {type: object, properties: {n: {type: integer}}}
      responses: {"200": {description: Done}}
  /both:
    post:
      requestBody:
        content:
          application/xml: &n {schema: {type: object, properties: {n: {type: integer}}}}
          application/json: *n
      responses: {"200": {description: Done}}
