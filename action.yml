name: toolmint
description: Checks every agent in the repository, reports what a pull request changes, and holds widenings for a sign-off.

inputs:
  reviewers:
    description: The logins that may sign off, parted by spaces or commas. By default, anyone with write access.
    default: ""
  token:
    description: Reads the pull request and its reviews, and writes the comment.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Check the agents
      shell: bash
      run: node "$GITHUB_ACTION_PATH/dist/action.js"
      env:
        TOOLMINT_REVIEWERS: ${{ inputs.reviewers }}
        TOOLMINT_TOKEN: ${{ inputs.token }}
    - name: Keep the review page
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: agent-permissions
        path: ${{ runner.temp }}/toolmint-review.html
        if-no-files-found: ignore
        overwrite: true
