openapi: 3.1.0
info: {title: Object rules, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /calls:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                e-mail: {type: string}
                phone: {type: string}
                code: {type: string}
                mode: {enum: [now, later]}
                at: {type: string}
              oneOf: [{required: [e-mail]}, {required: [phone]}]
              dependentRequired: {phone: [code]}
              if: {required: [mode], properties: {mode: {const: later}}}
              then: {required: [at]}
      responses: {"200": {description: Done}}
  /marks:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              patternProperties: {"^x-": {type: integer, not: {const: 0}}}
              additionalProperties: false
      responses: {"200": {description: Done}}
  /short:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties: {a: {type: integer}, long: {type: integer}}
              propertyNames: {maxLength: 1}
      responses: {"200": {description: Done}}
