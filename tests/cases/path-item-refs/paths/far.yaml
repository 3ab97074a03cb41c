get:
  parameters: [{$ref: "../common/parts.yaml#/Size"}]
  responses: {"200": {description: Done}}
