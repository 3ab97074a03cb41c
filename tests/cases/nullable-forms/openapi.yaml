openapi: 3.0.3
info: {title: Nullable forms, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /sails:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                wrapped: {nullable: true, allOf: [{$ref: "#/components/schemas/Mast"}]}
                either: {nullable: true, oneOf: [{type: string}, {type: integer}]}
                rows: {type: array, nullable: true, items: {$ref: "#/components/schemas/Mast"}}
                byName: {type: object, additionalProperties: {type: integer, nullable: true}}
                plain: {$ref: "#/components/schemas/Mast"}
      responses: {"200": {description: Done}}
  /whole:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: array, nullable: true, items: {type: integer}}
      responses: {"200": {description: Done}}
components:
  schemas:
    Mast: {type: object, required: [tall], properties: {tall: {type: integer}}}
