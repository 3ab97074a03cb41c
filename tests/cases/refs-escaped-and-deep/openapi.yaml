openapi: 3.0.3
info: {title: Refs escaped and deep, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /pots/{id}:
    get:
      parameters: [{name: id, in: path, required: true, schema: {type: integer, minimum: 1}}]
      responses: {"200": {description: Done}}
    put:
      parameters: [{$ref: "#/paths/~1pots~1%7Bid%7D/get/parameters/0"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                clay: {$ref: "#/components/schemas/Page%C2%ABClay%20Kind%C2%BB"}
                glaze: {$ref: "#/components/schemas/a~1b~0c"}
                lid: {$ref: "#/components/schemas/Pot/allOf/0/properties/lid"}
      responses: {"200": {description: Done}}
components:
  schemas:
    Page«Clay Kind»: {type: object, required: [kind], properties: {kind: {type: string}}}
    a/b~c: {type: boolean}
    Pot: {allOf: [{properties: {lid: {type: string, maxLength: 2}}}]}
