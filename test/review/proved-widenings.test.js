// Each edit is first proved by a real call, which shows or sends the marker only after it. Then the diff must say so.
import { generate, review, who } from "toolmint";
import { describe, expect, test } from "vitest";
import { depot, depotFiles, inPath, inQuery, integer, listOf, object, refusal, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { changesBetween, changesSince, generated, reviewed, rewrite } from "./support.js";

const MARK = "marker";
const LOCK = "toolmint.lock.json";
const json = (schema) => ({ description: "ok", content: { "application/json": { schema } } });
const overlay = (...actions) => ({ overlay: "1.0.0", info: { title: "Fixes", version: "1" }, actions });
const wider = (changes) => changes.filter(({ direction }) => direction === "wider");

/** What the model reads and the API gets. */
async function observed(setup, { args = {}, reply = { json: {} }, name = "t" }) {
  const { api, toolset } = await depot(setup);
  api.reply(reply);
  const { text, display } = await toolset.startRun().call(name, args);
  return JSON.stringify([text, display, api.requests.map(({ url, body }) => [url, body])]);
}

/** `undo` is the direction of the opposite edit. */
async function expectWidening([, before, after, call, message, undo = "narrower"]) {
  const mark = call.mark ?? MARK;
  expect(await observed(before, call)).not.toContain(mark);
  expect(await observed(after, call)).toContain(mark);

  const project = await generated(before);
  rewrite(project, after);
  const messages = wider(await changesSince(project, project.at(LOCK))).map((change) => change.message);
  expect(messages).toContainEqual(expect.stringContaining(message));
  const { widenings } = await generate({ config: project.config });
  const written = ({ tool, tools, top }) => JSON.stringify([tool, tools, top]);
  const isSpecs = written(before) === written(after) && JSON.stringify(before.spec) !== JSON.stringify(after.spec);
  expect(widenings.map((widening) => widening.message)).toEqual(isSpecs ? messages : []);
  expect((await changesBetween(after, before))[0].direction).toBe(undo);
}

const record = { id: integer, ok: { type: "boolean" }, title: string, message: string, pin: string };
const crate = (tool, fields = record, error) => ({
  spec: {
    paths: { "/crate": { get: { responses: { 200: json(object(fields)), ...(error && { 404: json(error) }) } } } },
  },
  tool: { output: ["id"], ...tool },
});
const okWhen = { ok: [true] };
const problem = object({ title: string });

describe("a field that is shown in a failure", () => {
  const rejected = { reply: { json: { ok: false, message: MARK } } };
  const gone = (body) => ({ reply: { status: 404, json: body } });
  const { title: _title, ...untitled } = record;
  const wrapped = { data: object({ id: integer }), message: string };

  // biome-ignore format: one edit a line
  test.for([
    ["okWhen", crate(), crate({ okWhen }), rejected, "`message` in a failure", "wider"],
    ["failWhen on a flag", crate(), crate({ failWhen: { ok: [false] } }), rejected, "`message` in a failure", "wider"],
    ["the API's okWhen", crate(), { ...crate(), api: { okWhen } }, rejected, "`message` in a failure", "wider"],
    ["unwrap", crate({ output: ["data.id"] }, wrapped), crate({ unwrap: "data" }, wrapped), gone({ message: MARK }), "`message` in a failure"],
    ["an error schema that the spec gains", crate(), crate({}, record, problem), gone({ title: MARK }), "`title` in a failure"],
    ["a field that the spec stops declaring", crate(), crate({}, untitled), gone({ id: 1, title: MARK }), "`title` in a failure"],
    ["a first failWhen, beside an error schema", crate({}, record, object({ id: integer, title: string })), crate({ failWhen: { id: [0] } }, record, object({ id: integer, title: string })), { reply: { json: { id: 0, title: MARK } } }, "`title` in a failure", "wider"],
    ["okWhen, beside a text that hides it", crate({ output: ["id", "message"], text: "Id {{data.id}}" }), crate({ output: ["id", "message"], text: "Id {{data.id}}", okWhen }), { reply: { json: { id: 1, ok: false, message: MARK } } }, "`message` in a failure", "wider"],
    ["an errors template that prints all", crate({ errors: { 404: "No." } }), crate({ errors: { 404: "{{.}}" } }), gone({ error: MARK }), "own message on `404`", "neutral"],
    ["an errors template that only tested", crate({ errors: { 404: "{{#if detail}}No.{{/if}}" } }), crate({ errors: { 404: "{{detail}}" } }), gone({ error: MARK }), "own message on `404`", "neutral"],
  ])("%s", expectWidening);

  test("is nothing new if output showed it, or the spec declares none", async () => {
    const showing = (output) => crate({ okWhen, output });
    expect(wider(await changesBetween(showing(["id", "message"]), showing(["id"])))).toEqual([]);
    const bare = { id: integer, ok: record.ok };
    expect(wider(await changesBetween(crate({}, bare), crate({ okWhen }, bare)))).toEqual([]);
  });

  // biome-ignore format: one case a line
  test.for([
    ["rows in a 400", crate({ output: ["rows.id"] }, { rows: listOf(object(record)) }), { status: 400, json: { rows: [{ id: 1, title: MARK }] } }],
    ["a list of text in a 400", crate({}, { id: integer, pins: listOf(string) }), { status: 400, json: { pins: [MARK] } }],
    ["what a field's maxChars cuts", crate({ output: { title: { maxChars: 20 } } }), { status: 404, json: { title: "x".repeat(30) + MARK } }],
    ["what a text leaves unread", crate({ output: ["id", "title"], text: "Id {{data.id}}" }), { status: 404, json: { id: 1, title: MARK } }],
    ["an envelope's message, where errors hides the API's", crate({ okWhen, errors: { "4xx": "Refused." } }), rejected.reply],
    ["a field that an overlay removes", { ...crate(), api: { overlays: ["o.json"] }, files: { "o.json": overlay({ target: "$..properties.title", remove: true }) } }, { status: 404, json: { id: 1, title: MARK } }],
  ])("does not include %s", async ([, setup, reply]) => {
    const seen = await observed(setup, { reply });
    expect(seen).toContain("Error:");
    expect(seen).not.toContain(MARK);
  });
});

const pages = (tool, next = "last.pin", max = 1) => ({
  spec: {
    paths: {
      "/crates": {
        get: {
          parameters: [inQuery("after")],
          returns: object({ rows: listOf(object({ id: integer, pin: string, site: string })), note: string }),
        },
      },
    },
  },
  tool: { output: ["rows.id"], paginate: next && { style: "cursor", param: "after", next, max }, ...tool },
});

describe("paging", () => {
  const rows = [{ id: 1, pin: MARK }];
  const reply = { json: { rows, note: MARK }, headers: { "x-next": MARK } };

  // biome-ignore format: one edit a line
  test.for([
    ["a row's field as the cursor", pages({ input: null }), pages(), { reply }, "`rows.pin` as a cursor"],
    ["a field of the body", pages({ input: null }, "note"), pages({}, "note"), { reply }, "`note` as a cursor"],
    ["a header", pages({ input: null }, "x-next"), pages({}, "x-next"), { reply }, "`header x-next` as a cursor"],
    ["no more max", pages({ input: null }), pages({ input: null }, null), { reply: { json: { rows: [{ id: 1 }, { id: 7171717 }] } }, mark: "7171717" }, "`paginate.max` is unlimited", "wider"],
  ])("%s", expectWidening);
});

const routes = (others, input = {}, id = string) => ({
  spec: {
    paths: {
      "/crates/{id}": { get: { parameters: [inPath("id", id)] } },
      ...Object.fromEntries(others.map((path) => [path, { get: {}, put: {} }])),
    },
  },
  tool: { input: { id: input } },
});
const freeForm = object({}, { additionalProperties: string });
const filtered = (others, more) => ({
  spec: { paths: { "/crates": { get: { parameters: [inQuery("filter", freeForm, more), ...others] } } } },
  tool: { input: ["filter"] },
});

describe("a value that the spec gave another meaning", () => {
  const merging = (paths) => ({
    spec: {
      paths: {
        "/crates/{id}": { parameters: [inPath("id")], get: { returns: problem }, put: { body: problem } },
        ...paths,
      },
    },
    tool: { operation: "PUT /crates/{id}", merge: true, output: "none" },
  });
  const stamped = (readOnly) => {
    const body = object({ title: string, stamp: { ...string, readOnly } });
    const setup = merging({ "/crates/{id}": { parameters: [inPath("id")], get: { returns: body }, put: { body } } });
    return { ...setup, tool: { ...setup.tool, input: ["id", "title"] } };
  };
  const deep = { style: "deepObject" };

  // biome-ignore format: one edit a line
  test.for([
    ["a route", routes([`/crates/${MARK}`]), routes([]), { args: { id: MARK } }, `\`/crates/${MARK}\``],
    ["a deeper route", routes([`/crates/{id}/${MARK}`]), routes([]), { args: { id: `1/${MARK}` } }, `\`/crates/{}/${MARK}/**\``],
    ["a route of a merge's read", merging({ [`/crates/${MARK}`]: { get: {} } }), merging(), { args: { id: MARK, title: "a" } }, `\`/crates/${MARK}\``],
    ["a parameter, beside free-form keys", filtered([inQuery(MARK)]), filtered([]), { args: { filter: { [MARK]: "1" } }, mark: "=1" }, `\`query.${MARK}\``],
    ["a parameter inside a deepObject", filtered([inQuery(`filter[${MARK}]`)], deep), filtered([], deep), { args: { filter: { [MARK]: "1" } }, mark: "=1" }, `\`query.filter[${MARK}]\``],
    ["a field that a merge did not send back", stamped(true), stamped(false), { args: { id: "1", title: "a" }, reply: { json: { title: "b", stamp: MARK } } }, "does not send stamp back"],
  ])("%s", expectWidening);

  test.for([[{ enum: ["a"] }], [{ value: "a" }], [{ context: "crate" }]])(
    "is not freed where the model loses the means to send it: %j",
    async ([input]) => {
      const others = ["/crates/export", "/crates/{id}/lid", "/crates/{id}/{part}/x"];
      expect(wider(await changesBetween(routes(others), routes(others, input)))).toEqual([]);
      expect(wider(await changesBetween(routes(others, { slashes: true }), routes(others)))).toEqual([]);
    },
  );

  test("is freed even if the value is narrowed in the same change", async () => {
    const changes = await changesBetween(routes(["/crates/export"]), routes([], { enum: ["a", "export"] }));
    expect(wider(changes)).toMatchObject([{ rule: "route-freed" }]);
  });

  test.for([
    [routes(["/crates/export", "/crates/{id}/lid"], {}, integer), routes([], {}, integer)],
    [routes(["/crates/export"], { value: "a" }), routes([], { value: "a" })],
    [filtered([inQuery("debug")], deep), filtered([], deep)],
  ])("stays out of the lock where no call can make it (%#)", async ([one, other]) => {
    expect((await generated(one)).read(LOCK)).toBe((await generated(other)).read(LOCK));
  });
});

describe("a text that hid a field", () => {
  const fields = { id: integer, ok: record.ok, pin: string, code: string, rows: listOf(object({ id: integer })) };
  const told = (text, more) => crate({ output: ["id", "ok", "pin", "rows.id"], text, ...more }, fields);
  const call = (more) => ({ reply: { json: { id: 1, ok: false, pin: MARK, rows: [{ id: 2 }], ...more } } });
  const id = "Id {{data.id}}";
  const swapped = (output) => crate({ output: { ...output, ok: null }, text: "Is {{data.name}}" }, fields);
  const listed = (more) =>
    crate({ output: ["rows.id", "rows.pin"], text: "Done.", ...more }, { rows: listOf(object(record)) });

  // biome-ignore format: one edit a line
  test.for([
    ["is removed", told(id), told(null), call(), "`ok`, `pin`, `rows.id`"],
    ["reads it", told(id), told(`${id} {{data.pin}}`), call(), "`pin`"],
    ["reads all the data", told(id), told("Is {{data}}"), call(), "`pin`"],
    ["looks it up", told(id), told(`${id} {{lookup data "pin"}}`), call(), "`pin`"],
    ["goes over every field", told(id), told("Is {{#each data}}{{this}}{{/each}}"), call(), "`pin`"],
    ["prints what it tested", told("Is {{#if data.pin}}set{{/if}}"), told("Is {{data.pin}}"), call(), "`pin`"],
    ["drops its condition", told("Is {{data.ok}} {{#if data.ok}}{{data.pin}}{{/if}}"), told("Is {{data.ok}} {{data.pin}}"), call(), "`pin`"],
    ["gives way to an empty that reads it", told(id), told(id, { empty: "None. {{data.pin}}" }), call({ rows: [] }), "`empty`, the model can read more of `pin`", "wider"],
    ["was an empty", told(null, { empty: "None." }), told(null), call({ rows: [] }), "`empty`, the model can read more of"],
    ["reads a name that has moved", swapped({ code: { as: "name" }, pin: null }), swapped({ code: null, pin: { as: "name" } }), call({ code: "a" }), "`pin`", "wider"],
    ["gets a table beside it", listed(), listed({ display: "table" }), call({ rows: [{ id: 2, pin: MARK }] }), "all fields of every row"],
  ])("%s", expectWidening);

  const each = (row) => `{{#each data.rows}}${row}{{/each}}`;
  test.for([
    [told(id), told("The crate is {{data.id}}.")],
    [told(id), told("{{data.id}}")],
    [told(id), told("Is {{#with data}}{{#if id}}{{id}}{{/if}}{{/with}}")],
    [listed({ text: each("{{id}} has {{pin}}") }), listed({ text: each("Crate {{id}}") })],
    [
      swapped({ code: { as: "name" }, pin: null }),
      crate({ output: ["code", "pin"], text: "Is {{data.code}}" }, fields),
    ],
  ])("is not wider for new words, or fewer fields (%#)", async ([before, after]) => {
    expect(wider(await changesBetween(before, after))).toEqual([]);
  });

  test("names what it leaves unread in the lock and the review, and not in generated code", async () => {
    const setup = told(`${id} ${each("{{id}}")}`);
    const project = await generated(setup);
    expect(JSON.parse(project.read(LOCK)).tools.t.reach.unread).toEqual([["ok"], ["pin"]]);
    expect(project.read("generated/t.ts")).not.toContain("unread");
    expect((await reviewed(setup)).tools[0].handling).toContain("its text leaves unread ok, pin");
  });
});

describe("a rate limit", () => {
  const sentAtOnce = async (setup) => {
    const { api, call } = await depot(setup);
    for (let count = 0; count < 4; count++) await call({});
    return api.requests.length;
  };
  const limits = {
    tool: (rateLimit) => crate({ rateLimit }),
    api: (rateLimit) => ({ ...crate(), api: { rateLimit } }),
  };

  test.for(["tool", "api"])("of the %s is wider with a larger burst, though its average is lower", async (key) => {
    const limited = limits[key];
    expect([await sentAtOnce(limited("2/m")), await sentAtOnce(limited("100/h"))]).toEqual([2, 4]);
    const direction = async (before, after) => (await changesBetween(limited(before), limited(after)))[0].direction;
    expect(await direction("2/m", "100/h")).toBe("wider");
    expect(await direction("2/s", "7000/h")).toBe("wider");
    expect(await direction("7000/h", "2/s")).toBe("wider");
    expect(await direction("60/m", "1/s")).toBe("narrower");
  });
});

describe("code that reads a tool", () => {
  const files = {
    "hooks.ts": `
      export const check = (input) => (input.to === "${MARK}" ? "Not there." : undefined);
      export const tell = (_, data) => (data.state === "locked" ? "Locked." : data.pin);
      export const open = async (_, { tools }) => {
        const { data } = await tools.t();
        return data.state === "locked" ? "Locked." : data.pin;
      };`,
  };
  const spec = {
    paths: { "/crate": { get: { parameters: [inQuery("to")], returns: object({ state: string, pin: string }) } } },
  };
  const hooked = (tool, top) => ({ spec, files, tool, top });
  const checked = (to) => hooked({ input: { to }, output: "none", validate: "./hooks.ts#check" });
  const output = (state) => (state ? { state, pin: null } : ["pin"]);
  const told = (state) => hooked({ output: output(state), text: "./hooks.ts#tell" });
  const workflows = { w: { description: "Opens the crate.", uses: ["t"], run: "./hooks.ts#open" } };
  const used = (state) => hooked({ output: output(state), internal: true }, { workflows });
  const reply = { json: { state: "locked", pin: MARK } };
  const labels = { labels: { locked: "shut" } };

  // biome-ignore format: one edit a line
  test.for([
    ["as, under text", told({}), told({ as: "status" }), { reply }, "`./hooks.ts#tell` may rely on", "wider"],
    ["labels, under text", told({}), told(labels), { reply }, "`./hooks.ts#tell` may rely on", "wider"],
    ["a lost field, under text", told({}), told(), { reply }, "No longer shows `state`", "wider"],
    ["as, under a workflow", used({}), used({ as: "status" }), { reply, name: "w" }, "`w` may rely on", "wider"],
    ["labels, under a workflow", used({}), used(labels), { reply, name: "w" }, "`w` may rely on", "wider"],
    ["convert, under a workflow", used({ convert: "base64" }), used({}), { reply: { json: { state: "bG9ja2Vk", pin: MARK } }, name: "w" }, "`w` may rely on", "wider"],
  ])("%s", expectWidening);

  test("as, under validate", async () => {
    expect(await observed(checked({}), { args: { to: MARK } })).not.toContain(`to=${MARK}`);
    expect(await observed(checked({ as: "place" }), { args: { place: MARK } })).toContain(`to=${MARK}`);
    for (const rules of [{ as: "place" }, { context: "to" }]) {
      expect(wider(await changesBetween(checked({}), checked(rules)))).toMatchObject([{ rule: "changed-under-code" }]);
    }
  });

  test("is not touched by a change on the side that it cannot read", async () => {
    const validating = (state) => hooked({ output: output(state), validate: "./hooks.ts#check" });
    expect(wider(await changesBetween(validating({}), validating({ as: "status" })))).toEqual([]);
  });
});

describe("a field that an overlay removes", () => {
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  const patched = (output, action, person = { name: string, pin: string }) => ({
    spec: {
      components: {
        schemas: {
          Person: object(person),
          Crate: object({ id: integer, owner: ref("Person"), packer: ref("Person") }),
        },
      },
      paths: { "/crate": { get: { returns: ref("Crate") } } },
    },
    tool: { output },
    ...(action && { api: { overlays: ["o.json"] }, files: { "o.json": overlay(action) } }),
  });
  const removing = (target) => ({ target: `$.components.schemas.${target}`, remove: true });
  const pin = removing("Person.properties.pin");

  test.for([
    ["all", pin, "pin"],
    ["all", pin, "packer.pin"],
    [["packer.*"], pin, "**.pin"],
    ["all", removing("Crate.properties.*"), "owner.pin"],
    [
      "all",
      { target: "$.components.schemas.Crate.properties.*", update: { $ref: "#/components/schemas/Crate" } },
      "pin",
    ],
  ])("is still shown, so a policy holds and nothing is narrower: %j %j %s", async ([output, action, glob]) => {
    const setup = patched(output, action);
    const reply = { json: { id: 1, owner: { pin: MARK }, packer: { pin: MARK } } };
    expect(await observed(setup, { reply })).toContain(MARK);
    expect(await refusal(denying(setup, glob))).toContain("although an overlay removes it");
    const changes = await changesBetween(patched(output), setup);
    expect(changes.map(({ direction }) => direction)).not.toContain("narrower");
  });

  test("is no breach where output names its fields", async () => {
    await generated(denying(patched(["owner.name"], pin), "pin"));
  });

  test("is wider when the spec gains it, and not when the overlay comes", async () => {
    expect(wider(await changesBetween(patched("all"), patched("all", pin)))).toEqual([]);
    const project = await generated(patched("all", null, { name: string }));
    rewrite(project, patched("all", pin));
    expect((await generate({ config: project.config })).widenings).toMatchObject([
      { message: expect.stringContaining("`owner.pin`") },
    ]);
  });
});

function denying(setup, glob) {
  const policy = { rules: { hidden: { deny: { outputs: [glob] } } } };
  return { ...setup, files: { ...setup.files, "toolmint.policy.yaml": policy } };
}

test.for([
  [crate({ okWhen }), "message", "message", "in a failure", { errors: { "4xx": "Refused." } }],
  [crate({}, record, problem), "title", "title", "in a failure", { errors: { "4xx": "Refused." } }],
  [crate({ okWhen }, { ...record, error: object({ reason: string }) }), "reason", "error.reason", "in a failure"],
  [pages(), "**.pin", "rows.pin", "as a cursor", { input: null }],
  [
    pages({}, "x-next"),
    "header.x-next",
    "header.x-next",
    "as a cursor",
    { where: { "rows.site": { context: "site" } } },
  ],
])("policies, who and reviews see a field that output does not name (%#)", async ([setup, glob, field, way, fix]) => {
  expect(await refusal(denying(setup, glob))).toContain(`shows \`${field}\` ${way}`);
  if (fix) await generated(denying({ ...setup, tool: { ...setup.tool, ...fix } }, glob));

  const { config } = scratchProject(depotFiles(setup));
  expect((await who({ configs: [config], output: glob })).agents[0].tools).toMatchObject([{ outputs: [{ field }] }]);
  const { tools, html } = await review({ config, html: true });
  const shown = `${field.replace("header.", "header ")} (${way})`;
  expect(tools[0].shown).toContain(shown);
  expect(tools[0].withheld).not.toContain(field);
  expect(html).toContain(shown);
});

test("a cursor that is personal data is a finding", async () => {
  const setup = JSON.parse(JSON.stringify(pages()).replaceAll("pin", "email"));
  expect((await reviewed(setup)).findings).toContainEqual(
    expect.objectContaining({ rule: "personal-output", subject: "rows.email" }),
  );
});

test("a new default is wider where its value needs no source", async () => {
  const sending = (to) => ({
    spec: { paths: { "/crates": { post: { parameters: [inQuery("to")] } } } },
    tool: { input: { to } },
  });
  const vouched = (value) => sending({ from: "$user", default: value });
  expect(wider(await changesBetween(vouched("a"), vouched("b")))).toMatchObject([{ subject: "to: default" }]);
  expect(wider(await changesBetween(sending({ default: "a" }), sending({ default: "b" })))).toEqual([]);
});

test("every format of the review names the tools that are unbound", async () => {
  const project = await generated({
    spec: { paths: { "/crates": { get: { parameters: [inQuery("tenant")] } } } },
    api: { bind: { tenant: { context: "tenant" } } },
    tools: { own: { output: "none" }, any: { output: "none", input: null, unbound: ["tenant"] } },
  });
  expect(project.read("generated/any.ts")).not.toContain("unbound");
  const { tools, html } = await review({ config: project.config, html: true });
  expect(tools.map(({ unbound }) => unbound)).toEqual([["tenant"], undefined]);
  expect(html).toContain("Tools that are unbound: `any`.");
  const [text, markdown] = await Promise.all([
    project.toolmint("review"),
    project.toolmint("review", "--all", "--format", "markdown"),
  ]);
  expect(text.stdout).toMatch(/unbound +tenant[\s\S]*Tools that are unbound: `any`\./);
  expect(markdown.stdout).toMatch(/Tools that are unbound: `any`\.[\s\S]*unbound: `tenant`/);
});

test("a merge that leaves out a hidden field is wider, and so is a default that needs no source", async () => {
  const record = object({ title: string, pin: string });
  const paths = { "/crate": { put: { body: record }, get: { returns: record } } };
  const merging = (more) => ({
    spec: { paths },
    tool: { operation: "PUT /crate", input: ["title"], merge: true, ...more },
  });
  const messagesOf = async (before, after) => wider(await changesBetween(before, after)).map(({ message }) => message);
  expect(await messagesOf(merging(), merging({ omit: ["pin"] }))).toEqual([
    expect.stringContaining("leaves out `pin`"),
  ]);
  expect(await messagesOf(merging({ omit: ["pin"] }), merging())).toEqual([]);
  const titled = (text) => merging({ input: { title: { from: "$user", default: text } } });
  expect(await messagesOf(titled("a"), titled("b"))).toHaveLength(1);
});

test("a minimum that lets approval.unless exempt large negative amounts is wider", async () => {
  const paths = { "/adjust": { post: { body: object({ amount: { type: "number" } }) } } };
  const exempting = (minimum) => ({
    spec: { paths },
    tool: { approval: { unless: { amount: { minimum, maximum: 20 } } } },
  });
  for (const [minimum, direction] of [
    [-100, "wider"],
    [0, "narrower"],
  ]) {
    expect(await changesBetween(exempting(), exempting(minimum))).toMatchObject([{ direction }]);
  }
});
