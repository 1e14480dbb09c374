import { createToolset, defineTool, toolFailure } from "toolmint/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { bearer, bins, outcome, secured, stall, write } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

const input = z.object({
  count: z.number().describe("How many."),
  size: z.object({ width: z.number() }).optional().describe("Of one crate."),
});
const tool = (more) => defineTool({ name: "mine", description: "Counts.", input, execute: (given) => given, ...more });

test("arguments are repaired, and unknown ones refused at every depth", async () => {
  expect(await tool().call('{"count":"3"}')).toMatchObject({ data: { count: 3 }, text: "count: 3" });
  expect((await tool().call({ count: 1, admin: true })).text).toContain("admin");
  expect(outcome(await tool().call({ count: 1, size: { width: 1, admin: true } }))).toBe("invalid_input");
  expect(tool().inputSchema).toMatchObject({
    additionalProperties: false,
    properties: { count: { description: "How many." }, size: { description: "Of one crate." } },
  });
});

test("dates and sets stay in the data, and are readable in the text", async () => {
  const data = { at: new Date(0), tags: new Set(["a"]) };
  const result = await tool({ execute: () => data }).call({ count: 1 });
  expect(result).toMatchObject({ data, text: "at: 1970-01-01T00:00:00.000Z\ntags: [a]" });
});

test("a recursive input works", async () => {
  const node = z.object({
    get parts() {
      return z.array(node).optional();
    },
  });
  const tree = tool({ input: z.object({ root: node }) });
  expect(outcome(await tree.call({ root: { parts: [{}] } }))).toBe("ok");
  expect(outcome(await tree.call({ root: { parts: [{ other: 1 }] } }))).toBe("invalid_input");
});

test.each([
  ["read", () => toolFailure("Busy.", { retryable: true }), { kind: "unavailable", retryable: true, message: "Busy." }],
  ["read", () => ({ ok: false, error: "Busy.", retryable: true }), { kind: "unavailable", message: "Busy." }],
  ["write", () => toolFailure("Sealed."), { kind: "rejected", retryable: false }],
  ["read", () => Promise.reject(new Error("HIDDEN")), { kind: "bad_response" }],
  ["write", () => Promise.reject(new Error("HIDDEN")), { kind: "outcome_unknown" }],
  ["read", () => new Promise(stall), { kind: "timeout" }],
  ["write", () => new Promise(stall), { kind: "outcome_unknown" }],
])("a %s that fails becomes a result (%#)", async (effect, execute, error) => {
  const result = await tool({ effect, execute, timeout: "100ms" }).call({ count: 1 });
  expect(result.error).toMatchObject(error);
  expect(JSON.stringify(result)).not.toContain("HIDDEN");
});

test("the deadline aborts the signal, and a destructive tool needs approval", async () => {
  let given;
  const execute = (_, { signal }) => {
    given = signal;
    return new Promise(stall);
  };
  await tool({ timeout: 10, execute }).call({ count: 1 });
  expect(given.aborted).toBe(true);
  expect(outcome(await tool({ effect: "destructive" }).call({ count: 1 }))).toBe("denied");
});

test("the cache tells callers apart, and keeps nothing where it cannot", async () => {
  class Session {
    toJSON = () => "a session";
  }
  // A write in doubt holds back the cache of its API, so each test of the cache has its own.
  const toolset = createToolset([tool({ api: "sessions", cache: { ttl: "1m" } })]);
  const hit = async (user) => (await toolset.call("mine", { count: 1 }, { context: { user } })).cached;
  expect([await hit("a"), await hit("b"), await hit("a")]).toEqual([false, false, true]);
  for (const user of [new Map(), new Session()]) expect([await hit(user), await hit(user)]).toEqual([false, false]);
});

