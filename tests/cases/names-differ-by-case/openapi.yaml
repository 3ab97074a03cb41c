openapi: 3.1.0
info: {title: Names differ by case, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /a:
    get:
      operationId: getItem
      parameters:
        - {name: id, in: query, schema: {type: integer}}
        - {name: ID, in: query, schema: {type: string}}
        - {name: user-id, in: query, schema: {type: string}}
        - {name: user_id, in: query, schema: {type: string}}
        - {name: user.id, in: query, schema: {type: string}}
      responses: {"200": {description: Done}}
  /A:
    get:
      operationId: GetItem
      responses: {"200": {description: Done}}
  /b:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                item: {$ref: "#/components/schemas/item"}
                Item: {$ref: "#/components/schemas/Item"}
                ITEM: {$ref: "#/components/schemas/ITEM_"}
      responses: {"200": {description: Done}}
components:
  schemas:
    item: {type: object, required: [a], properties: {a: {type: integer}}}
    Item: {type: object, required: [b], properties: {b: {type: integer}}}
    ITEM_: {type: object, required: [c], properties: {c: {type: integer}}}
