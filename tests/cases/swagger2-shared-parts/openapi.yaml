swagger: "2.0"
info: {title: Swagger2 shared parts, version: "1"}
host: "127.0.0.1:9"
basePath: /v1
schemes: [http]
paths:
  /vats:
    parameters: [{$ref: "#/parameters/Depth"}]
    put:
      parameters: [{$ref: "#/parameters/Vat"}]
      responses: {"200": {$ref: "#/responses/Vat"}}
  /labels:
    post:
      parameters:
        - {name: art, in: formData, type: file, required: true}
        - {name: copies, in: formData, type: integer}
      responses: {"200": {description: Done}}
parameters:
  Depth: {name: depth, in: query, type: number, minimum: 0, exclusiveMinimum: true}
  Vat: {name: vat, in: body, required: true, schema: {$ref: "#/definitions/Vat"}}
responses:
  Vat: {description: Done, schema: {$ref: "#/definitions/Vat"}}
definitions:
  Vat:
    type: object
    required: [id]
    properties:
      id: {type: integer, readOnly: true}
      dye: {type: string, x-nullable: true}
