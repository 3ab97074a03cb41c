openapi: 3.1.0
info: {title: Allof only cycle, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /knots:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Over"}
      responses: {"200": {description: Done}}
components:
  schemas:
    Over: {allOf: [{$ref: "#/components/schemas/Under"}, {properties: {a: {type: integer}}}]}
    Under: {allOf: [{$ref: "#/components/schemas/Over"}, {properties: {b: {type: integer}}}]}
