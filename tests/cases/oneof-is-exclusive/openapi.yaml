openapi: 3.1.0
info: {title: Oneof is exclusive, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /steps:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf: [{type: integer, multipleOf: 2}, {type: integer, multipleOf: 3}]
      responses: {"200": {description: Done}}
  /pay:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {type: object, required: [card], properties: {card: {type: string}}}
                - {type: object, required: [bank], properties: {bank: {type: string}}}
      responses: {"200": {description: Done}}
