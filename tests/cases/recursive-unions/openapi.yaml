openapi: 3.1.0
info: {title: Recursive unions, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /trees:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Tree"}
      responses: {"200": {description: Done}}
  /rules:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Rule"}
      responses: {"200": {description: Done}}
components:
  schemas:
    Tree:
      anyOf:
        - {type: integer}
        - {type: array, items: {$ref: "#/components/schemas/Tree"}}
        - {type: object, additionalProperties: {$ref: "#/components/schemas/Tree"}}
    Named: {type: object, required: [name], properties: {name: {type: string}}}
    Rule:
      allOf:
        - $ref: "#/components/schemas/Named"
        - properties:
            next: {allOf: [{$ref: "#/components/schemas/Rule"}, {required: [weight]}]}
            weight: {type: integer}
