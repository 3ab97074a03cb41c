openapi: 3.0.3
info: {title: Discriminated parent, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /pets:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Pet"}
      responses: {"200": {description: Done}}
  /cats:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Cat"}
      responses: {"200": {description: Done}}
  /either:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf: [{$ref: "#/components/schemas/Cat"}, {$ref: "#/components/schemas/Dog"}]
              discriminator: {propertyName: kind}
      responses: {"200": {description: Done}}
components:
  schemas:
    Pet:
      type: object
      required: [kind]
      properties: {kind: {type: string}}
      discriminator: {propertyName: kind}
    Cat:
      allOf:
        - $ref: "#/components/schemas/Pet"
        - {required: [lives], properties: {lives: {type: integer}}}
    Dog:
      allOf:
        - $ref: "#/components/schemas/Pet"
        - {properties: {bark: {type: string}}}
