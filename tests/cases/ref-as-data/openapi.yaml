openapi: 3.0.3
info: {title: Ref as data, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /links:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                $ref: {type: string}
                properties: {type: object, properties: {type: {type: string}, required: {type: boolean}}}
                target: {type: object, example: {$ref: "#/nowhere"}, default: {$ref: missing.yaml}}
                fixed: {enum: [{$ref: "#/gone"}]}
      responses: {"200": {description: Done}}
