importExtension: none
apis:
  crm:
    extends: ../crm.yaml
    tools:
      find_customer: inherit
