openapi: 3.0.3
info: {title: Object parameter styles, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /query:
    get:
      parameters:
        - {name: spread, in: query, schema: &rg {type: object, properties: {r: {type: integer}, g: {type: string}}}}
        - {name: joined, in: query, explode: false, schema: *rg}
        - {name: piped, in: query, style: pipeDelimited, schema: *rg}
        - {name: deep, in: query, style: deepObject, explode: true, schema: *rg}
        - {name: X-Flat, in: header, schema: *rg}
        - {name: X-Pairs, in: header, explode: true, schema: *rg}
      responses: {"200": {description: Done}}
  /path/{a}/{b}/{c}/{d}/{e}:
    get:
      parameters:
        - {name: a, in: path, required: true, schema: *rg}
        - {name: b, in: path, required: true, explode: true, schema: *rg}
        - {name: c, in: path, required: true, style: label, explode: true, schema: *rg}
        - {name: d, in: path, required: true, style: matrix, schema: *rg}
        - {name: e, in: path, required: true, style: matrix, explode: true, schema: *rg}
      responses: {"200": {description: Done}}
