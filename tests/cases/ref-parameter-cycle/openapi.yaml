openapi: 3.1.0
info: {title: Ref parameter cycle, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /loops:
    get:
      parameters: [{$ref: "#/components/parameters/Ping"}]
      responses: {"200": {description: Done}}
components:
  parameters:
    Ping: {$ref: "#/components/parameters/Pong"}
    Pong: {$ref: "#/components/parameters/Ping"}
