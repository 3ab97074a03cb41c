openapi: 3.0.3
info: {title: Path shapes, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  "/":
    get:
      responses: {"200": {description: Done}}
  "/dirs/":
    get:
      responses: {"200": {description: Done}}
  "/dirs":
    get:
      responses: {"200": {description: Done}}
  "/files/{name}.{ext}":
    get:
      responses: {"200": {description: Done}}
  "/jobs/{id}:peek":
    get:
      responses: {"200": {description: Done}}
  "/pairs/{id}/{id}":
    get:
      responses: {"200": {description: Done}}
  "/Rows('{key}')":
    get:
      responses: {"200": {description: Done}}
  "/café menu":
    get:
      responses: {"200": {description: Done}}
