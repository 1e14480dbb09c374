spec: ../../specs/crm.yaml
# A worker has no process.env, so the host gives these as context.
baseUrl: { context: crmUrl }
auth:
  bearerAuth: { context: crmToken }
bind:
  tenantId: { value: wholesale }
tools:
  find_customer:
    operation: listCustomers
    description: Look up a customer's tier by exact name.
    input:
      q: { as: name, required: true, pattern: "^[A-Za-z]+( [A-Za-z]+)*$" }
    output: [results.name, results.tier]
    text: "{{#each data.results}}{{name}} is on the {{tier}} tier.{{/each}}"
    cache: { ttl: 60s }
