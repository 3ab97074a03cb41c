openapi: 3.1.0
info: {title: Path item refs, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /near: {$ref: "#/components/pathItems/Near"}
  /twin: {$ref: "#/components/pathItems/Near"}
  /far: {$ref: paths/far.yaml}
components:
  pathItems:
    Near:
      get:
        operationId: getNear
        responses: {"200": {description: Done}}
