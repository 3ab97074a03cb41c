openapi: 3.2.0
info: {title: Json lines, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /events:
    post:
      requestBody:
        required: true
        content: &lines
          application/x-ndjson:
            itemSchema: {type: object, required: [n], properties: {n: {type: integer}}}
      responses: {"200": {description: Done, content: *lines}}
