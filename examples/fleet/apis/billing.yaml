# What every agent needs to call the billing API. An agent has only the tools that it names.
spec: billing.openapi.yaml
baseUrl: { env: BILLING_URL }
auth:
  token: { env: BILLING_TOKEN }
tools:
  list_charges:
    operation: listCharges
    input:
      limit: { minimum: 1, maximum: 20, default: 10 }
    output: [id, amount, status]
  refund:
    operation: createRefund
    input:
      charge: { from: list_charges.id }
      amount: { minimum: 1 }
    output: [id]
    approval: true
    maxTotal: { amount: 5000 }
