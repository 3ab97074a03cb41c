openapi: 3.1.0
info: {title: Schema names clash, version: "1"}
servers: [{url: "http://127.0.0.1:9/v1"}]
paths:
  /all:
    post:
      requestBody:
        content: &all {application/json: {schema: {$ref: "#/components/schemas/All"}}}
      responses: {"200": {description: Done, content: *all}}
components:
  schemas:
    All:
      type: object
      properties:
        "Input": {$ref: "#/components/schemas/Input"}
        "Output": {$ref: "#/components/schemas/Output"}
        "Model": {$ref: "#/components/schemas/Model"}
        "BaseModel": {$ref: "#/components/schemas/BaseModel"}
        "Field": {$ref: "#/components/schemas/Field"}
        "Any": {$ref: "#/components/schemas/Any"}
        "Literal": {$ref: "#/components/schemas/Literal"}
        "Decimal": {$ref: "#/components/schemas/Decimal"}
        "None": {$ref: "#/components/schemas/None"}
        "list": {$ref: "#/components/schemas/list"}
        "class": {$ref: "#/components/schemas/class"}
        "SkillSpec": {$ref: "#/components/schemas/SkillSpec"}
        "Result": {$ref: "#/components/schemas/Result"}
        "API": {$ref: "#/components/schemas/API"}
        "SKILL": {$ref: "#/components/schemas/SKILL"}
        "Exception": {$ref: "#/components/schemas/Exception"}
        "FileContent": {$ref: "#/components/schemas/FileContent"}
        "3D": {$ref: "#/components/schemas/3D"}
        "订单": {$ref: "#/components/schemas/订单"}
        "Config": {$ref: "#/components/schemas/Config"}
        "annotations": {$ref: "#/components/schemas/annotations"}
    "Input": {type: object, required: [n], properties: {n: {type: integer}}}
    "Output": {type: object, required: [n], properties: {n: {type: integer}}}
    "Model": {type: object, required: [n], properties: {n: {type: integer}}}
    "BaseModel": {type: object, required: [n], properties: {n: {type: integer}}}
    "Field": {type: object, required: [n], properties: {n: {type: integer}}}
    "Any": {type: object, required: [n], properties: {n: {type: integer}}}
    "Literal": {type: object, required: [n], properties: {n: {type: integer}}}
    "Decimal": {type: object, required: [n], properties: {n: {type: integer}}}
    "None": {type: object, required: [n], properties: {n: {type: integer}}}
    "list": {type: object, required: [n], properties: {n: {type: integer}}}
    "class": {type: object, required: [n], properties: {n: {type: integer}}}
    "SkillSpec": {type: object, required: [n], properties: {n: {type: integer}}}
    "Result": {type: object, required: [n], properties: {n: {type: integer}}}
    "API": {type: object, required: [n], properties: {n: {type: integer}}}
    "SKILL": {type: object, required: [n], properties: {n: {type: integer}}}
    "Exception": {type: object, required: [n], properties: {n: {type: integer}}}
    "FileContent": {type: object, required: [n], properties: {n: {type: integer}}}
    "3D": {type: object, required: [n], properties: {n: {type: integer}}}
    "订单": {type: object, required: [n], properties: {n: {type: integer}}}
    "Config": {type: object, required: [n], properties: {n: {type: integer}}}
    "annotations": {type: object, required: [n], properties: {n: {type: integer}}}
