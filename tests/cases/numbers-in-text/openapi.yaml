openapi: 3.1.0
info: {title: Numbers in text, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /scales/{n}:
    get:
      parameters:
        - {name: n, in: path, required: true, schema: {type: integer}}
        - {name: tiny, in: query, schema: {type: number}}
        - {name: step, in: query, schema: {enum: [0, 1.5]}}
      responses: {"200": {description: Done}}
