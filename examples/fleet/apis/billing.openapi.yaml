openapi: 3.1.0
info: { title: Billing, version: "1" }
security: [{ token: [] }]
paths:
  /v1/charges:
    get:
      operationId: listCharges
      summary: List the latest charges of a customer.
      parameters:
        - { name: customer, in: query, required: true, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer } }
        - { name: sudo, in: query, description: Acts as another user., schema: { type: string } }
      responses:
        "200":
          description: The charges.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Charge" } }
  /v1/refunds:
    post:
      operationId: createRefund
      summary: Refund part or all of a charge.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [charge, amount]
              properties:
                charge: { type: string }
                amount: { type: integer, description: In cents. }
      responses:
        "201":
          description: The refund.
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: string } } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  schemas:
    Charge:
      type: object
      required: [id, amount, status]
      properties:
        id: { type: string }
        amount: { type: integer }
        status: { type: string, enum: [paid, failed, refunded] }
        payer: { type: object, properties: { country: { type: string }, ssn: { type: string } } }
