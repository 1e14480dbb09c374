// `verify` over the reads of real servers, whose specs are not quite true.
import path from "node:path";
import { generate, verify } from "toolmint";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { toolmintWith } from "../project/bins.js";
import { scratchProject } from "../support/project.js";
import { startGitea, USER } from "./gitea-server.js";
import { condaBin, dataFolder, freePort, startServer } from "./processes.js";
import { corpusSpec } from "./tools.js";

const SCREEN = 30;

const poster = (url, authorization) => async (route, body) => {
  const headers = { authorization, "content-type": "application/json" };
  const response = await fetch(url + route, { method: "POST", headers, body: JSON.stringify(body) });
  expect(response.ok).toBe(true);
  return response.json();
};

test("on Gitea it names the two objects that are no lists, in one screen, and is clean after its overlay", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const post = poster(gitea.url, `token ${gitea.token}`);
  await post("/user/repos", { name: "demo", auto_init: true });
  await post(`/repos/${USER}/demo/issues`, { title: "The first" });

  const project = scratchProject({ "gitea.json": gitea.spec });
  await project.toolmint("init", "gitea.json", "--all");
  const whitelist = parse(project.read("toolmint.yaml"));
  const api = whitelist.apis.gitea;
  const reads = Object.values(JSON.parse(gitea.spec).paths).map(({ get }) => get?.operationId);
  // This server has its webhooks off, and lists tokens only for a password.
  const isOpen = ({ operation }) => reads.includes(operation) && !/^(userListHooks|userGetTokens)$/.test(operation);
  api.tools = Object.fromEntries(Object.entries(api.tools).filter(([, entry]) => isOpen(entry)));
  const regenerate = (accept) => {
    project.write("toolmint.yaml", whitelist);
    return generate({ config: project.config, accept });
  };
  const verifying = (...args) =>
    toolmintWith(project, { GITEA_URL: gitea.url, GITEA_TOKEN: gitea.token }, "verify", ...args);

  await regenerate();
  const { code, stdout } = await verifying("--overlay", "fixes.yaml");
  expect(code).toBe(1);
  expect(stdout.match(/\w+(?=\): It is an object, where the spec has a list)/g).sort()).toEqual([
    "get_user_settings",
    "topic_search",
  ]);
  expect(stdout).toContain("the entry needs unwrap: topics.");
  expect(stdout.split("\n").length).toBeLessThan(SCREEN);
  expect(Number(/(\d+) of \d+ reads answered/.exec(stdout)[1])).toBeGreaterThan(114);
  expect(stdout + project.read("fixes.yaml")).not.toMatch(new RegExp(`${USER}|demo|The first|${gitea.token}`));

  api.overlays = ["fixes.yaml"];
  api.tools.topic_search.unwrap = "topics";
  // The one entry that no longer fitted is all that needs accepting.
  const { widenings } = await regenerate(true);
  expect(new Set(widenings.map(({ tool }) => tool))).toEqual(new Set(["topic_search"]));
  expect(await verifying()).toMatchObject({ code: 0, stdout: expect.stringContaining("with no difference.") });
}, 600_000);

test("on Meilisearch it finds its own arguments, pages, and tells a wrong key", async () => {
  const [address, key] = [`127.0.0.1:${await freePort()}`, "loopback-only-master-key"];
  const baseUrl = `http://${address}`;
  const args = ["--http-addr", address, "--no-analytics", "--master-key", key, "--max-indexing-threads", "1"];
  const program = path.join(condaBin("meilisearch=1.5.1"), "meilisearch");
  onTestFinished(await startServer(program, args, { cwd: dataFolder() }, `${baseUrl}/health`));
  const { taskUid } = await poster(baseUrl, `Bearer ${key}`)("/indexes/parts/documents", [
    { id: 1 },
    { id: 2 },
    { id: 3 },
  ]);
  const task = async () =>
    (await fetch(`${baseUrl}/tasks/${taskUid}`, { headers: { authorization: `Bearer ${key}` } })).json();
  await expect.poll(task, { timeout: 30_000 }).toMatchObject({ status: "succeeded" });

  const tools = {
    indexes: { operation: "GET /indexes", output: ["results.uid", "results.primaryKey"] },
    index: { operation: "GET /indexes/{indexUid}", output: ["uid", "createdAt"] },
    document: { operation: "GET /indexes/{indexUid}/documents/{documentId}", output: "all" },
    documents: {
      operation: "GET /indexes/{indexUid}/documents",
      input: ["limit"],
      output: ["results.id", "total"],
      paginate: { style: "offset", param: "offset", max: 50 },
    },
  };
  const auth = { apiKey: { context: "key" } };
  const { config } = scratchProject({
    "toolmint.yaml": { apis: { api: { spec: corpusSpec("meilisearch.yaml"), baseUrl, auth, tools } } },
  });
  await generate({ config });
  const urls = [];
  const result = await verify({ config, context: { key }, setup: { onWire: ({ request }) => urls.push(request.url) } });
  expect(result).toMatchObject({ ok: true, answered: Object.keys(tools).sort() });
  expect(urls).toContain(`${baseUrl}/indexes/parts/documents?limit=1&offset=2`);
  expect((await verify({ config, context: { key: "wrong" } })).differences).toMatchObject([{ kind: "credentials" }]);
}, 600_000);
