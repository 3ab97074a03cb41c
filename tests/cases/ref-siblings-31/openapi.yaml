openapi: 3.1.0
info: {title: Ref siblings 31, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /signs:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Sign"
              required: [short]
      responses: {"200": {description: Done}}
components:
  schemas:
    Word: {type: string, minLength: 2}
    Hue: {enum: [red, tan, sky]}
    Size: {type: object, properties: {wide: {type: integer}}}
    Sign:
      type: object
      properties:
        short: {$ref: "#/components/schemas/Word", maxLength: 3}
        hue: {$ref: "#/components/schemas/Hue", enum: [red, tan]}
        size: {$ref: "#/components/schemas/Size", required: [wide]}