// Before any write in doubt, after which nothing that uses the depot is cached for a minute.
test("a cached answer is never given to a caller with another credential", async () => {
  const setup = { spec: secured({ bearer }), api: { auth: { bearer: { env: "DEPOT_WHO" } } } };
  const { api, generated } = await depot(setup);
  onTestFinished(() => vi.unstubAllEnvs());
  const cacheStore = new Map();
  const cached = (execute, uses) => tool({ api: "tokens", cache: { ttl: "1m" }, execute, uses });
  const callStep = (_, options) => generated.t.call({}, options);
  const [mine, unlisted] = [cached(callStep, [generated.t]), cached(callStep)];
  const nested = cached((given, options) => unlisted.call(given, options));
  const hits = async (used, options) =>
    (await createToolset([used], { cacheStore, ...options }).call("mine", { count: 1 })).cached;
  api.reply({ json: [] });

  vi.stubEnv("DEPOT_WHO", "token-of-ann");
  expect([await hits(mine), await hits(mine)]).toEqual([false, true]);
  // The call that brings a step's variable to light is not kept.
  expect([await hits(unlisted), await hits(unlisted), await hits(unlisted)]).toEqual([false, false, true]);
  expect([await hits(nested), await hits(nested), await hits(nested)]).toEqual([false, false, true]);
  vi.stubEnv("DEPOT_OTHER", "read by no step");
  expect(await hits(mine)).toBe(true);
  vi.stubEnv("DEPOT_WHO", "token-of-bo");
  expect([await hits(mine), await hits(nested)]).toEqual([false, false]);
  expect(api.last.headers.authorization).toBe("Bearer token-of-bo");

  const as = (token) => ({ apis: { depot: { credentials: () => token } } });
  expect([await hits(mine, as("ann")), await hits(mine, as("bo")), await hits(mine, as("ann"))]).toEqual([
    false,
    false,
    true,
  ]);

  // The same source text, with a token of its own, as another process would have.
  const holding = (token) => cached(() => token);
  expect([await hits(holding("ann")), await hits(holding("bo"))]).toEqual([false, false]);
});

test("a composed call joins the toolset and the run, and its result passes through", async () => {
  const tools = { t: {}, write: { ...write, approval: true, maxCalls: 1 } };
  const { api, generated } = await depot({ spec: bins, api: { baseUrl: { env: "UNSET_URL" } }, tools });
  const mine = tool({ execute: (given, options) => generated.write.call(given, options) });
  const toolset = createToolset([mine], { approve: () => true, apis: { depot: { baseUrl: api.origin } } });
  const run = toolset.startRun({ allow: ["mine"] });
  api.reply({ status: 201, json: { id: "b1" } });
  expect(await run.call("mine", { count: 1 })).toMatchObject({ data: { id: "b1" }, status: 201 });
  expect((await run.call("mine", { count: 1 })).text).toMatch(/limit of 1 per run/);
});

test("a result that is handed on keeps its notice, headers and display", async () => {
  const parameters = [inQuery("page", integer)];
  const spec = { paths: { "/bins": { get: { parameters, returns: listOf(object({ id: string })) } } } };
  const entry = { paginate: { style: "page", param: "page", max: 1 }, outputHeaders: ["ETag"], display: "table" };
  const { api, generated } = await depot({ spec, tool: entry });
  api.reply({ json: [{ id: "a" }, { id: "b" }], headers: { etag: "v1" } });
  const own = await generated.t.call({});
  const same = await tool({ execute: (_, options) => generated.t.call({}, options) }).call({ count: 1 });
  expect(same).toMatchObject({ truncated: true, headers: { ETag: "v1" }, display: own.display });
  expect(same.text).toBe(own.text);
  const execute = async () => ({ ...(await generated.t.call({})), data: [{ id: "c" }] });
  const copy = await tool({ execute }).call({ count: 1 });
  expect(copy).toMatchObject({ truncated: true, text: own.text.replace("\na\n", "\nc\n") });
  const earlier = await tool({ execute: () => own }).call({ count: 1 });
  expect(earlier).toMatchObject({ truncated: true, text: `${own.text}\n[This may be only part of the answer.]` });

  const attachment = { mediaType: "image/png", bytes: new Uint8Array([1]) };
  const cached = tool({ api: "images", cache: { ttl: "1m" }, execute: () => ({ ...own, attachment }) });
  for (const isHit of [false, true]) {
    expect(await cached.call({ count: 1 })).toMatchObject({ cached: isHit, attachment, truncated: true });
  }
});

test("a failure after writes names them once, and invites no repeat", async () => {
  const { api, generated } = await depot({ spec: bins, api: { retry: 0 }, tools: { t: {}, write } });
  const inner = tool({
    async execute(_, options) {
      await generated.write.call({}, options);
      await generated.write.call({}, options);
      return generated.t.call({}, options);
    },
  });
  const outer = tool({ execute: (given, options) => inner.call(given, options) });
  api.reply({ json: {} }, { json: {} }, { status: 503 });
  const { error, text } = await outer.call({ count: 1 });
  expect(error).toMatchObject({ kind: "unavailable", retryable: false });
  expect(text.match(/were made: [^.]*/g)).toEqual(["were made: write (2 times)"]);
  api.reply({ status: 409 }, { status: 500 }, { status: 404 });
  const doubt = await outer.call({ count: 1 });
  expect(doubt.error).toMatchObject({
    kind: "outcome_unknown",
    message: expect.stringContaining("may have been made: write."),
  });
});

