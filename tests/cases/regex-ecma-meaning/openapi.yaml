openapi: 3.1.0
info: {title: Regex ecma meaning, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /codes:
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                inner: {type: string, pattern: "b+"}
                digits: {type: string, pattern: '^\d+$'}
                word: {type: string, pattern: '^[\w-.]+$'}
                escaped: {type: string, pattern: '^\/[\u0041-\u005A]\_\-$'}
                icon: {type: string, maxLength: 1}
      responses: {"200": {description: Done}}
