Size: {name: size, in: query, schema: {$ref: "#/Small"}}
Small: {type: integer, maximum: 2}
