// Runs the triage tasks through both MCP servers against a real Gitea. The calls are scripted: no model runs.
import fs from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startGitea, USER } from "../../test/servers/gitea-server.js";
import { createRepository, createTeam } from "../../test/servers/triage-repository.js";
import { TASKS } from "../../test/servers/triage-tasks.js";
import { withMcpServer } from "../harness/mcp-client.js";
import { inRoot, TOOLMINT } from "../harness/process.js";
import { OMG_SOLUTIONS, omgServer, omgSucceeded } from "./omg.js";

async function toolmintServer(workspace, gitea, repo) {
  const project = workspace.project();
  for (const file of ["toolmint.yaml", "workflows.ts"])
    fs.copyFileSync(inRoot(`examples/triage/${file}`), project.at(file));
  project.write("gitea.json", gitea.spec);
  await project.toolmint(["generate"]);
  const args = [TOOLMINT, "serve", "--context", `owner=${USER}`, "--context", `repo=${repo}`];
  return {
    server: [args, { cwd: project.dir, env: { GITEA_URL: gitea.url, GITEA_TOKEN: gitea.token } }],
    operationIds: new Set(Object.values(project.readWhitelist().apis.gitea.tools).map(({ operation }) => operation)),
  };
}

/**
 * One task, as one conversation with a new server. The model is called once for each turn of calls and once to answer,
 * and `tokens` sums what it is sent each time: the definitions, and every result so far.
 */
function runTask({ server: [args, options], api, solutionOf, moreArguments, succeeded }, task) {
  let questions = 0;
  return withMcpServer(args, { ...options, onQuestion: () => questions++ }, async ({ tools, request }) => {
    const definitions = countTokens(
      JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }))),
    );
    const cost = { definitions, results: 0, tokens: definitions, turns: 0 };
    const read = [];
    async function call([name, given]) {
      const { isError, content } = await request("tools/call", { name, arguments: { ...given, ...moreArguments } });
      if (isError || !succeeded(content[0].text)) throw new Error(`${task.name}: ${content[0].text}`);
      return content[0].text;
    }
    await solutionOf(task)(async (...calls) => {
      const texts = await Promise.all(calls.map(call));
      read.push(...texts);
      for (const text of texts) cost.results += countTokens(text);
      cost.tokens += definitions + cost.results;
      cost.turns++;
      return texts;
    });
    await task.check(api, read.join("\n"));
    return { ...task, ...cost, questions };
  });
}

/** For each contender, what each task cost. Each has its own copy of the repository. */
export async function runTasks(workspace) {
  const gitea = await startGitea();
  try {
    await createTeam(gitea);
    const { server, operationIds } = await toolmintServer(workspace, gitea, "depot");
    const contenders = {
      toolmint: {
        server,
        api: await createRepository(gitea, "depot"),
        solutionOf: (task) => task.solve,
        succeeded: () => true,
      },
      omg: {
        server: await omgServer(workspace, gitea, operationIds),
        api: await createRepository(gitea, "store"),
        solutionOf: (task) => OMG_SOLUTIONS[task.name],
        moreArguments: { owner: USER, repo: "store" },
        succeeded: omgSucceeded,
      },
    };
    const costs = { toolmint: [], omg: [] };
    for (const [name, contender] of Object.entries(contenders)) {
      for (const task of TASKS) costs[name].push(await runTask(contender, task));
    }
    return costs;
  } finally {
    await gitea.stop();
  }
}
