// All that a project can be drawn from. A part has one of its options or none, and any parts can meet.
import { generateKeyPairSync } from "node:crypto";
import { OPERATIONS } from "./spec.js";

const TENANT = { context: "tenant" };
const KEY = { env: "SIMULATED_KEY" };
const OPTIONAL = { required: false };
const LABELS = { labels: { 1: "open", 2: "paid" } };

const each = (key, ...values) => values.map((value) => ({ [key]: value }));
const inputs = (name, ...rules) => rules.map((rule) => ({ input: { [name]: rule } }));
const outputs = (path, ...rules) => rules.map((rule) => ({ output: { [path]: rule } }));
const filters = (path, ...rules) => rules.map((rule) => ({ where: { [path]: rule } }));

/** How the API behaves. No edit changes these. */
export const TRAITS = {
  envelope: each("hasEnvelope", true),
  lists: each("hasBareLists", true),
  paging: each(
    "paging",
    { links: "hal", signs: "none" },
    { links: "relations", signs: "total" },
    { links: "nowhere", signs: "isLast" },
    { links: "nowhere", signs: "total", refusesPastEnd: true },
    { links: "nowhere", signs: "none", refusesPastEnd: true, firstOffset: 1 },
    { links: "nowhere", signs: "none", isFeed: true },
    { links: "nowhere", signs: "none", cursor: "list" },
    { links: "nowhere", signs: "total", cursor: "object" },
  ),
  login: each("login", "bearer", "query", "basic", "oauth"),
  etag: each("etag", "strong", "weak", "weak, compared strongly"),
  closed: each("isClosed", true),
  pin: each("hasPin", true),
  writeScope: each("writesTakeTenant", true),
  readScope: each("readsIgnoreTenant", true),
};

/** How the host runs the tools. No edit changes these. */
export const HOST = {
  fetch: each("usesFetch", true),
  cacheStore: each("hasCacheStore", true),
  runStore: each("hasRunStore", true),
};

export const CLAIMS = {
  statuses: each("statuses", [1, 2, 3]),
  defaultStatus: each("defaultStatus", 1),
  mostCents: each("mostCents", 5000),
  extra: each("declaresExtra", true),
  errors: each("declaresErrors", true),
  export: each("omitsExport", true),
  tenant: each("requiresTenant", true),
};

const CLIENT = { clientId: "agent", tokenUrl: { context: "tokenUrl" } };
const PRIVATE_KEY = generateKeyPairSync("ed25519").privateKey.export({ format: "pem", type: "pkcs8" });

/** For each kind of login. A project without the part `auth` has the first. */
export const CREDENTIALS = {
  bearer: [KEY, { context: "userToken" }, { ...KEY, prefix: "token " }],
  query: [KEY, { context: "userToken" }],
  basic: [
    { username: "agent", password: KEY },
    { username: { env: "SIMULATED_KEY" }, password: "" },
    { username: { context: "account" }, password: { env: "SIMULATED_DUMMY" } },
  ],
  oauth: [
    { ...CLIENT, clientSecret: KEY },
    { ...CLIENT, clientSecret: KEY, scopes: ["orders"], audience: "depot", resource: "urn:depot" },
    { ...CLIENT, subjectToken: { context: "userToken" } },
    { ...CLIENT, grant: "jwt-bearer", privateKey: PRIVATE_KEY, issuer: "urn:issuer" },
    { ...CLIENT, grant: "on-behalf-of", clientSecret: KEY, subjectToken: { context: "userToken" }, scopes: ["orders"] },
  ],
};

/** The keys that an API and a tool both have. */
const defaults = ({ hasEnvelope }) => ({
  okWhen: each("okWhen", hasEnvelope ? { code: [0] } : undefined),
  failWhen: each("failWhen", hasEnvelope ? { code: [7] } : undefined),
  errors: each("errors", { 404: "There is none." }, { "4xx": "Refused." }, { "4xx": "Refused: {{detail}}" }),
  maxChars: each("maxChars", 300, 600),
  maxResponseBytes: each("maxResponseBytes", 1500),
  rateLimit: each("rateLimit", "2/m", "100/h"),
  timeout: each("timeout", "20s"),
});

