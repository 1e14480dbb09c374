// A host that serves two tenants with one toolset, and keeps all that it is handed.
import { createToolset } from "toolmint/runtime";
import { simulatedApi } from "./api.js";
import { argumentsOf, CONTEXTS, USER_TEXT } from "./model.js";
import { failingStores, GONE } from "./stores.js";

let [plays, calls] = [0, 0];

/** By a project's tools. Each probe of an edit has a toolset of its own, and they all have the same schemas. */
const knownSchemas = new WeakMap();

function schemasOf(tools, toolset) {
  if (!knownSchemas.has(tools)) {
    const pairs = toolset.definitions().map(({ name, inputSchema }) => [name, inputSchema]);
    knownSchemas.set(tools, Object.fromEntries(pairs));
  }
  return knownSchemas.get(tools);
}

/** Points the mock at a new API, which has had no request. */
export function startApi(mock, traits) {
  const api = simulatedApi(traits);
  mock.requests.length = 0;
  mock.reply(api.reply);
  return { ...api, url: `${mock.origin}/play-${++plays}` };
}

/** `snapshots` are by caller. Beside the parts that are drawn, a probe sets `dispatcher`, `callers` and `skipsRecording`. */
export function startHost(built, api, snapshots = []) {
  const { tools, host, whitelist } = built;
  const kept = { events: [], audit: [], recorded: [], stored: [] };
  const stores = failingStores(kept.stored);
  const toolset = createToolset(tools, {
    onEvent: (event) => kept.events.push(event),
    onAudit: (record) => kept.audit.push(record),
    ...(!host.skipsRecording && { onRecord: (entry) => kept.recorded.push(entry) }),
    apis: host.dispatcher && tools.length > 0 ? { depot: { dispatcher: host.dispatcher } } : {},
    ...(host.usesFetch && { fetch }),
    ...(host.hasCacheStore && { cacheStore: stores.cacheStore }),
    ...(host.hasRunStore && { runStore: stores.runStore }),
  });
  const schemas = schemasOf(tools, toolset);
  let resumes = 0;
  const start = (caller, restore) =>
    toolset.startRun({
      id: host.hasRunStore ? `run-${++resumes}` : undefined,
      context: { ...CONTEXTS[caller], url: api.url, tokenUrl: `${api.url}/token` },
      userText: USER_TEXT,
      restore,
    });
  const runs = CONTEXTS.slice(0, host.callers).map((_, caller) => start(caller, snapshots[caller]));

  /** A host that cannot save a run tries again. */
  async function snapshot(caller) {
    for (;;) {
      try {
        return JSON.parse(JSON.stringify(await runs[caller].snapshot()));
      } catch (error) {
        if (error !== GONE) throw error;
      }
    }
  }

  function argumentsFor(drawn) {
    const { tool } = drawn;
    return argumentsOf(drawn, whitelist.apis.depot.tools[tool] ?? whitelist.workflows[tool], schemas[tool]);
  }

  /** Gives the call with all that came of it. The API tells calls apart by their trace. */
  async function call(drawn) {
    const { tool, caller, faults = [], answer = "approves", key } = drawn;
    const id = ++calls;
    const args = argumentsFor(drawn);
    const prompts = [];
    let saved;
    api.faults.set(id, [...faults]);
    const result = await runs[caller].call(tool, args, {
      callId: String(id),
      idempotencyKey: key,
      traceContext: { traceparent: `00-${"1".repeat(32)}-${id.toString(16).padStart(16, "0")}-01` },
      async approve({ prompt }) {
        prompts.push(prompt);
        if (answer === "pauses") saved = await snapshot(caller);
        return answer === "approves";
      },
    });
    // As a host does that saves the run, declines, and goes on once the person has answered.
    if (saved) runs[caller] = start(caller, saved);
    const refusedBy = kept.audit.find(({ callId }) => callId === String(id))?.refusedBy;
    return { ...drawn, id, args, result, prompts, refusedBy, isApproved: answer === "approves" && prompts.length > 0 };
  }

  return {
    call,
    argumentsFor,
    kept,
    stores,
    snapshots: () => Promise.all(runs.map((_, caller) => snapshot(caller))),
    async resume() {
      for (const caller of runs.keys()) runs[caller] = start(caller, await snapshot(caller));
    },
    close: () => toolset.close(),
  };
}
