swagger: "2.0"
info: {title: Swagger2 collection formats, version: "1"}
host: "127.0.0.1:9"
basePath: /v1
schemes: [http]
paths:
  /bins/{ids}:
    get:
      parameters:
        - {name: ids, in: path, required: true, type: array, items: {type: integer}}
        - {name: plain, in: query, type: array, items: {type: string}}
        - {name: ssv, in: query, type: array, collectionFormat: ssv, items: {type: string}}
        - {name: tsv, in: query, type: array, collectionFormat: tsv, items: {type: string}}
        - {name: pipes, in: query, type: array, collectionFormat: pipes, items: {type: string, enum: [a, b]}}
        - {name: multi, in: query, type: array, collectionFormat: multi, items: {type: string}}
        - {name: X-Rows, in: header, type: array, collectionFormat: pipes, items: {type: integer}}
      responses: {"200": {description: Done}}
  /bins:
    post:
      consumes: [application/x-www-form-urlencoded]
      parameters:
        - {name: sizes, in: formData, type: array, items: {type: integer}}
      responses: {"200": {description: Done}}
