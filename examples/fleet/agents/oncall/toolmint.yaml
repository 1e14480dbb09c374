apis:
  billing:
    extends: ../../apis/billing.yaml
    auth:
      token: { env: BILLING_READ_TOKEN }
    tools:
      list_charges: inherit