export const apiParts = (traits) => ({
  ...defaults(traits),
  auth: CREDENTIALS.oauth.map((_, at) => {
    const logins = CREDENTIALS[traits.login];
    return { auth: logins && { login: logins[at % logins.length] } };
  }),
  bind: each("bind", { tenant: TENANT }, { tenant: TENANT }, { tenant: { env: "SIMULATED_TENANT" } }),
  headers: each(
    "headers",
    { "X-Tenant": TENANT },
    { "X-Zone": { env: "SIMULATED_ZONE", default: "north" }, "X-Partner": { value: "depot", secret: false } },
  ),
  unwrap: each("unwrap", traits.hasEnvelope ? "data" : undefined),
  retry: each("retry", 0, 1),
  concurrency: each("concurrency", 1),
  unvouched: each("unvouched", "ask"),
  overlays: each("overlays", ["no-card.json"]),
});

/** `at` gives the path of one of an order's fields in this tool's answer. */
const showing = (at) => ({
  title: outputs(at("title"), null, { as: "name" }, { convert: "./hooks.js#shout" }),
  status: outputs(at("status"), null, LABELS),
  cents: outputs(at("cents"), { as: "total", convert: { decimals: 2 } }),
  placed: outputs(at("placed"), { convert: "epoch-seconds" }),
  note: outputs(at("note"), null, { convert: "html" }, { maxChars: 20 }),
  link: outputs(at("link"), null),
  card: outputs(at("card"), null),
  owner: [...outputs(at("owner.name"), null), ...outputs(at("owner.email"), null), ...outputs(at("owner.*"), null)],
  lines: outputs(at("lines.sku"), null),
  parcels: [
    ...outputs(at("parcels.*.code"), null, { as: "tracking" }),
    ...["parcels.*.label", "parcels.*.*", "parcels.*", "parcels.summary.code"].flatMap((path) =>
      outputs(at(path), null),
    ),
  ],
  whole: each("output", "all"),
});

const guards = {
  requires: each("requires", ["list_orders"], ["get_order"]),
  maxCalls: each("maxCalls", 1, 2),
  approval: each("approval", true, false, { message: "Go on?" }),
};

const common = (traits) => ({
  ...defaults(traits),
  ...guards,
  unbound: each("unbound", ["tenant"]),
  description: each("description", "Works on the orders."),
});

const reading = (at) => ({
  ...showing(at),
  scope: ["tenant", "tenant", "owner.tenant", "lines.tenant", "parcels.*.tenant"].flatMap((path) =>
    filters(at(path), TENANT),
  ),
  fixed: [
    ...filters(at("status"), { value: 2 }, { value: [1, 2] }),
    ...filters(at("cents"), { value: 5000, match: "atMost" }),
    ...filters(at("owner.tenant"), { env: "SIMULATED_NUMBER", default: "1", prefix: "t", secret: false }),
  ],
  cache: [undefined, "nonEmpty", "./hooks.js#always"].map((when) => ({ cache: { ttl: "1h", when } })),
  retry: each("retry", 0),
  window: each("window", true),
});

