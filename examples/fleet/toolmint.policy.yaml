rules:
  on-call-reads-only:
    for: [agents/oncall]
    deny: { effects: [write, destructive] }
  no-identities:
    deny: { outputs: ["**.ssn"], inputs: [sudo] }
  refunds-are-guarded:
    operations: [POST /v1/refunds]
    require: [approval, { from: charge }, { maxTotal: { amount: 5000 } }]
findings:
  secret-output: error
