# .github/workflows/toolmint.yml
name: toolmint
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  pull_request_review:

permissions:
  contents: read
  pull-requests: write

jobs:
  permissions:
    runs-on: ubuntu-latest
    steps:
      # This checks out the merge with the target branch, whose first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci --ignore-scripts
      - uses: ./node_modules/toolmint
        with:
          reviewers: security-lead, security-deputy
