openapi: 3.0.3
info: {title: Yaml keys and dates, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /days:
    post:
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [404]
              properties:
                404: {type: string, enum: [2031-04-05, 2031-04-05T06:07:08Z]}
                null: {type: boolean}
                edition: {type: string, enum: [1, 2]}
      responses:
        200: {description: Done}
