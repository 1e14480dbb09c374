// The lock, the diff, the review, policies and `who` on a write whose guards read other tools.
import fs from "node:fs";
import { generate, review, who } from "toolmint";
import { describe, expect, test } from "vitest";
import { depotFiles, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { root, scratchProject } from "../support/project.js";
import { changesBetween, changesSince, errorsOf, generated, refused, reviewed, rewrite } from "./support.js";

const time = { ...string, format: "date-time" };
const fields = { id: string, status: string, kind: string, total: integer, placed: time, site: string, note: string };
const order = object({ ...fields, token: string });
const refund = object({ order: string, amount: integer, state: string, ends: time }, { required: ["order"] });
const paths = {
  "/refunds": { post: { body: refund }, get: { parameters: [inQuery("order")], returns: listOf(refund) } },
  "/orders/{id}": { parameters: [inPath("id")], get: { parameters: [inQuery("view")], returns: order }, patch: {} },
  "/orders": { get: { parameters: [inQuery("id"), inQuery("q")], returns: object({ items: listOf(order) }) } },
};
const shown = (rules) => ({ id: null, status: null, kind: null, total: null, placed: null, ...rules });
const paid = { status: { value: "paid" } };
const on = (where, args = { id: "order" }, tool = "get") => ({ target: { tool, args, where } });

/** The write `t`, the read `get` and the list `past`. */
const shop = (t = on(paid), get = {}, { past, tools, ...more } = {}) => ({
  spec: { paths },
  files: { "code.ts": "export const rule = () => undefined;\nexport const flow = () => 1;\n" },
  ...more,
  tools: tools ?? {
    t: { operation: "POST /refunds", output: "none", ...t },
    get: { operation: "GET /orders/{id}", input: null, output: shown(), ...get },
    past: { operation: "GET /refunds", output: ["amount"], internal: true, ...past },
  },
});
const bound = (match, value) => shop(on({ [typeof value === "number" ? "total" : "placed"]: { value, match } }));
const hook = { validate: "./code.ts#rule" };
const summing = { validate: { run: "./code.ts#rule", uses: ["past"] } };
const asking = { ...on(), approval: { message: "Refund {{target.total}}?" } };
const ends = (rules) => shop({ input: { ends: { required: true, ...rules } } });
const flow = (more) => ({
  top: {
    workflows: {
      flow: { description: "Refunds an order.", args: { order: null }, uses: ["t"], run: "./code.ts#flow", ...more },
    },
  },
});
const search = (name, more) =>
  shop(on({}, { [name]: "order" }), { operation: "GET /orders", input: [name], output: ["items.id"], ...more });
const site = { site: { context: "site" } };
const cents = { output: shown({ total: { convert: { decimals: 2 } } }) };
const brief = (changes) => changes.map(({ tool, direction, rule }) => `${tool} ${direction} ${rule}`);

describe("the diff", () => {
  // biome-ignore format: one case a line
  test.for([
    ["no target", shop(on()), shop({}), "gate-removed", "gate-added"],
    ["no condition", shop(), shop(on()), "gate-removed", "gate-added"],
    ["a further value", shop(), shop(on({ status: { value: ["paid", "open"] } })), "gate-loosened", "gate-tightened"],
    ["a lower least", bound("atLeast", 5), bound("atLeast", 3), "gate-loosened", "gate-tightened"],
    ["a higher most", bound("atMost", 3), bound("atMost", 5), "gate-loosened", "gate-tightened"],
    ["an older record", bound("atLeast", "now-1d"), bound("atLeast", "now-25h"), "gate-loosened", "gate-tightened"],
    ["a later end", ends({ maximum: "now+1h" }), ends({ maximum: "now+2h" }), "cap-raised", "cap-lowered"],
    ["an earlier start", ends({ minimum: "now" }), ends({}), "cap-raised", "cap-lowered"],
    ["a hook's further read", shop(hook), shop(summing), "step-added", "step-removed"],
    ["a read without its filter", shop(on(), { where: site }), shop(on()), "source-widened", "source-narrowed"],
    ["a read without its failWhen", shop(on(), { failWhen: { kind: ["error"] } }), shop(on()), "source-widened", "source-narrowed"],
    ["a read that is offered", shop(undefined, { internal: true }), shop(), "unnamed-output-added", "unnamed-output-removed"],
    ["a read without its text", shop(undefined, { text: "{{data.id}}" }), shop(), "unnamed-output-added", "unnamed-output-removed"],
  ])("%s is wider for the write, and the opposite narrower", async ([, tight, loose, wider, narrower]) => {
    const ofWrite = async (...sides) => brief(await changesBetween(...sides)).filter((each) => each.startsWith("t "));
    expect(await ofWrite(tight, loose)).toEqual([`t wider ${wider}`]);
    expect(await ofWrite(loose, tight)).toEqual([`t narrower ${narrower}`]);
  });

  const swapped = { output: shown({ status: { as: "kind" }, kind: { as: "status" } }) };
  const labelled = (labels) => shop({ ...on({ status: { input: "state" } }), input: { state: { labels } } });
  const fewer = { past: { where: { state: { value: "done" } } } };

  // biome-ignore format: one case a line
  test.for([
    ["another argument", shop(), shop(on(paid, { id: "state" })), "t wider gate-removed"],
    ["another source", shop(), shop(on({ status: { context: "state" } })), "t wider gate-removed"],
    ["a whole day for a time", bound("atMost", "2026-01-01T12:00:00Z"), bound("atMost", "2026-01-01"), "t wider gate-loosened"],
    ["a fixed time for one from now", bound("atLeast", "now-1d"), bound("atLeast", "2999-01-01T00:00:00Z"), "t wider gate-loosened"],
    ["another field under a condition's name", shop(), shop(undefined, swapped), "t wider gate-removed"],
    ["a label under a condition", shop(), shop(undefined, { output: shown({ status: { labels: { open: "paid" } } }) }), "t wider source-widened"],
    ["a conversion under a condition", bound("atMost", 5), shop(on({ total: { value: 5, match: "atMost" } }), cents), "t wider source-widened"],
    ["a label of a compared argument", labelled({ a: "paid" }), labelled({ a: "paid", b: "open" }), "t wider behaviour-changed"],
    ["a conversion under a message", shop(asking), shop(asking, cents), "get wider changed-under-guard"],
    ["a name under a hook", shop({ ...on(), ...hook }), shop({ ...on(), ...hook }, swapped), "get wider changed-under-guard"],
    ["a fixed input of the read", shop(on(), { input: ["view"] }), shop(on(), { input: { view: { value: "all" } } }), "get wider changed-under-guard"],
    ["a default of the read", shop(on(), { input: ["view"] }), shop(on(), { input: { view: { default: "all" } } }), "get wider changed-under-guard"],
    ["a filter on what a hook sums", shop(summing), shop(summing, {}, fewer), "past wider changed-under-guard"],
    ["an argument's name under a hook", shop(summing), shop(summing, {}, { past: { input: { order: { as: "id" } } } }), "past wider changed-under-guard"],
    ["a filter that can single out a search's row", search("q"), search("q", { where: { "items.site": site.site } }), "get wider changed-under-guard"],
    ["a hook that gets an internal record", shop(on(), { internal: true }), shop({ ...on(), ...hook }, { internal: true }), "t wider step-added"],
    ["a workflow's lost condition", shop({}, {}, flow(on(paid))), shop({}, {}, flow(on())), "flow wider gate-removed"],
    ["a wider read under a workflow", shop({}, { where: site }, flow(on())), shop({}, {}, flow(on())), "flow wider source-widened"],
  ])("%s is wider, and is the edit's doing", async ([, before, after, expected]) => {
    const project = await generated(before);
    rewrite(project, after);
    expect(brief(await changesSince(project, project.at("toolmint.lock.json")))).toContain(expected);
    expect(await generate({ config: project.config })).toMatchObject({ ok: true, widenings: [] });
  });

  const { t, get, past } = shop({ ...on(paid), ...summing }).tools;
  const renamed = {
    t: { ...t, ...on(paid, undefined, "find"), validate: { ...t.validate, uses: ["earlier"] } },
    find: get,
    earlier: past,
  };
  const plain = { ...on(), approval: { message: "Refund {{input.amount}}?" } };
  const listed = (where, more) => shop(on(where), { operation: "GET /orders", input: ["id"], ...more });

  // biome-ignore format: one case a line
  test.for([
    ["renamed reads", shop(t), shop({}, {}, { tools: renamed }), ["earlier neutral tool-renamed", "find neutral tool-renamed"]],
    ["a renamed argument of the write", shop(), shop({ ...on(paid, { id: "no" }), input: ["amount", "state", "ends", { order: { as: "no" } }] }), ["t neutral input-renamed"]],
    ["a renamed argument of the read", shop(), shop(on(paid, { no: "order" }), { input: { id: { as: "no" } } }), ["get neutral input-renamed"]],
    ["a renamed field", shop(), shop(on({ state: paid.status }), { output: shown({ status: { as: "state" } }) }), ["get neutral setting-changed"]],
    ["a conversion that no message reads", shop(plain), shop(plain, cents), ["get neutral setting-changed"]],
    ["a conversion that no guard reads", shop(), shop(undefined, cents), ["get neutral setting-changed"]],
    ["an input that the target does not send", shop(), shop(undefined, { input: ["view"] }), ["get wider input-added"]],
    ["the same bound in other words", bound("atLeast", "now-1d"), bound("atLeast", "now-24h"), []],
    ["a workflow's context", shop({}, {}, flow()), shop({}, {}, flow({ context: ["team"] })), ["flow neutral setting-changed"]],
  ])("%s is no change to what the write may do", async ([, before, after, expected]) => {
    expect(brief(await changesBetween(before, after))).toEqual(expected);
  });

  test("follows a condition into unwrap", async () => {
    const changes = await changesBetween(
      listed(paid, { output: ["items.status"] }),
      listed(paid, { unwrap: "items", output: ["status"] }),
    );
    expect(changes.filter(({ tool, direction }) => tool === "t" || direction === "wider")).toEqual([]);
  });

  test.for([
    ["a write", (more) => shop({ ...on(paid), ...more }), {}],
    ["a write that is edited too", (more) => shop({ ...on(paid), ...more }), { maxCalls: 1 }],
    ["a workflow", () => shop({}, {}, flow(on(paid))), {}],
  ])("a spec that makes the record of %s a list needs --accept", async ([, make, edit]) => {
    const after = structuredClone(make(edit));
    after.spec.paths["/orders/{id}"].get.returns = listOf(order);
    expect(await refused(make({}), after)).toContainEqual(expect.stringContaining("the target's record"));
  });
});

describe("a secret in a condition", () => {
  const secret = (more) => on({ token: { value: "hunter2-hunter2", ...more } });

  test.for([
    ["t", shop(secret(), { output: ["token"] })],
    ["flow", shop({}, { output: ["token"] }, flow(secret()))],
  ])("of %s is a finding, and is in no lock, review or description", async ([tool, setup]) => {
    const project = await generated(setup);
    const result = await review({ config: project.config, html: true });
    expect(result.findings).toContainEqual(
      expect.objectContaining({ rule: "literal-secret", tool, subject: "target.where.token" }),
    );
    expect(project.read("toolmint.lock.json") + JSON.stringify(result)).not.toContain("hunter2");
    expect(await changesSince(project, project.at("toolmint.lock.json"))).toEqual([]);
  });

  test("can be declared none", async () => {
    const { tools } = await reviewed(shop(secret({ secret: false }), { output: ["token"] }));
    expect(tools.find(({ name }) => name === "t").definition.description).toContain("hunter2");
  });
});

describe("the review", () => {
  const found = async (rule, setup) =>
    (await reviewed(setup)).findings
      .filter((each) => each.rule === rule)
      .map(({ tool, subject }) => `${tool} ${subject}`);

  test("lists a guard's reads as steps, and gives each its callers", async () => {
    const project = await generated(shop({ ...on(paid), ...summing }, { internal: true, where: site }, flow()));
    const { tools } = await review({ config: project.config });
    expect(
      tools.map(({ name, steps, calledBy, scoped }) => [name, steps?.map((step) => step.name), calledBy, scoped]),
    ).toEqual([
      ["get", undefined, ["t", "flow"], undefined],
      ["past", undefined, ["t", "flow"], undefined],
      ["t", ["get", "past"], ["flow"], ["order"]],
      ["flow", ["t", "get", "past"], undefined, undefined],
    ]);
    for (const format of ["text", "markdown"]) {
      const { stdout } = await project.toolmint("review", "--format", format);
      expect(stdout).toMatch(/callers:? +`?t`?, `?flow/);
      expect(stdout).toContain("only if the record's status equals");
      expect(stdout.match(/whatever its code makes/g)).toHaveLength(1);
    }
  });

  const patch = (target) => ({ operation: "PATCH /orders/{id}", target });
  const noted = { output: ["id", "note", "status", "site"] };
  const list = (name) => ({
    operation: "GET /orders",
    input: [name],
    output: ["items.note"],
    where: { "items.site": site.site },
  });
  const everywhere = structuredClone(paths);
  everywhere["/orders/{id}"].parameters.push(inQuery("site"));
  const sited = { input: site };
  const step = { ...patch(on().target), input: { id: { as: "order" } }, internal: true };
  const stepped = (read) => shop(step, { ...noted, ...read }, flow());

  // biome-ignore format: one case a line
  test.for([
    ["a filtered read", shop(patch("get"), { ...noted, where: site }), []],
    ["a condition on the context", shop(patch({ tool: "get", where: site }), noted), []],
    ["a filtered list that is asked by id", shop(patch("get"), list("id")), []],
    ["a step's filtered read", stepped({ where: site }), []],
    ["a step's read of any record", stepped({}), ["flow order"]],
    ["a read of any record", shop(patch("get"), noted), ["t id"]],
    ["a condition on a status", shop(patch({ tool: "get", where: paid }), noted), ["t id"]],
    ["a filtered search", shop(patch({ tool: "get", args: { q: "id" } }), list("q")), ["t id"]],
    ["a read with only the write's own binding", shop({ ...patch("get"), ...sited }, { ...noted, ...sited }, { spec: { paths: everywhere } }), ["t id"]],
    ["an internal read, which shows the model no text", shop(patch("get"), { ...noted, internal: true }), []],
    ["an internal read, which a hook may quote", shop({ ...patch("get"), ...hook }, { ...noted, internal: true }), ["t id"]],
  ])("steerable-input, under %s", async ([, setup, expected]) => {
    expect(await found("steerable-input", setup)).toEqual(expected);
  });

  test("tenant-input is answered by a scoped target, and names it", async () => {
    const spec = {
      paths: { "/orgs/{org_id}": { parameters: [inPath("org_id")], get: { returns: order }, patch: {} } },
    };
    const setup = (where) => ({
      spec,
      tools: {
        get: { output: ["site"], internal: true },
        t: { operation: "PATCH /orgs/{org_id}", target: { tool: "get", where } },
      },
    });
    const ofWrite = async (where) =>
      (await reviewed(setup(where))).findings.filter(({ rule, tool }) => rule === "tenant-input" && tool === "t");
    expect(await ofWrite({})).toMatchObject([{ fix: expect.stringContaining("`target`") }]);
    expect(await ofWrite(site)).toEqual([]);
  });

  test.for([
    [on(paid), {}, ["twin t"]],
    [on(paid), on(), ["twin t"]],
    [on(paid), on(paid), []],
    [hook, summing, []],
  ])("weaker-twin compares targets (%#)", async ([own, twins, expected]) => {
    const { tools } = shop(own);
    const twin = { operation: "POST /refunds", output: "none", ...twins };
    expect(await found("weaker-twin", shop({}, {}, { tools: { ...tools, twin } }))).toEqual(expected);
  });

  test("a workflow's approval does not cover a read that a guard makes", async () => {
    const exec = { "/pods/{id}/exec": { get: { parameters: [inPath("id")], returns: order } } };
    const setup = (t) =>
      shop(
        t,
        { operation: "GET /pods/{id}/exec", internal: true },
        { spec: { paths: { ...paths, ...exec } }, ...flow({ uses: ["get"], approval: true }) },
      );
    expect([await found("dangerous-operation", setup({})), await found("dangerous-operation", setup(on()))]).toEqual([
      [],
      ["get undefined"],
    ]);
  });

  test.for([
    [["data.id"], 0],
    [["data.id", "ok"], 1],
  ])("unchecked-envelope is silent on a flag that is judged (%j)", async ([output, count]) => {
    const returns = object({ ok: { type: "boolean" }, data: order });
    const setup = { spec: { paths: { "/orders": { get: { returns } } } }, tool: { output } };
    expect(await found("unchecked-envelope", setup)).toHaveLength(count);
  });
});

describe("a fleet", () => {
  const breaches = async (rule, t) => {
    const files = {
      ...depotFiles(shop(t)),
      "toolmint.policy.yaml": { rules: { rule: { effects: ["write"], ...rule } } },
    };
    return errorsOf(await generate({ config: scratchProject(files).config })).join();
  };

  test("a policy can require a target, and deny a write the reads of its guards", async () => {
    expect(await breaches({ require: ["target"] }, {})).toContain("without `target`");
    expect(await breaches({ require: ["target"] }, on())).toBe("");
    const deny = { operations: ["GET /**"] };
    expect(await breaches({ deny }, on())).toContain("`t` calls `GET /orders/{id}` for `target`");
    expect(await breaches({ deny }, summing)).toContain("`t` calls `GET /refunds` for `validate`");
    expect(await breaches({ deny }, hook)).toBe("");
  });

  test("who names those that read a tool in a guard", async () => {
    const project = scratchProject(depotFiles(shop(on(), { internal: true }, flow())));
    const { agents } = await who({ configs: [project.config], output: "total" });
    expect(agents[0].tools).toMatchObject([{ name: "get", guards: ["t"], workflows: ["flow"] }]);
    expect((await project.toolmint("who", "--output", "total")).stdout).toContain("read by a guard of t");
  });

  test("an inherited write needs its reads inherited, and finds its hook", async () => {
    const { "toolmint.yaml": whitelist, ...files } = depotFiles(shop({ ...on(paid), ...summing }));
    const project = scratchProject({ ...files, "shared.yaml": whitelist.apis.depot });
    const agent = (...names) => {
      const tools = Object.fromEntries(names.map((name) => [name, "inherit"]));
      project.write("desk/toolmint.yaml", { apis: { depot: { extends: "../shared.yaml", tools } } });
      return generate({ config: project.at("desk/toolmint.yaml") });
    };
    expect(errorsOf(await agent("t", "past"))).toEqual(["The whitelist has no tool get."]);
    expect(errorsOf(await agent("t", "get", "past"))).toEqual([]);
    expect(project.read("desk/generated/t.ts")).toContain('"../../code.');
  });

  test("the editors' schemas have the new keys", () => {
    const schema = (name) => fs.readFileSync(`${root}/dist/${name}.schema.json`, "utf8");
    for (const name of ["whitelist", "api"]) expect(schema(name)).toContain("The read that gives the record.");
    expect(schema("policy")).toContain('"target"');
  });
});
