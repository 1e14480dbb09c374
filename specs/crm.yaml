openapi: 3.1.0
info:
  title: Brightwater CRM
  version: 2.14.0
  description: The internal CRM of Brightwater Supply, a fictional wholesaler. examples/crm/server.js serves it.
servers:
  - url: https://crm.brightwater.example/v2
security:
  - bearerAuth: []

paths:
  /customers:
    parameters:
      - $ref: "#/components/parameters/Tenant"
    get:
      operationId: listCustomers
      tags: [customers]
      summary: Search customers
      parameters:
        - { name: q, in: query, description: The exact company name., schema: { type: string } }
        - { name: tier, in: query, schema: { $ref: "#/components/schemas/Tier" } }
        - { name: region, in: query, schema: { $ref: "#/components/schemas/Region" } }
        - { name: includeDeleted, in: query, schema: { type: boolean, default: false } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page of customers.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - type: object
                    required: [results]
                    properties:
                      results: { type: array, items: { $ref: "#/components/schemas/Customer" } }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    get:
      operationId: getCustomer
      tags: [customers]
      summary: Get a customer
      responses:
        "200": { $ref: "#/components/responses/Customer" }
        4XX: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: updateCustomer
      tags: [customers]
      summary: Change a customer's terms
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                tier: { $ref: "#/components/schemas/Tier" }
                creditLimit: { type: number, minimum: 0 }
                discountPercent: { type: number, minimum: 0, maximum: 100 }
      responses:
        "200": { $ref: "#/components/responses/Customer" }
        4XX: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteCustomer
      tags: [customers]
      summary: Delete a customer, with its orders and notes
      responses:
        "204": { description: Deleted. }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/orders:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    get:
      operationId: listOrders
      tags: [orders]
      summary: List a customer's orders, newest first
      parameters:
        - { name: status, in: query, schema: { $ref: "#/components/schemas/OrderStatus" } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page of orders.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - type: object
                    required: [results]
                    properties:
                      results: { type: array, items: { $ref: "#/components/schemas/Order" } }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/notes:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    post:
      operationId: createNote
      tags: [notes]
      summary: Add a note to a customer
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Note" }
      responses:
        "201":
          description: The new note.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Note" }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/forecast:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    get:
      operationId: getForecast
      tags: [reports]
      summary: Forecast a customer's revenue
      description: Computed in the data warehouse, which is often slow.
      responses:
        "200":
          description: The next quarter's forecast.
          content:
            application/json:
              schema:
                type: object
                properties:
                  revenue: { type: number }
                  currency: { type: string }
                  margin: { type: number, x-sensitive: true }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/delivery:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    get:
      operationId: getDelivery
      tags: [customers]
      summary: Get a customer's delivery settings
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        4XX: { $ref: "#/components/responses/Problem" }
    put:
      operationId: replaceDelivery
      tags: [customers]
      summary: Replace a customer's delivery settings
      description: A field that is left out is erased. With If-Match, a change since that ETag gives 412.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Delivery" }
      responses:
        "200": { $ref: "#/components/responses/Delivery" }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/invoices:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    get:
      operationId: listInvoices
      tags: [billing]
      summary: List a customer's invoices
      description: Served by the old billing system, which reports its failures in a 200.
      responses:
        "200":
          description: The invoices, if code is 0.
          content:
            application/json:
              schema:
                type: object
                required: [code, message]
                properties:
                  code: { type: integer }
                  message: { type: string }
                  data: { type: array, items: { $ref: "#/components/schemas/Invoice" } }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/charges:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    get:
      operationId: listCharges
      tags: [billing]
      summary: List a customer's card payments
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: One page of charges.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Page"
                  - type: object
                    required: [results]
                    properties:
                      results: { type: array, items: { $ref: "#/components/schemas/Charge" } }
        4XX: { $ref: "#/components/responses/Problem" }

  /charges/{chargeId}:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - { name: chargeId, in: path, required: true, schema: { type: string } }
    get:
      operationId: getCharge
      tags: [billing]
      summary: Get a card payment
      responses:
        "200":
          description: The payment.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Charge" }
        4XX: { $ref: "#/components/responses/Problem" }

  /refunds:
    parameters:
      - $ref: "#/components/parameters/Tenant"
    post:
      operationId: createRefund
      tags: [billing]
      summary: Refund all or part of a charge
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [charge]
              properties:
                charge: { type: string, description: The charge's id. }
                amount: { type: number, exclusiveMinimum: 0, description: "In euros. Default: all that is left." }
      responses:
        "201":
          description: The charge, after the refund.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Charge" }
        4XX: { $ref: "#/components/responses/Problem" }

  /customers/{id}/statements:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - $ref: "#/components/parameters/CustomerId"
    post:
      operationId: startStatement
      tags: [reports]
      summary: Start to draw up a statement of account
      responses:
        "202": { $ref: "#/components/responses/Statement" }
        4XX: { $ref: "#/components/responses/Problem" }

  /statements/{statementId}:
    parameters:
      - $ref: "#/components/parameters/Tenant"
      - { name: statementId, in: path, required: true, schema: { type: string } }
    get:
      operationId: getStatement
      tags: [reports]
      summary: Get a statement, or see that it is not ready
      responses:
        "200": { $ref: "#/components/responses/Statement" }
        4XX: { $ref: "#/components/responses/Problem" }

  /tickets:
    get:
      operationId: listTickets
      tags: [support]
      summary: List the open tickets of every sales organisation
      responses:
        "200":
          description: The tickets.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Ticket" } }
        4XX: { $ref: "#/components/responses/Problem" }

  /tickets/{id}:
    parameters:
      - { name: id, in: path, required: true, description: The ticket's id., schema: { type: integer, minimum: 1 } }
    get:
      operationId: getTicket
      tags: [support]
      summary: Get an open ticket of any sales organisation
      responses:
        "200":
          description: The ticket.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Ticket" }
        4XX: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: closeTicket
      tags: [support]
      summary: Close a ticket of any sales organisation
      responses:
        "204": { description: It is closed. }
        4XX: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    bearerAuth: { type: http, scheme: bearer }

  parameters:
    Tenant: { name: tenantId, in: query, required: true, description: The sales organisation., schema: { type: string } }
    CustomerId: { name: id, in: path, required: true, description: The customer's id., schema: { type: integer, minimum: 1 } }
    Limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
    Cursor: { name: cursor, in: query, description: The previous page's nextCursor., schema: { type: string } }

  responses:
    Customer:
      description: The customer.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Customer" }
    Delivery:
      description: The delivery settings.
      headers:
        ETag: { schema: { type: string } }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Delivery" }
    Statement:
      description: The statement. It has a balance once it is ready.
      content:
        application/json:
          schema:
            type: object
            required: [id, state]
            properties:
              id: { type: string }
              state: { type: string, enum: [running, ready] }
              balance: { type: number }
    Problem:
      description: What was wrong with the request.
      content:
        application/problem+json:
          schema:
            type: object
            properties:
              title: { type: string }
              detail: { type: string }
              traceId: { type: string }

  schemas:
    Tier: { type: string, enum: [standard, silver, gold] }
    Region: { type: string, enum: [amer, emea, apac] }
    OrderStatus: { type: string, enum: [open, shipped, cancelled] }
    Page:
      type: object
      required: [total]
      properties:
        total: { type: integer }
        nextCursor: { type: [string, "null"] }
    Address:
      type: object
      properties:
        street: { type: string }
        city: { type: string }
        postalCode: { type: string }
        country: { type: string }
    Customer:
      type: object
      required: [id, name, tier, region, owner]
      properties:
        id: { type: integer }
        tenantId: { type: string }
        name: { type: string }
        legalName: { type: string }
        tier: { $ref: "#/components/schemas/Tier" }
        region: { $ref: "#/components/schemas/Region" }
        industry: { type: string }
        employees: { type: integer }
        website: { type: string, format: uri }
        language: { type: string }
        timeZone: { type: string }
        tags: { type: array, items: { type: string } }
        owner:
          type: object
          required: [name]
          properties:
            id: { type: integer }
            name: { type: string }
            email: { type: string, format: email }
            commissionPercent: { type: number, x-sensitive: true }
        contact:
          type: object
          properties:
            role: { type: string }
            email: { type: string, format: email }
            phone: { type: string }
        billingAddress: { $ref: "#/components/schemas/Address" }
        shippingAddress: { $ref: "#/components/schemas/Address" }
        taxId: { type: string }
        iban: { type: string }
        currency: { type: string }
        paymentTermsDays: { type: integer }
        creditLimit: { type: number }
        creditScore: { type: integer, x-sensitive: true }
        discountPercent: { type: number }
        lifetimeValue: { type: number }
        churnRisk: { type: number }
        internalRemarks: { type: string, x-sensitive: true }
        portalApiKey: { type: string, format: password }
        createdAt: { type: string, format: date-time }
        updatedAt: { type: string, format: date-time }
        deletedAt: { type: [string, "null"], format: date-time }
    Order:
      type: object
      required: [number, status, total]
      properties:
        number: { type: string }
        customerId: { type: integer }
        status: { $ref: "#/components/schemas/OrderStatus" }
        placedOn: { type: string, format: date }
        total: { type: number }
        currency: { type: string }
        costPrice: { type: number, x-sensitive: true }
        warehouse: { type: string }
    Note:
      type: object
      required: [id, text]
      properties:
        id: { type: integer, readOnly: true }
        text: { type: string, minLength: 1, maxLength: 2000 }
        visibility: { type: string, enum: [internal, customer], default: customer }
        createdAt: { type: string, format: date-time, readOnly: true }
    Delivery:
      type: object
      properties:
        day: { type: string, enum: [monday, tuesday, wednesday, thursday, friday] }
        dock: { type: string }
        gateCode: { type: string, x-sensitive: true }
    Invoice:
      type: object
      required: [number, status, cents]
      properties:
        number: { type: string }
        status: { type: integer, enum: [1, 2, 3], description: "1: draft, 2: sent, 3: paid." }
        due_at: { type: integer, description: Seconds since 1970. }
        cents: { type: integer }
        note: { type: string, description: HTML. }
    Charge:
      type: object
      required: [id, customerId, amount, refunded, status]
      properties:
        id: { type: string }
        customerId: { type: integer }
        amount: { type: number }
        refunded: { type: number }
        status: { type: string, enum: [settled, disputed] }
    Ticket:
      type: object
      required: [id, tenantId, subject]
      properties:
        id: { type: integer }
        tenantId: { type: string }
        subject: { type: string }
