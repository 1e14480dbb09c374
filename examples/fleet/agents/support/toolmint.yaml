apis:
  billing:
    extends: ../../apis/billing.yaml
    tools:
      list_charges: inherit
      refund: inherit