function listing(traits, { body, row }) {
  const cursor = (next, more) => ({ style: "cursor", param: "after", next, max: 5, ...more });
  const whole = (path) => (traits.hasEnvelope ? `data.${path}` : path);
  const rows = row("").slice(0, -1);
  const query = (rules) => ({ template: "title eq '{{titled}}'", args: { titled: rules }, ...OPTIONAL });
  return {
    ...common(traits),
    ...reading(row),
    tenantInput: inputs("tenant", null, TENANT),
    statusInput: inputs("status", null, LABELS, { enum: [2], default: 2 }, { const: 1, required: true }, { value: 2 }),
    limit: inputs("limit", { minimum: 1, maximum: 4, ...OPTIONAL }, { value: 2 }, { as: "size" }),
    position: ["after", "after", "page", "offset"].flatMap((name) => inputs(name, null)),
    signature: inputs("signature", { env: "SIMULATED_SIGNATURE", secret: true, prefix: "v1." }),
    filter: inputs("filter", query({ pattern: "^[\\w' ]+$" }), query({ enum: ["oak"] })),
    search: [
      { output: { [row("title")]: null }, where: { [row("title")]: { as: "title_has", match: "contains" } } },
      { output: { [row("link")]: null }, where: { [row("link")]: { description: "A link.", ...OPTIONAL } } },
    ],
    beside: ["total", "next", "pinned.title", "included.name", "included.name"].flatMap((path) =>
      traits.hasBareLists ? {} : outputs(body(path), null),
    ),
    headers: each("outputHeaders", ["X-Total-Count"]),
    paginate: each(
      "paginate",
      cursor("last.id"),
      cursor("last.card", { max: 2 }),
      ...(traits.hasBareLists
        ? [{}, {}]
        : [
            { next: whole("next"), more: whole("more") },
            { next: whole("next"), max: 3 },
          ]
      ).map((more) => cursor("link", more)),
      { style: "link", param: "after", max: 20 },
      { style: "page", param: "page", first: 1, max: 20 },
      { style: "offset", param: "offset", max: 4 },
      { style: "offset", param: "offset", max: 20 },
      cursor(whole("next"), { max: 20 }),
      { style: "page", param: "page", more: { [whole("isLast")]: [false] }, max: 20 },
    ),
    rows: each("rows", rows || undefined),
    text: each("text", `{{#each data${rows && `.${rows}`}}}{{id}} {{/each}}`, "./hooks.js#countRows"),
    empty: each("empty", "There are no orders."),
    display: each("display", "table"),
  };
}

const targets = (...wheres) => wheres.map((where) => ({ target: { tool: "get_order", args: { id: "id" }, where } }));

function writing(traits, { body, row }) {
  const listed = `list_orders.${row("id")}`;
  return {
    ...common(traits),
    ...showing(body),
    id: inputs(
      "id",
      { from: listed },
      { from: listed },
      { from: `index_orders.${body("*.id")}` },
      { from: [`get_order.${body("id")}`, { context: "mine" }] },
    ),
    target: [
      { target: "get_order" },
      ...targets(
        { [body("status")]: { value: 2 } },
        { [body("tenant")]: TENANT },
        { [body("placed")]: { value: "now-1d", match: "atLeast" } },
        { [body("cents")]: { input: "cents", match: "atLeast" } },
      ),
    ],
    tenantInput: inputs("tenant", null),
    unvouched: each("unvouched", "ask", "deny"),
    idempotencyKey: each("idempotencyKey", "Idempotency-Key"),
    effect: each("effect", "write", "destructive"),
    nothing: each("output", "none"),
  };
}

const unless = (...conditions) => conditions.map((each) => ({ approval: { unless: each } }));

