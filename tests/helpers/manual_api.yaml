# The reader's own API. It has each operation and argument that the manual's examples name and that the shop lacks.
openapi: 3.1.0
info: {title: The reader's API, version: "1"}
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [orders]
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: after, in: query, schema: {type: string}}
        - {name: tenant_id, in: query, schema: {type: string}}
        - {name: prettyPrint, in: query, schema: {type: boolean}}
        - {name: api-version, in: query, required: true, schema: {type: string, default: "2023-01-01"}}
        - {name: traceparent, in: header, schema: {type: string}}
        - {name: X-Debug, in: header, schema: {type: string}}
      responses: &done {"200": {description: Done}}
    post:
      operationId: createOrder
      tags: [orders]
      description: The customer is charged at once.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                address: {type: object, properties: {zip: {type: string}, country: {type: string}}}
                items: {type: array, items: {type: object, properties: {sku: {type: string}, discount: {type: integer}}}}
      responses: *done
    put: {operationId: replaceOrders, tags: [orders], responses: *done}
  /carts:
    put: {operationId: replaceCart, tags: [shipping], x-internal: true, responses: *done}
  /notes:
    get:
      operationId: listNotes
      parameters:
        - {name: limit, in: query, schema: {type: integer}}
        - {name: sheet, in: query, schema: {type: integer}}
      responses: *done
  /members:
    get:
      operationId: listMembers
      parameters: [{name: skip, in: query, schema: {type: integer}}]
      responses: *done
  /patients:
    get: {operationId: listPatients, responses: *done}
  /report:
    get: {operationId: getReport, responses: *done}
  /totals:
    get: {operationId: getTotals, responses: *done}
  /imports:
    post:
      operationId: importProject
      parameters: [{name: api_key, in: query, required: true, description: Your API key., schema: {type: string}}]
      responses: *done
components:
  schemas:
    Refund: {type: object, properties: {amount: {type: integer}}}
    Timestamps: {type: object, properties: {created_at: {type: string}}}