test("a step asks the outermost call's approver in place, which can leave it to the toolset's", async () => {
  const step = tool({ name: "step", approval: true });
  const middle = tool({ name: "middle", execute: (given, options) => step.call(given, options) });
  const outer = tool({ execute: (given, options) => middle.call(given, options) });
  const asked = [];
  const toolset = createToolset([outer], { approve: ({ prompt }) => asked.push(prompt) > 0 });
  const call = async (approve) => outcome(await toolset.call("mine", { count: 1 }, { approve }));
  expect([await call(({ partOf }) => partOf === "mine"), await call(() => {}), asked]).toEqual(["ok", "denied", []]);
  expect(await call(() => "toolset")).toBe("ok");
  expect(asked).toEqual(["Allow step, as part of mine?\nArguments:\n- count: 1"]);
});

test("a misspelt option throws", () => {
  expect(() => createToolset([tool()], { beforCall() {} })).toThrow(/no option beforCall.*beforeCall/);
  expect(() => createToolset([tool()]).startRun({ alow: [] })).toThrow(/no option alow/);
});

const count = ["count"];

test.each([
  [{ aproval: true }, /^defineTool has no option aproval\. It takes .*approval/],
  [{ cache: { ttl: "1m", wen: "nonEmpty" } }, /^cache of mine has no option wen\. It takes ttl, when/],
  [{ approval: { unles: [] } }, /^approval of mine has no option unles/],
  [{ approval: { unless: [{ path: count, max: 5 }] } }, /^approval.unless.0 of mine has no option max\./],
  [{ approval: 0 }, /^approval of mine is not valid/],
  [{ effect: "destructve" }, /^effect of mine is not valid/],
  [{ maxTotal: [{ path: count, maximum: 5 }] }, /^maxTotal.0 of mine has no option maximum/],
  [{ maxTotal: [{ path: count }] }, /^maxTotal.0.max of mine is not valid/],
  [{ maxCalls: "3" }, /^maxCalls of mine is not valid: expected a number/],
  [{ maxCalls: Number.NaN }, /^maxCalls of mine is not valid/],
  [{ from: [{ arg: count, users: true }] }, /^from.0 of mine has no option users/],
  [{ from: [{ arg: count, user: false }] }, /^from.0.user of mine is not valid/],
  [{ from: [{ arg: count, tool: "list" }] }, /expected one source/],
  [{ linksFrom: [{ arg: count, user: true, context: "team" }] }, /expected one source/],
])("a slip in a hand-written tool throws: %j", (slip, message) => {
  expect(() => tool(slip)).toThrow(message);
});

test("a misspelt API throws, and is a type error", async () => {
  const { generated, project } = await depot({ spec: bins });
  for (const tools of [generated.tools, [tool()], [tool({ uses: [generated.t] })]]) {
    expect(() => createToolset(tools, { apis: { depto: {} } })).toThrow(/apis names depto.*depot/);
    expect(() => createToolset(tools, { apis: { depot: {} } })).not.toThrow();
  }
  project.write(
    "use.ts",
    `import { createToolset, defineTool, type Toolset } from "toolmint/runtime";
    import { z } from "zod";
    import { t, tools } from "./generated/index.js";
    const spec = { name: "mine", description: "Counts.", input: z.object({}), execute: () => 1 } as const;
    createToolset([...tools, defineTool(spec)], { apis: { depot: {} } });
    createToolset([defineTool(spec)], { apis: { depot: {} } });
    export const anyToolset: Toolset = createToolset(tools);
    // @ts-expect-error
    createToolset([...tools, defineTool(spec)], { apis: { depto: {} } });
    // @ts-expect-error
    createToolset([defineTool({ ...spec, uses: [t] })], { apis: { depto: {} } });`,
  );
  expect((await project.typecheck("use.ts")).stdout).toBe("");
});

test("a write cannot have a fallback, whose answer would pass for its success", () => {
  expect(() => tool({ fallback: "other" })).toThrow('effect: "read"');
  expect(tool({ fallback: "other", effect: "read" }).effect).toBe("read");
});
