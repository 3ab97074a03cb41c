openapi: 3.0.3
info: {title: Allof readonly and open, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /tubs:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Base"
                - required: [id, name]
      responses: {"200": {description: Done}}
  /bags:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Base"
                - additionalProperties: {type: string}
      responses: {"200": {description: Done}}
  /tins:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [owner, lid]
              properties:
                owner: {readOnly: true, allOf: [{$ref: "#/components/schemas/Base"}]}
                lid: {allOf: [{$ref: "#/components/schemas/Base"}, {required: [id]}]}
      responses: {"200": {description: Done}}
components:
  schemas:
    Id: {type: string, readOnly: true}
    Base:
      type: object
      properties:
        id: {$ref: "#/components/schemas/Id"}
        name: {type: string}
