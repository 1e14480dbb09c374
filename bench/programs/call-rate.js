// One contender's calls a second, in a process of its own.
import fs from "node:fs";
import { callRate } from "../harness/load.js";
import { ISSUE, LARGE_PAGE } from "../harness/replies.js";

const { contender, large, atOnce, origin, bundle, seconds, file } = JSON.parse(process.argv[2]);
const { owner, repo } = ISSUE;

async function toolsetWith(options) {
  const { createToolset } = await import("../../dist/runtime.js");
  return createToolset((await import(bundle)).tools, { apis: { github: { baseUrl: origin } }, ...options });
}

function callerOf(tools) {
  const [name, args] = large ? ["issues_list_for_repo", { owner, repo }] : ["issues_get", ISSUE];
  return async () => {
    const { ok, data, text } = await tools.call(name, args);
    if (!ok || !text.includes("Document stock counts")) throw new Error(text);
    return data;
  };
}

const CALLERS = {
  toolmint: async () => callerOf(await toolsetWith({})),
  async guarded() {
    let audited;
    const onAudit = (record) => {
      audited = record;
    };
    const run = (await toolsetWith({ onAudit })).startRun({});
    await run.call("issues_get", ISSUE);
    if (audited?.refusedBy !== "from") throw new Error("The guard or the audit is not at work.");
    await run.call("issues_list_for_repo", { owner, repo });
    return callerOf(run);
  },
  /** With `file`, it appends each line as `--record` does. */
  async recording() {
    const log = file && fs.openSync(file, "w");
    let line;
    const onRecord = (entry) => {
      line = `${JSON.stringify(entry)}\n`;
      if (log) fs.writeSync(log, line);
    };
    const call = callerOf(await toolsetWith({ onRecord }));
    await call();
    if (!line?.includes("Document stock counts")) throw new Error("Nothing is recorded.");
    return call;
  },
  async "openapi-fetch"() {
    const client = (await import("openapi-fetch")).default({ baseUrl: origin });
    const route = `/repos/{owner}/{repo}/issues${large ? "" : "/{issue_number}"}`;
    return async () => (await client.GET(route, { params: { path: ISSUE } })).data;
  },
  async "undici + JSON.parse"() {
    // By its path, since a peer brings another version into bench/.
    const pool = new (await import("../../node_modules/undici/index.js")).Pool(origin);
    const path = `/repos/${owner}/${repo}/issues${large ? "" : "/1"}`;
    return async () => (await pool.request({ method: "GET", path })).body.json();
  },
};

const fetchData = await CALLERS[contender]();
async function call() {
  const data = await fetchData();
  const isRight = large ? data.length === LARGE_PAGE && data.at(-1).number === LARGE_PAGE : data.number === 1;
  if (!isRight) throw new Error(`A wrong answer: ${JSON.stringify(data).slice(0, 200)}`);
}
function usageNow() {
  const { user, system } = process.cpuUsage();
  return { cpuMs: (user + system) / 1000 };
}
process.stdout.write(JSON.stringify(await callRate(call, seconds, usageNow, atOnce)), () => process.exit());
