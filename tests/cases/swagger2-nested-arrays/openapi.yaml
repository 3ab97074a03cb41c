swagger: "2.0"
info: {title: Swagger2 nested arrays, version: "1"}
host: "127.0.0.1:9"
basePath: /v1
schemes: [http]
paths:
  /routes:
    get:
      parameters:
        - name: stops
          in: query
          type: array
          collectionFormat: pipes
          items: {type: array, items: {type: integer}}
      responses: {"200": {description: Done}}
