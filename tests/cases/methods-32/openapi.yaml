openapi: 3.2.0
info: {title: Methods 32, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /books:
    query:
      requestBody:
        content: {application/json: {schema: {type: object, properties: {title: {type: string}}}}}
      responses: {"200": {description: Done}}
    additionalOperations:
      COPY:
        parameters: [{name: seat, in: cookie, style: cookie, schema: {type: string}}]
        responses: {"200": {description: Done}}
    get:
      parameters:
        - name: filter
          in: querystring
          content:
            application/x-www-form-urlencoded:
              schema:
                type: object
                properties: {title: {type: string}, years: {type: array, items: {type: integer}}}
      responses: {"200": {description: Done}}
  /shelves:
    get:
      parameters:
        - name: filter
          in: querystring
          content:
            application/x-www-form-urlencoded:
              schema: {type: object, properties: {rows: {type: array, items: {type: integer}}}}
              encoding: {rows: {style: form, explode: false}}
      responses: {"200": {description: Done}}
