# yaml-language-server: $schema=../../dist/whitelist.schema.json
apis:
  gitea:
    spec: gitea.json
    source: http://localhost:3000/swagger.v1.json
    baseUrl: { env: GITEA_URL }
    auth:
      AuthorizationHeaderToken: { env: GITEA_TOKEN, prefix: "token " }
    bind:
      owner: { context: owner }
      repo: { context: repo }
    # Anyone can write an issue, so a value that neither the user nor a search gave is put to the user.
    unvouched: ask
    tools:
      search_issues:
        operation: issueListIssues
        description: Find issues and pull requests, newest first.
        input:
          q: { description: "A word or phrase in the title, text or comments." }
          state: { default: open, description: Which to list. }
          limit: { value: 50 }
        output: [number, title, state, labels.name, assignees.login]
        # Gitea's own filter ignores a label that does not exist, and then lists everything.
        where:
          labels.name: { as: label }
        paginate: { style: page, param: page, max: 500 }
        window: true

      get_issue:
        operation: issueGetIssue
        description: Read an issue or pull request.
        input:
          # Under a maximum, the model is offered an int64 as a plain integer.
          index: &number { as: issue, maximum: 1000000, description: Its number. }
        output: [title, state, user.login, labels.name, assignees.login, comments, body]
        window: true

      list_comments:
        operation: issueGetComments
        description: Read an issue's comments, oldest first.
        input:
          index: *number
        output: [user.login, created_at, body]
        # Threads, files and diffs are read to the end, and each further window costs a turn.
        maxChars: &long 32000
        window: true
        waive:
          unbounded-list: Gitea cannot page an issue's comments. The model reads them a window at a time.

      read_file:
        operation: repoGetRawFile
        description: Read a file of the default branch.
        input:
          filepath: { as: path, slashes: true, description: From the repository's root. }
        output: all
        maxChars: *long
        window: true

      read_diff:
        operation: repoDownloadPullDiffOrPatch
        description: Read a pull request's diff.
        input:
          index: { <<: *number, as: pull }
          diffType: { value: diff }
        output: all
        maxChars: *long
        window: true

      add_comment:
        operation: issueCreateComment
        description: Comment on an issue, in public.
        input:
          index: &vouched { <<: *number, from: [$user, search_issues.number] }
          body: { maxLength: 2000, linksFrom: $user }
        output: none
        maxCalls: 10

      close_issue:
        operation: issueEditIssue
        description: Close an issue or pull request, once the user agrees.
        input:
          index: *vouched
          state: { value: closed }
        output: [state]
        approval: { message: "Close issue {{input.issue}}?" }

      # The workflows' steps.
      list_labels:
        operation: issueListLabels
        input:
          limit: { value: 50 }
        output: [id, name]
        paginate: { style: page, param: page, max: 500 }
        internal: true

      add_labels:
        operation: issueAddLabel
        input:
          index: *number
          labels: { required: true, items: { type: string } }
        output: none
        internal: true

      remove_label:
        operation: issueRemoveLabel
        input:
          index: *number
        output: none
        effect: write
        internal: true
        waive:
          unapproved-destructive: It takes a label off one issue, and label_issue can put it back.

      list_assignees:
        operation: repoGetAssignees
        output: [login]
        internal: true
        waive:
          unbounded-list: Gitea cannot page them, and the model does not call this tool.

      set_assignees:
        operation: issueEditIssue
        input:
          index: *number
          assignees: { required: true }
        output: [assignees.login]
        internal: true

workflows:
  label_issue:
    description: Add labels to an issue or remove them, by name.
    args:
      issue: &issue { type: integer, from: [$user, search_issues.number] }
      add: { items: { type: string }, maxItems: 10, default: [] }
      remove: { items: { type: string }, maxItems: 10, default: [] }
    uses: [list_labels, add_labels, remove_label]
    run: ./workflows.ts#labelIssue
    unvouched: ask
    maxCalls: 30

  assign_issue:
    description: Add an assignee to an issue, and keep the others.
    args:
      issue: *issue
      login: { from: [$user, search_issues.assignees.login] }
    uses: [get_issue, list_assignees, set_assignees]
    run: ./workflows.ts#assignIssue
    unvouched: ask
    maxCalls: 30
