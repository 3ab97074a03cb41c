openapi: 3.1.0
info: {title: Servers per path and operation, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /root:
    get:
      servers: []
      responses: {"200": {description: Done}}
  /item:
    servers: [{url: "http://127.0.0.1:9/by-path/"}]
    get:
      responses: {"200": {description: Done}}
    put:
      servers:
        - url: "http://127.0.0.1:9/{stage}"
          variables: {stage: {default: by-operation}}
      responses: {"200": {description: Done}}