/** By tool: the entry that it starts from, and its parts. `paths` lead into an answer's body, and into its rows. */
export function toolParts(traits, paths) {
  const { body, row } = paths;
  const start = (name, at, more) => ({ operation: OPERATIONS[name], output: { [at("id")]: null }, ...more });
  const [lists, writes] = [listing(traits, paths), writing(traits, paths)];
  const entry = (path) => body(`*.${path}`);
  const email = `list_orders.${row("owner.email")}`;
  return {
    list_orders: [start("list_orders", row), { ...lists, fallback: each("fallback", "list_archive", "list_archive") }],
    list_archive: [start("list_archive", row), { ...lists, internal: each("internal", true) }],
    index_orders: [
      start("index_orders", entry),
      {
        ...common(traits),
        ...reading(entry),
        tenantInput: inputs("tenant", null, TENANT),
        search: [
          { output: { [entry("title")]: null }, where: { [entry("title")]: { as: "title_has", match: "contains" } } },
        ],
        text: each("text", `{{#each data${body("") && ".data"}}}{{@key}} {{id}} {{/each}}`),
        empty: each("empty", "There are no orders."),
      },
    ],
    get_order: [
      start("get_order", body),
      {
        ...common(traits),
        ...reading(body),
        id: inputs("id", { pattern: "^mk-" }, { maxLength: 8, minLength: 8 }, { slashes: true }),
        text: each("text", `It is {{data.${body("id")}}}.`),
        internal: each("internal", true),
        unwrap: each("unwrap", body("") && false),
      },
    ],
    replace_order: [
      start("replace_order", body, { input: { title: null }, merge: true }),
      {
        ...writes,
        address: [...inputs("address.city", null, null), ...inputs("address", null)],
        statusInput: inputs("status", LABELS),
        omit: [{ omit: ["pin"] }, { omit: ["pin"] }, { merge: false, omit: "all" }],
      },
    ],
    patch_order: [
      start("patch_order", body, { input: { title: null } }),
      { ...writes, all: each("input", "all"), contentType: each("contentType", "application/json") },
    ],
    cancel_order: [start("cancel_order", body), writes],
    refund: [
      start("refund", body),
      {
        ...writes,
        amount: inputs(
          "cents",
          { as: "amount", description: "In cents." },
          { convert: { decimals: 2 }, from: "$user" },
          { minimum: 1, maximum: 2000 },
          { exclusiveMinimum: 0, exclusiveMaximum: 2000, multipleOf: 5, type: "integer" },
        ),
        reason: inputs(
          "reason",
          { from: "$user", default: "broken" },
          { convert: "base64" },
          { value: "late" },
          { from: `get_order.${body("parcels.*.code")}`, ...OPTIONAL },
        ),
        to: inputs("to", { from: ["$user", { context: "team" }], ...OPTIONAL }, { format: "email" }),
        text: inputs("text", { linksFrom: "$user" }, { linksFrom: `get_order.${body("link")}` }),
        tags: inputs("tags", { minItems: 1, maxItems: 2, uniqueItems: true, items: { maxLength: 3 } }),
        labels: inputs("labels", { minProperties: 1, maxProperties: 1 }),
        order: inputs("order", { sameAs: "path.id" }),
        sameRow: [
          {
            input: { id: { from: `list_orders.${row("id")}` }, to: { from: email, ...OPTIONAL } },
            sameRow: ["id", "to"],
          },
        ],
        unless: unless(
          { cents: { maximum: 2000 } },
          { cents: { minimum: 0, maximum: 2000, total: 3000 } },
          { cents: { exclusiveMinimum: -2000000, exclusiveMaximum: 2000 } },
          { cents: { enum: [1250] } },
          { id: { const: "mk-id-o1" } },
          { id: { pattern: "1$", minLength: 8, maxLength: 8 } },
        ).concat({ input: { tags: null }, approval: { unless: { tags: { minItems: 1, maxItems: 1 } } } }),
        maxTotal: each("maxTotal", { cents: 3000 }, { cents: 10000 }),
        validate: each("validate", "./hooks.js#smallRefund", { run: "./hooks.js#afterReading", uses: ["get_order"] }),
      },
    ],
    get_file: [
      { operation: OPERATIONS.get_file, output: "all" },
      { ...guards, attach: each("attach", true), path: inputs("path", { slashes: true }) },
    ],
  };
}

export function workflowParts({ body, row }) {
  const start = (name, args, uses) => ({ description: "Works on an order.", args, uses, run: `./hooks.js#${name}` });
  const parts = {
    ...guards,
    id: [{ args: { id: { from: `list_orders.${row("id")}` } } }],
    unvouched: each("unvouched", "ask"),
    maxChars: each("maxChars", 300),
    timeout: each("timeout", "20s"),
    context: each("context", ["tenant"]),
  };
  return {
    peek: [start("peek", { id: null }, ["get_order"]), parts],
    settle: [
      start("settle", { id: null, cents: { type: "integer" } }, ["get_order", "refund"]),
      { ...parts, maxTotal: each("maxTotal", { cents: 3000 }), target: targets({ [body("tenant")]: TENANT }) },
    ],
  };
}
