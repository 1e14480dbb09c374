import { describe, expect, test } from "vitest";
import { REVIEW_RULES } from "../../src/review/findings/catalogue.ts";
import { sensitivityOf } from "../../src/runtime/sensitive.ts";
import { depotFiles, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { reviewed } from "./support.js";

const boolean = { type: "boolean" };
const setup = (method, operation, tool, more) => ({
  spec: {
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    security: [{ bearer: [] }],
    paths: { "/crates": { [method]: { returns: object({ id: integer }), ...operation } } },
  },
  tool: { input: null, output: ["id"], ...tool },
  ...more,
});
const plain = (tool, more) => setup("get", {}, tool, more);
const shows = (name, schema = string, output = [name], tool = {}) =>
  setup("get", { returns: object({ id: integer, [name]: schema }) }, { output, ...tool });
const takes = (name, schema = string, rules = null, method = "post") =>
  setup(method, { parameters: [inQuery(name, schema)] }, { input: { [name]: rules } });
const list = (input) =>
  setup("get", { parameters: [inQuery("per_page", integer)], returns: listOf(object({ id: integer })) }, { input });
const at = (baseUrl, bearer = { env: "TOKEN" }) => plain({}, { api: { baseUrl, auth: bearer && { bearer } } });
const pair = (description, top) => plain({}, { top, tools: { a: plain().tool, b: { ...plain().tool, description } } });
const writesAll = (body) => setup("post", { body }, { input: "all" });
const told = (description) => plain({ description });
const budget = (review) => pair("Counts the crates in stock.", { review });

const on = (method, path, operation, tool) => ({
  spec: {
    paths: {
      [path]: {
        [method]: {
          parameters: path.includes("{name}") ? [inPath("name", integer)] : [],
          returns: object({ id: integer }),
          ...operation,
        },
      },
    },
  },
  tool: { input: null, output: ["id"], ...tool },
});
const showsAt = (path, name, schema = string) =>
  on("get", path, { returns: object({ [name]: schema }) }, { output: [name] });
const stored = (output) =>
  on(
    "get",
    "/secrets/{name}",
    { returns: object({ metadata: object({ uid: string }), data: object({ url: string }) }) },
    { output },
  );
const twins = (a, b) => ({
  ...setup("post", { body: object({ kg: integer, state: { enum: ["open", "shut"] } }) }),
  tools: {
    a: { input: ["kg"], output: "none", ...a },
    b: { input: ["kg"], output: "none", description: "Loads a crate onto a van.", ...b },
  },
});
/** A read of one tenant's crates, beside an internal one of them all. */
const scoped = (a) => ({
  ...shows("site"),
  tools: {
    a: { input: null, output: ["id"], where: { site: { value: "north" } }, ...a },
    b: { input: null, output: ["id"], internal: true },
  },
});
const enveloped = (tool) =>
  setup(
    "get",
    { returns: object({ code: integer, message: string, data: object({ id: integer }) }) },
    { output: ["data.id"], ...tool },
  );
/** A read of this field, and a write with this input. */
const steering = (
  name,
  rules = null,
  { text = string, field = "note", schema = string, method = "post", ...tool } = {},
) => ({
  spec: {
    paths: {
      "/crates": { get: { returns: object({ id: string, [field]: text }) } },
      "/shipments": {
        [method]: {
          parameters: [inQuery(name, schema, { required: true, ...(schema.properties && { style: "deepObject" }) })],
          returns: object({ [name]: schema }),
        },
      },
    },
  },
  tools: {
    read: { input: null, output: ["id", field] },
    ship: {
      operation: `${method.toUpperCase()} /shipments`,
      description: "Sends a crate away.",
      input: { [name]: rules },
      output: "none",
      ...tool,
    },
  },
});
const deep = (key) => object({ [key]: object({ address: string }) });
const echoing = (rules) => {
  const made = steering("code", rules, { output: ["code"] });
  made.tools.read.input = { code: { from: "ship.code" } };
  made.spec.paths["/crates"].get.parameters = [inQuery("code", string, { required: true })];
  return made;
};

/** A read of notes, and a write of this body to this path. */
const posting = (path, body, tool) => {
  const made = steering("x", null, { operation: `POST ${path}`, input: Object.keys(body), ...tool });
  made.spec.paths[path] = { post: { body: object(body) } };
  return made;
};
const comment = (rules, tool) => posting("/comments", { body: string }, { input: { body: rules }, ...tool });
const letter = (rules) =>
  posting("/mail", { letter: object({ parts: object({ text: string }) }) }, { input: { letter: rules } });
const exempting = (body, unless, tool) =>
  setup("post", { body: object(body) }, { input: Object.keys(body), approval: { unless }, ...tool });
const small = { maximum: 5 };
const lines = (rules, more, tool) =>
  exempting({ lines: { ...listOf(object({ kg: integer })), ...more } }, { "lines.kg": rules }, tool);

/** The rule, a setup that breaks only it, and a near one that breaks none. */
// biome-ignore format: one case a line
const CASES = [
  ["secret-output", shows("apiKey"), shows("next_page_token")],
  ["secret-output", shows("password"), shows("password", boolean)],
  ["secret-output", shows("pin", { ...string, format: "password" }), shows("pin")],
  ["secret-output", shows("note", { ...string, "x-sensitive": true }), shows("note", { ...string, "x-sensitive": true }, ["id"])],
  ["secret-output", plain({ outputHeaders: ["Set-Cookie"] }), plain({ outputHeaders: ["X-Total"] })],
  ["personal-output", shows("owner", object({ email: string }), ["owner.email"]), shows("email_verified", boolean)],
  ["secret-input", takes("pin", { ...string, writeOnly: true, format: "password" }), takes("password", string, { env: "P" })],
  ["impersonation-input", takes("sudo"), takes("sudo", string, { context: "user" })],
  ["tenant-input", takes("tenantId", string, { as: "place" }), takes("tenantId", string, { context: "tenant" })],
  ["role-input", takes("role", { enum: ["guest", "admin"] }), takes("role", { enum: ["guest", "admin"] }, { enum: ["guest"], required: true })],
  ["role-input", takes("is_admin", boolean), takes("is_admin", boolean, null, "get")],
  ["role-input", takes("role", string, { labels: { admin: "usual", guest: "visitor" } }), takes("role", string, { labels: { guest: "visitor" } })],
  ["invisible-characters", shows("kind", string, { kind: { labels: { a: "a\u200bb" } } }), shows("kind", string, { kind: { labels: { a: "ab" } } })],
  ["weaker-twin", scoped({ fallback: "b" }), scoped()],
  ["output-all", plain({ output: "all" }), setup("get", { returns: string }, { output: "all" })],
  ["output-subtree", shows("size", object({ w: integer }), ["size.*"]), shows("size", object({ w: integer }), ["size.w"])],
  ["input-all-write", setup("post", { body: object({ a: string }) }, { input: "all" }), plain({ input: "all" })],
  ["input-all-write", writesAll(object({ a: listOf(object({ b: string })) }, { required: ["a"] })), writesAll(object({ a: string }, { required: ["a"] }))],
  ["input-all-write", writesAll({ type: "object", additionalProperties: string }), writesAll(undefined)],
  ["unapproved-destructive", setup("delete", {}, { approval: false }), setup("delete")],
  ["unapproved-destructive", setup("delete", {}, { effect: "write" }), setup("delete", {}, { effect: "write", approval: true })],
  ["unbounded-list", list(["per_page"]), list({ per_page: { minimum: 1, maximum: 50, default: 20 } })],
  ["unbounded-list", list({ per_page: { maximum: 5, default: 5 } }), list({ per_page: { enum: [5, 10], default: 5 } })],
  ["personal-output", shows("lastName"), shows("fileName")],
  ["personal-output", showsAt("/people", "name"), showsAt("/crates", "name")],
  ["personal-output", showsAt("/users/{name}", "full_name"), showsAt("/repos/search", "full_name")],
  ["personal-output", shows("latitude", { type: "number" }), shows("latency", { type: "number" })],
  ["personal-output", shows("reply", { ...string, format: "email" }), shows("reply", { ...string, format: "uri" })],
  ["personal-output", shows("email", string, { email: { as: "label" } }), shows("label", string, { label: { as: "tag" } })],
  ["secret-output", showsAt("/shared-links/{name}", "key"), showsAt("/labels/{name}", "key")],
  ["lowered-effect", setup("put", {}, { effect: "read" }), setup("put")],
  ["dangerous-operation", on("get", "/pods/{name}/exec"), on("get", "/pods/{name}/exec", {}, { approval: true })],
  ["dangerous-operation", on("get", "/services/{name}/proxy"), on("get", "/settings/proxy")],
  ["dangerous-operation", on("post", "/trash/empty"), on("post", "/trash/restore")],
  ["dangerous-operation", on("post", "/queues", { operationId: "purgeQueue" }), on("get", "/purge")],
  ["dangerous-operation", stored(["data.url"]), stored(["metadata.uid"])],
  ["weaker-twin", twins({ approval: true }), twins({ approval: true, input: { state: { value: "shut" } } })],
  ["weaker-twin", twins({ maxCalls: 1 }, { maxCalls: 2 }), twins({ maxCalls: 1 }, { internal: true })],
  ["weaker-twin", twins({ input: { kg: { context: "kg" } } }), twins({ input: { kg: { value: 1 } } })],
  ["unchecked-envelope", enveloped(), enveloped({ okWhen: { code: [0] } })],
  ["steerable-input", steering("to"), steering("to", { from: "$user" })],
  ["steerable-input", steering("to", { as: "place" }), steering("to", { enum: ["dock"] })],
  ["steerable-input", steering("account"), steering("account", null, { approval: true })],
  ["steerable-input", steering("crate_id"), steering("crate_id", null, { text: { enum: ["a"] } })],
  ["steerable-input", steering("to", null, { approval: { unless: { to: { maxLength: 9 } } } }), steering("to", null, { approval: { unless: { to: { enum: ["a"] } } } })],
  ["steerable-input", steering("url", null, { method: "get" }), steering("crate_id", null, { method: "get" })],
  ["steerable-input", steering("at", null, { schema: { ...string, format: "email" } }), steering("to", null, { schema: { ...string, format: "date" } })],
  ["steerable-input", steering("mail", null, { schema: deep("toRecipients") }), steering("mail", null, { schema: deep("signature") })],
  ["steerable-link", comment(null), comment({ linksFrom: "$user" })],
  ["steerable-link", comment({ as: "x" }), comment(null, { approval: true })],
  ["steerable-link", comment({ maxLength: 99, required: true }), comment({ enum: ["Done."], required: true })],
  ["steerable-link", posting("/issues", { title: string }), posting("/issue-types", { title: string })],
  ["steerable-link", letter(null), letter({ linksFrom: "$user" })],
  ["steerable-link", posting("/slips", { cc: { enum: ["desk"] }, note: string }), posting("/slips", { note: string })],
  ["uncapped-exemption", lines(small), lines({ ...small, total: 9 })],
  ["uncapped-exemption", lines(small, {}, { maxCalls: 1 }), lines(small, {}, { maxTotal: { "lines.kg": 50 } })],
  ["uncapped-exemption", lines({ exclusiveMaximum: 5 }), lines(small, { maxItems: 3 })],
  ["uncapped-exemption", exempting({ kg: listOf(integer) }, { kg: small }), exempting({ kg: listOf(integer) }, { kg: { ...small, maxItems: 2 } })],
  ["uncapped-exemption", exempting({ amount: integer }, { amount: small }), exempting({ amount: integer }, { amount: small }, { maxCalls: 2 })],
  ["uncapped-exemption", exempting({ price: string }, { price: small }), exempting({ priority: integer }, { priority: small })],
  ["invisible-characters", told("Counts the\u001b crates."), told("Counts the\\u crates.")],
  ["loose-source", steering("to", { from: "read.note" }), steering("to", { from: "read.id" })],
  ["loose-source", steering("to", { from: ["$user", "read.note"] }), steering("to", { from: "read.note" }, { text: { ...string, pattern: "^D[0-9]$" } })],
  ["loose-source", echoing(), echoing({ from: "$user" })],
  ["unbounded-list", list(null), list({ per_page: { value: 20 } })],
  ["deprecated-operation", setup("get", { deprecated: true }), plain()],
  ["literal-secret", plain({}, { api: { headers: { "X-Api-Key": "dummy-123456" } } }), plain({}, { api: { headers: { "X-Mode": "live" } } })],
  ["literal-secret", at("https://depot.example", { value: "dummy-123456" }), at("https://depot.example")],
  ["plain-http", at("http://depot.example"), at("http://depot.example", null)],
  ["plain-http", at("http://127.0.0.1.depot.example"), at("http://[::1]:8080")],
  ["missing-description", told(null), setup("get", { summary: "Counts the crates in stock." }, { description: null })],
  ["vague-description", told("Get crates"), told("倉庫にある木箱を数えます")],
  ["duplicate-description", pair("Works on the depot's stock"), pair("Counts the crates in stock.")],
  ["invisible-characters", told("Counts the crates.\u{e0041}"), told("Counts the crates 👩‍🏭 ⚠️.")],
  ["invisible-characters", takes("q", { enum: ["a\u200bb"] }), takes("q", { enum: ["ab"] })],
  ["too-many-tools", budget({ maxTools: 1 }), budget({ maxTools: 2 })],
  ["too-many-tokens", budget({ maxTokens: 20 }), budget({ maxTokens: 200 })],
  ["unknown-rule", plain({ waive: { "output-al": "Small." } }), plain({ output: "all", waive: { "output-all": "Small." } })],
  ["unknown-rule", budget({ rules: { constructor: "off" } }), budget({ rules: { "output-all": "off" } })],
  ["unused-waiver", plain({ waive: { "output-all": "Small." } }), plain()],
];

const rulesOf = async (given) => (await reviewed(given)).findings.map(({ rule }) => rule);

test.for(CASES)("%s (%#)", async ([rule, bad, good]) => {
  const result = await reviewed(bad);
  expect([...new Set(result.findings.map((finding) => finding.rule))]).toEqual([rule]);
  expect(result.ok).toBe(REVIEW_RULES[rule].severity !== "error");
  expect(JSON.stringify(result)).not.toContain("dummy-123456");
  expect(await rulesOf(good)).toEqual([]);
});

test("no rule is without a case", () => {
  expect(new Set([...CASES.map(([rule]) => rule), "policy-breach"])).toEqual(new Set(Object.keys(REVIEW_RULES)));
});

test("an internal tool is not approved through a workflow if an offered tool falls back on it", async () => {
  const exec = on("get", "/pods/{name}/exec");
  const pods = { ...exec.spec.paths, ...on("get", "/pods/{name}").spec.paths };
  const workflow = { description: "Enters a pod for staff.", uses: ["enter"], run: "./w.js#run", approval: true };
  const reaching = (fallback) => ({
    spec: { paths: pods },
    tools: { enter: { ...exec.tool, internal: true }, look: { ...exec.tool, operation: "GET /pods/{name}", fallback } },
    top: { workflows: { enter_pod: workflow } },
  });
  expect(await rulesOf(reaching("enter"))).toEqual(["dangerous-operation"]);
  expect(await rulesOf(reaching(null))).toEqual([]);
});

test("the read of a merge counts among the allowed operations", async () => {
  const crate = object({ label: string });
  const spec = { paths: { "/crate": { get: { returns: crate }, put: { body: crate } } } };
  const { apis } = await reviewed({ spec, tool: { operation: "PUT /crate", merge: true, output: "none" } });
  expect(apis).toMatchObject([{ allowed: 2, available: 2 }]);
});

test("a lowered effect is a note where it looks like a search", async () => {
  const severityOf = async (path) => (await reviewed(on("post", path, {}, { effect: "read" }))).findings[0].severity;
  expect([await severityOf("/crates/search"), await severityOf("/crates")]).toEqual(["note", "warning"]);
});

test("a shared description names three other tools, and counts the rest", async () => {
  const tools = Object.fromEntries([..."abcde"].map((name) => [name, plain().tool]));
  const { findings } = await reviewed(plain({}, { tools }));
  expect([findings[0].message, findings[4].message]).toEqual([
    "Its description is also that of `b`, `c`, `d` and 1 more.",
    "Its description is also that of `a`, `b`, `c` and 1 more.",
  ]);
});

test("an uncapped exemption is a warning in a list, and a note where it takes many calls", async () => {
  const found = async (given) => (await reviewed(given)).findings;
  expect(await found(lines(small))).toMatchObject([
    { severity: "warning", subject: "lines.kg", fix: expect.stringContaining("total") },
  ]);
  expect(await found(exempting({ amount: integer }, { amount: small }))).toMatchObject([{ severity: "note" }]);
});

test("a workflow's text is steerable unless it or its step vouches for the links", async () => {
  const relaying = (own, inStep) => ({
    ...comment(inStep, { internal: true }),
    top: {
      workflows: { relay: { description: "Answers a note.", args: { body: own }, uses: ["ship"], run: "./w.ts#run" } },
    },
  });
  const vouched = { linksFrom: "$user" };
  expect(await rulesOf(relaying(null, null))).toEqual(["steerable-link"]);
  expect([await rulesOf(relaying(vouched, null)), await rulesOf(relaying(null, vouched))]).toEqual([[], []]);
});

test("a steerable input names the text, the input and the fix, in a workflow too", async () => {
  const made = steering("to", { as: "place" }, { internal: true });
  const relay = {
    description: "Ships what a note asks for.",
    args: { place: null, mood: null },
    uses: ["ship"],
    run: "./hooks.ts#relay",
  };
  const { findings } = await reviewed({
    ...made,
    top: { workflows: { relay } },
    files: { "hooks.ts": "export const relay = () => null;" },
  });
  expect(findings).toMatchObject([
    {
      tool: "relay",
      subject: "place",
      message: expect.stringContaining("`read.note`"),
      fix: expect.stringContaining("from:"),
    },
  ]);
});

test("a secret is found deep inside a subtree", async () => {
  const { findings } = await reviewed(shows("hooks", listOf(object({ config: object({ secret: string }) })), "all"));
  expect(findings[0]).toMatchObject({
    rule: "secret-output",
    message: expect.stringContaining("`hooks.config.secret`"),
  });
});

test("a finding points at the line that causes it", async () => {
  const project = scratchProject(depotFiles(shows("email", string, ["id", "email"])));
  const { findings } = JSON.parse((await project.toolmint("review", "--format", "json")).stdout);
  expect(project.read("toolmint.yaml").split("\n")[findings[0].place.line - 1].trim()).toBe("- email");
});

test("a tool's summary says what is set, bound, shown and withheld", async () => {
  const parameters = [inQuery("tenant"), inQuery("q"), inQuery("debug")];
  const returns = object({ id: integer, owner: object({ name: string, email: string }), cost: integer });
  const tool = {
    input: { tenant: { context: "org" }, q: { required: true, maxLength: 9 } },
    output: ["id", "owner.name"],
    cache: { ttl: "60s" },
  };
  const { tools, apis } = await reviewed(
    setup("get", { parameters, returns }, { ...tool, description: "Ends at <|endoftext|>." }),
  );
  expect(apis).toMatchObject([{ name: "depot", allowed: 1, available: 1 }]);
  expect(tools[0]).toMatchObject({
    effect: "read",
    approval: "never",
    arguments: [{ name: "q", type: "string", required: true, limits: ["minLength 1", "maxLength 9"] }],
    bound: [{ target: "query.tenant", source: "context org" }],
    shown: ["id", "owner.name"],
    withheld: ["owner.email", "cost"],
    cache: "1m",
  });
  expect(tools[0].tokens).toBeGreaterThan(30);
  expect(tools[0].tokens).toBeLessThan(70);
});

describe("waivers and severities", () => {
  const contact = (tool, more) => ({
    ...shows("c", object({ email: string, phone: string }), ["c.email", "c.phone"], tool),
    ...more,
  });
  const waive = { "personal-output": "Support needs them." };

  test("a waiver with a subject covers only that subject", async () => {
    const { findings, waived } = await reviewed(contact({ waive: { "personal-output:c.email": "Support needs it." } }));
    expect(findings.map(({ subject }) => subject)).toEqual(["c.phone"]);
    expect(waived).toMatchObject([{ subject: "c.email", reason: "Support needs it." }]);
  });

  test("a waiver of the API or of the whitelist covers its tools, and a tool's covers no other", async () => {
    expect(await rulesOf(contact({}, { api: { waive } }))).toEqual([]);
    expect(await rulesOf(contact({}, { top: { review: { waive } } }))).toEqual([]);
    const tools = {
      a: { ...contact().tool, waive },
      b: { ...contact().tool, description: "Finds the crate's owner." },
    };
    expect((await reviewed(contact({}, { tools }))).findings.map(({ tool }) => tool)).toEqual(["b", "b"]);
  });

  test("a severity can be raised, or turned off", async () => {
    const set = (severity) => reviewed(contact({}, { top: { review: { rules: { "personal-output": severity } } } }));
    expect(await set("error")).toMatchObject({ ok: false, findings: [{ severity: "error" }, { severity: "error" }] });
    expect(await set("off")).toMatchObject({ ok: true, findings: [] });
  });
});

test.for([
  ["secret", "password passwordHash X-API-Key apikey APIKey client_secret accessToken private_key recovery_codes"],
  ["personal", "email contactEmail email_address phone_number ssn dateOfBirth iban last_login_ip ip_address"],
  [
    undefined,
    "key tokenizer token_type nextPageToken max_tokens has_password secretName password_expires_at public_key",
  ],
])("names that are %s", ([kind, names]) => {
  expect(names.split(" ").filter((name) => sensitivityOf(name) !== kind)).toEqual([]);
});
