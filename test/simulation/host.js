// A host that serves two tenants with one toolset, and keeps all that it is handed.
import { createToolset } from "toolmint/runtime";
import { simulatedApi } from "./api.js";
import { argumentsOf, CONTEXTS, USER_TEXT } from "./model.js";

let [plays, calls] = [0, 0];

function cacheStore(stored) {
  const entries = new Map();
  return {
    get: (key) => entries.get(key),
    set(key, value) {
      stored.push({ key, value });
      entries.set(key, value);
    },
  };
}

function runStore(stored) {
  const runs = new Map();
  const open = (key) => runs.get(key) ?? runs.set(key, { facts: [], counts: {}, userText: [] }).get(key);
  const sum = (run, { name, amount }, sign) =>
    String(Math.round(((run.counts[name] ?? 0) * 1 + sign * amount) * 100) / 100);
  return {
    async take(key) {
      stored.push({ key });
      return 0;
    },
    readRun: async (key) => structuredClone(open(key)),
    async mergeRun(key, { facts, counts, userText }) {
      stored.push({ key, value: { facts, counts } });
      const run = open(key);
      run.facts.push(...facts);
      run.userText.push(...userText);
      for (const [name, count] of Object.entries(counts))
        run.counts[name] = String(Math.max(run.counts[name] ?? 0, count));
    },
    async chargeRun(key, charges) {
      const run = open(key);
      const charged = charges.every((charge) => Number(sum(run, charge, 1)) <= Number(charge.max ?? Infinity));
      if (charged) for (const charge of charges) run.counts[charge.name] = sum(run, charge, 1);
      return { charged, counts: { ...run.counts } };
    },
    async refundRun(key, charges) {
      const run = open(key);
      for (const charge of charges) run.counts[charge.name] = sum(run, charge, -1);
    },
  };
}

/** Points the mock at a new API, which has had no request. */
export function startApi(mock, traits) {
  const api = simulatedApi(traits);
  mock.requests.length = 0;
  mock.reply(api.reply);
  return { ...api, url: `${mock.origin}/play-${++plays}` };
}

/** `snapshots` are by caller. */
export function startHost(built, api, snapshots = []) {
  const { tools, host, whitelist } = built;
  const kept = { events: [], audit: [], stored: [] };
  const toolset = createToolset(tools, {
    onEvent: (event) => kept.events.push(event),
    onAudit: (record) => kept.audit.push(record),
    apis: host.dispatcher && tools.length > 0 ? { depot: { dispatcher: host.dispatcher } } : {},
    ...(host.usesFetch && { fetch }),
    ...(host.hasCacheStore && { cacheStore: cacheStore(kept.stored) }),
    ...(host.hasRunStore && { runStore: runStore(kept.stored) }),
  });
  const schemas = Object.fromEntries(toolset.definitions().map(({ name, inputSchema }) => [name, inputSchema]));
  let resumes = 0;
  const start = (caller, restore) =>
    toolset.startRun({
      id: host.hasRunStore ? `run-${++resumes}` : undefined,
      context: { ...CONTEXTS[caller], url: api.url, tokenUrl: `${api.url}/token` },
      userText: USER_TEXT,
      restore,
    });
  const runs = CONTEXTS.map((_, caller) => start(caller, snapshots[caller]));
  const snapshot = async (caller) => JSON.parse(JSON.stringify(await runs[caller].snapshot()));

  /** Gives the call with all that came of it. The API tells calls apart by their trace. */
  async function call(drawn) {
    const { tool, caller, faults = [], answer = "approves", key } = drawn;
    const id = ++calls;
    const entry = whitelist.apis.depot.tools[tool] ?? whitelist.workflows[tool];
    const args = argumentsOf(drawn, entry, schemas[tool]);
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
    kept,
    snapshots: () => Promise.all(runs.map((_, caller) => snapshot(caller))),
    async resume() {
      for (const caller of runs.keys()) runs[caller] = start(caller, await snapshot(caller));
    },
    close: () => toolset.close(),
  };
}
