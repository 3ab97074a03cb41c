openapi: 3.0.3
info: {title: Xml body, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /crates:
    post:
      requestBody:
        required: true
        content:
          application/xml:
            schema: {$ref: "#/components/schemas/Crate"}
      responses: {"200": {description: Done}}
components:
  schemas:
    Crate:
      type: object
      xml: {name: crate}
      properties:
        id: {type: integer, xml: {attribute: true}}
        note: {type: string}
        tags: {type: array, xml: {wrapped: true}, items: {type: string, xml: {name: tag}}}
        size: {type: array, items: {type: integer}}
