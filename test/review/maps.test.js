// What the diff, the review, policies and `add` make of `*` inside a path.
import { generate, who } from "toolmint";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { depotFiles, depotSpec, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { changesBetween, errorsOf, generated, refused, reviewed } from "./support.js";

const mapOf = (values, properties) => ({ type: "object", properties, additionalProperties: values });
const card = object({ id: string, note: string, tenant: string, password: string });
const specOf = (beside) => ({
  paths: { "/wallet": { get: { returns: object({ cards: mapOf(card, beside), by_email: mapOf(card) }) } } },
});
const showing = (output, more, beside) => ({ spec: specOf(beside), tool: { output, ...more } });
const [ID, MAIN] = ["cards.*.id", "cards.main.id"];
const each = (field) => ({ text: `{{#each data.cards}}{{${field}}}{{/each}}` });
const BOTH = [ID, "cards.*.note"];

test.each([
  [showing([MAIN]), showing([ID]), ["Shows `cards.*.id`.", "Shows `keys of cards`."]],
  [showing([ID]), showing(BOTH), ["Shows `cards.*.note`."]],
  [showing([ID]), showing([ID, "cards.main.note"]), ["Shows `cards.main.note`."]],
  [showing([ID]), showing(["cards.*"]), [expect.stringContaining("Shows all of `cards`")]],
  [showing([ID]), showing(["cards.*.*"]), [expect.stringContaining("Shows all of `cards.*`")]],
  [
    showing([ID], { where: { "cards.*.tenant": { context: "tenant" } } }),
    showing([ID]),
    [expect.stringContaining("cards.*.tenant")],
  ],
  [
    showing(BOTH, { text: "{{data.cards.main.id}}" }),
    showing(BOTH, { text: "Is {{data.cards.main.id}} {{data.cards.main.note}}" }),
    [expect.stringContaining("`cards.main.note`")],
  ],
])("an edit is wider one way only: %#", async (narrow, wide, expected) => {
  const wider = async (...sides) =>
    (await changesBetween(...sides)).flatMap(({ direction, message }) => (direction === "wider" ? message : []));
  expect((await wider(narrow, wide)).sort()).toEqual(expected);
  expect(await wider(wide, narrow)).toEqual([]);
});

test.each([
  [showing({ [ID]: { maxChars: 10 } }), showing([MAIN])],
  [showing(BOTH, each("id")), showing(BOTH, each("note"))],
  [showing(BOTH, each("id")), showing(["cards.main.note"])],
])("what one entry shows more of is wider: %#", async (before, after) => {
  expect((await changesBetween(before, after)).map(({ direction }) => direction)).toContain("wider");
});

test("a field that leaves the spec becomes a key of the map, which generate refuses", async () => {
  const before = showing([ID], {}, { owner: card });
  expect(await refused(before, showing([ID]))).toEqual([expect.stringContaining("cards.owner.id")]);
  expect(await refused(showing([ID]), before)).toEqual([]);
});

test("the lock, the review and its page say that keys are shown", async () => {
  const setup = showing([ID, "cards.*.password", "by_email.*.id"], {}, { owner: card });
  const project = await generated(setup);
  const { output } = JSON.parse(project.read("toolmint.lock.json")).tools.t.reach;
  expect(output.cards).toEqual({ "{each key}": { id: "string", password: "string" }, owner: [] });
  const review = await reviewed(setup);
  expect(review.tools[0].shown).toEqual(expect.arrayContaining([ID, "keys of cards"]));
  expect(review.tools[0].withheld).toEqual(expect.arrayContaining(["cards.*.note", "cards.owner"]));
  expect(review.findings.map(({ rule, subject }) => `${rule} ${subject}`).sort()).toEqual([
    "personal-output keys of by_email",
    "secret-output cards.*.password",
  ]);
  const { stdout } = await project.toolmint("review", "--format", "html");
  expect(stdout).toContain("the model sees every key");
  // Only the search reads a tool's `reach`, and it writes those keys as `*`.
  const data = JSON.parse(/id="data">(.*?)<\/script>/s.exec(stdout)[1], (key, value) => (key === "reach" ? {} : value));
  expect(JSON.stringify(data)).not.toContain("{each key}");
});

test("policies and who see through a map, whose keys may be any name that is not declared", async () => {
  const project = await generated(showing([ID], {}, { owner: card }));
  const found = async (output) => {
    const [tool] = (await who({ root: project.dir, output })).agents.flatMap(({ tools }) => tools);
    return tool && (tool.outputs[0].open ? "may" : "does");
  };
  const globs = {
    does: ["id", "**.id", "cards.*.id", "cards.*", "cards"],
    may: ["cards.main", "cards.main.id", "**.ssn"],
    undefined: ["password", "cards.*.password", "cards.main.password", "cards.owner", "by_email.*.id"],
  };
  for (const [expected, all] of Object.entries(globs))
    for (const glob of all) expect(String(await found(glob)), glob).toBe(expected);

  const policy = { rules: { cards: { deny: { outputs: ["cards.*.password"] } } } };
  const files = { ...depotFiles(showing(["cards.*.password"])), "toolmint.policy.yaml": policy };
  expect(errorsOf(await generate({ config: scratchProject(files).config })).join()).toContain("cards.*.password");
});

test("list --show and add offer maps, and draft none that may hold a secret", async () => {
  const text = mapOf(string);
  const alert = object({ id: string, labels: text, env: text, counts: mapOf(integer), cards: mapOf(card) });
  const paths = {
    "/alerts": { get: { operationId: "alerts", returns: listOf(alert) } },
    "/hosts": { get: { operationId: "hosts", returns: mapOf(object({ up: { type: "boolean" }, body: string })) } },
  };
  const project = scratchProject({
    "depot.json": depotSpec({ paths }),
    "toolmint.yaml": "apis:\n  depot:\n    spec: depot.json\n    baseUrl: http://127.0.0.1:1\n    tools:\n",
  });
  const { stdout } = await project.toolmint("list", "--show", "alerts");
  for (const line of [/env\.\* +map of string/, /cards\.\*\.password +string +sensitive/]) expect(stdout).toMatch(line);
  await project.toolmint("add", "alerts", "hosts");
  const { alerts, hosts } = parse(project.read("toolmint.yaml")).apis.depot.tools;
  expect(alerts.output).toEqual(["id", "labels.*", "counts.*", ID, "cards.*.note", "cards.*.tenant"]);
  expect(hosts.output).toEqual(["*.up", "*.body"]);
  expect(errorsOf(await generate({ config: project.config }))).toEqual([]);
});
