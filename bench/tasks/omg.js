// openapi-mcp-generator's server for the triage agent's operations, and its best calls for each task.
import swagger2openapi from "swagger2openapi";
import { FILE } from "../../test/servers/triage-repository.js";
import { DUPLICATE, IMPORT_TITLE, QUESTION } from "../../test/servers/triage-tasks.js";

/** omg reads OpenAPI 3, and Gitea serves Swagger 2. */
export async function omgServer(workspace, gitea, operationIds) {
  const { openapi } = await swagger2openapi.convertObj(JSON.parse(gitea.spec), { patch: true, warnOnly: true });
  openapi.servers = [{ url: gitea.url }];
  for (const operation of Object.values(openapi.paths).flatMap(Object.values)) {
    if (operationIds.has(operation.operationId)) operation["x-mcp"] = true;
  }
  const project = workspace.project({ peers: true });
  await project.omg(project.write("gitea.json", JSON.stringify(openapi)), gitea.url, { onlyMarked: true });
  await project.bundle("out/src/index.ts");
  const env = { API_KEY_AUTHORIZATIONHEADERTOKEN: `token ${gitea.token}` };
  return [[project.at("bundle.js")], { cwd: project.dir, env }];
}

/** It marks no failure as an error, and starts each success with its status. */
export const omgSucceeded = (text) => text.startsWith("API Response (Status: 2");

const jsonOf = (text) => JSON.parse(text.slice(text.indexOf("\n")));
const idOf = (label, text) => jsonOf(text).find(({ name }) => name === label).id;
const comment = (index, body) => ["issueCreateComment", { index, requestBody: { body } }];
const addLabel = (index, name) => ["issueAddLabel", { index, requestBody: { labels: [name] } }];
const edit = (index, requestBody) => ["issueEditIssue", { index, requestBody }];

// It never errs or checks its work, filters on the server, adds a label by name, takes a label's id from the smaller
// of the answers that have it, and makes independent calls in one turn.
export const OMG_SOLUTIONS = {
  search: (turn) => turn(["issueListIssues", { q: "printer" }]),
  "list by label": (turn) => turn(["issueListIssues", { labels: "bug" }]),
  "read a thread": (turn) => turn(["issueGetIssue", { index: 1 }], ["issueGetComments", { index: 1 }]),
  "read a long file": (turn) => turn(["repoGetRawFile", { filepath: FILE }]),
  "read a diff": (turn) => turn(["repoDownloadPullDiffOrPatch", { index: 31, diffType: "diff" }]),
  label: (turn) => turn(addLabel(3, "urgent")),
  async unlabel(turn) {
    const [labels] = await turn(["issueListLabels", {}]);
    await turn(["issueRemoveLabel", { index: 5, id: idOf("needs-info", labels) }]);
  },
  async assign(turn) {
    const [issue] = await turn(["issueGetIssue", { index: 6 }]);
    await turn(edit(6, { assignees: [...jsonOf(issue).assignees.map(({ login }) => login), "stock-desk"] }));
  },
  async "find and comment"(turn) {
    const [found] = await turn(["issueListIssues", { q: "wrong date" }]);
    await turn(comment(jsonOf(found).find(({ title }) => title === IMPORT_TITLE).number, QUESTION));
  },
  // The large answers come last, where fewer turns carry them.
  async "close a duplicate"(turn) {
    const [labels] = await turn(["issueListLabels", {}]);
    await turn(
      comment(7, DUPLICATE),
      addLabel(7, "duplicate"),
      ["issueRemoveLabel", { index: 7, id: idOf("feature", labels) }],
      edit(7, { state: "closed" }),
    );
  },
};
