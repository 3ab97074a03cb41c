openapi: 3.1.0
info: {title: Refs by anchor and id, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /pegs:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                size: {$ref: "#size"}
                peg: {$ref: "urn:example:peg"}
                rack: {$ref: "#/components/schemas/Rack"}
      responses: {"200": {description: Done}}
components:
  schemas:
    Size: {$anchor: size, type: integer, maximum: 9}
    Peg:
      $id: "urn:example:peg"
      type: object
      properties: {wood: {$ref: "#/$defs/Wood"}}
      $defs: {Wood: {enum: [ash, elm]}}
    Rack:
      $id: "http://127.0.0.1:9/schemas/rack"
      type: object
      properties: {hook: {$ref: hook}}
    Hook: {$id: "http://127.0.0.1:9/schemas/hook", type: boolean}
