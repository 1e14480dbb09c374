// `*` inside a path is every key of a map, wherever a path of a response is read.
import { createTestToolset, specExample } from "toolmint/testing";
import { describe, expect, test } from "vitest";
import { outcome, secured } from "../support/calls.js";
import { depot, inPath, integer, listOf, object, refusal, string } from "../support/depot.js";

const mapOf = (values, properties) => ({ type: "object", properties, additionalProperties: values });
const card = object({ id: string, number: string, tenant: string, note: string, kind: integer }, { required: ["id"] });
const cards = mapOf(card);
const get = (returns, more) => ({ get: { returns, ...more } });
const paths = {
  "/wallet": get(object({ cards, total: integer })),
  "/bare": get(cards),
  "/mixed": get(mapOf({ ...card, required: ["tenant"] }, { count: integer, owner: object({ id: string }) })),
  "/required": get({ ...cards, required: ["main"] }),
  "/nested": get(mapOf(cards)),
  "/lists": get(mapOf(listOf(card))),
  "/rows": get(listOf(object({ id: string, cards }))),
  "/wallets/{id}": get(object({ id: string, cards }), { parameters: [inPath("id")] }),
  "/starred": get(mapOf(card, { "*": card })),
  "/undescribed": { get: {} },
  "/pay": {
    post: { body: object({ card: string, note: string, limits: mapOf(integer) }, { required: ["card", "note"] }) },
  },
};
const spec = { paths };
const on = (path, output, more) => ({ operation: `GET ${path}`, output, ...more });

const one = (id, tenant = "t1") => ({ id, tenant, number: "SECRET", note: `a note about ${id}`, kind: 1 });
const [a, b, theirs] = [one("c1"), one("c2"), one("c9", "t2")];

/** One project for all the tools. `ask` calls one of them, and gives it this answer. */
async function tools(entries, more) {
  const made = await depot({ spec, tools: entries, ...more });
  const run = made.toolset.startRun({ context: { tenant: "t1" } });
  const ask = (name, json, args = {}) => {
    made.api.reply(typeof json === "string" ? { body: json } : { json });
    return run.call(name, args);
  };
  return { ...made, ask, data: async (...given) => (await ask(...given)).data };
}

describe("output", () => {
  test("keeps the named fields at every key, through lists and other maps", async () => {
    const { data } = await tools({
      bare: on("/bare", ["*.id"]),
      nested: on("/nested", ["*.*.id"]),
      lists: on("/lists", ["*.id"]),
      rows: on("/rows", ["cards.*.id"]),
      whole: on("/wallet", ["cards.*.*"]),
      named: on("/bare", ["*.id", "main.note"]),
      trusted: on("/undescribed", ["*.id"]),
    });
    const [c1, c2] = [{ id: "c1" }, { id: "c2" }];
    expect(await data("bare", { a, b, gone: null, stray: "SECRET" })).toEqual({ a: c1, b: c2, gone: null });
    expect(await data("nested", { eu: { a }, us: {} })).toEqual({ eu: { a: c1 }, us: {} });
    expect(await data("lists", { eu: [a, b] })).toEqual({ eu: [c1, c2] });
    expect(await data("rows", [{ id: "w", cards: { a } }])).toEqual([{ cards: { a: c1 } }]);
    expect(await data("whole", { cards: { a }, total: 1 })).toEqual({ cards: { a } });
    expect(await data("named", { main: a, b })).toEqual({ main: { ...c1, note: a.note }, b: c2 });
    expect(await data("trusted", { a })).toEqual({ a: c1 });
  });

  test("takes no field that is declared beside the keys, even if an overlay removes it", async () => {
    const actions = [{ target: "$.paths['/mixed']..properties.owner", remove: true }];
    const files = { "o.json": { overlay: "1.0.0", info: { title: "No owner", version: "1" }, actions } };
    const entries = {
      mixed: on("/mixed", ["*.id", "count"]),
      required: on("/required", ["*.id"]),
      literal: on("/starred", ['"*".note', "*.id"]),
    };
    for (const more of [{}, { files, api: { overlays: ["o.json"] } }]) {
      const { data } = await tools(entries, more);
      expect(await data("mixed", { a, count: 1, owner: { id: "SECRET" } })).toEqual({ a: { id: "c1" }, count: 1 });
      expect(await data("required", { main: a })).toEqual({ main: { id: "c1" } });
      expect(await data("literal", { "*": a, b })).toEqual({ "*": { note: a.note }, b: { id: "c2" } });
    }
  });

  test("has rules, drift and types", async () => {
    const output = { "cards.*.id": { as: "ref" }, "cards.*.kind": { labels: { 1: "debit" } } };
    const { ask, events, project } = await tools({
      t: on("/wallet", { ...output, "cards.*.note": { maxChars: 10 } }),
      mixed: on("/mixed", ["*.id", "count"]),
    });
    const { data, text } = await ask("t", { cards: { a, hidden_key: { ...b, id: 2 } } });
    expect(data.cards.a).toEqual({ ref: "c1", kind: "debit", note: a.note });
    expect(text).toContain('a|c1|debit|"a note abo…(5 more chars)"');
    expect(events.filter(({ type }) => type === "drift")).toMatchObject([{ path: "cards.*.id", received: "number" }]);
    expect(JSON.stringify(events)).not.toContain("hidden_key");
    project.write(
      "use.ts",
      `import { mixed, t } from "./generated/index.js";
      const [result, other] = [await t.call({}), await mixed.call({})];
      const card = result.ok ? result.data.cards?.["any"] : undefined;
      export const ref: string | undefined = card?.ref;
      export const count: number | undefined = other.ok ? other.data.count : undefined;
      // @ts-expect-error
      card?.number;`,
    );
    expect((await project.typecheck("use.ts")).output).toBe("");
  });

  test("an empty map is no results, and an error is no map", async () => {
    const { ask } = await tools({ bare: on("/bare", ["*.id"]), t: on("/wallet", ["cards.*.id"], { empty: "None." }) });
    expect(await ask("bare", {})).toMatchObject({ data: {}, text: "The call succeeded, with no results." });
    expect((await ask("t", { cards: {} })).text).toBe("None.");
    expect((await ask("t", { cards: { a: {} } })).text).toBe("cards (1 row):\nkey\na");
    for (const json of [{ total: 1 }, { cards: { message: "Down" } }])
      expect((await ask("t", json)).text).toContain("none of the fields");
    for (const json of [{ message: "Down" }, { error: { message: "Down" } }])
      expect(outcome(await ask("bare", json))).toBe("bad_response");
  });

  test("a test toolset has an example with a key", async () => {
    const { generated } = await tools({ t: on("/wallet", ["cards.*.id"]) });
    expect((await createTestToolset(generated.tools, { t: specExample() }).call("t", {})).data).toEqual({
      cards: { key1: { id: "text" } },
    });
  });
});

describe("keys", () => {
  test("forge no row, field or notice, and set no prototype", async () => {
    const { ask } = await tools({ bare: on("/bare", ["*.id"]), lists: on("/lists", ["*.id", "*.note"]) });
    const keys = ["__proto__", "x|c7\n[0 of 9 rows shown.]", "Error: no", "{each key}"];
    const body = (value) => `{${keys.map((key) => `${JSON.stringify(key)}:${JSON.stringify(value)}`)}}`;
    const { data, text } = await ask("bare", body(a));
    expect([Object.keys(data), data.id]).toEqual([keys, undefined]);
    const cells = keys.map((key, at) => `${at ? JSON.stringify(key) : key}|c1`);
    expect(text.split("\n")).toEqual(["4 rows:", "key|id", ...cells]);
    const titles = (await ask("lists", body([a]))).text.split("\n").filter((_, at) => at % 3 === 0);
    expect(titles).toEqual(keys.map((key, at) => `${at ? JSON.stringify(key) : key} (1 row):`));
  });

  test("a long map is cut by entries, and says so", async () => {
    const { ask } = await tools({ t: on("/wallet", ["cards.*.id"], { maxChars: 200 }) });
    const many = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`k${at}`, a]));
    const { text, truncated } = await ask("t", { cards: many });
    expect([truncated, text]).toEqual([true, expect.stringMatching(/\n\[\d+ of 500 rows shown in cards\.\]$/)]);
  });

  test("are masked", async () => {
    const login = { ...secured({ key: { type: "http", scheme: "bearer" } }), paths };
    const { data } = await tools(
      { t: on("/bare", ["*.id"]) },
      { spec: login, api: { auth: { key: { value: "dummy-key-1" } } } },
    );
    expect(await data("t", { "dummy-key-1": a })).toEqual({ "[redacted]": { id: "c1" } });
  });
});

describe("where", () => {
  const bound = (path, ...output) =>
    on(path, output, { where: { [output[0].replace(/(id|\*)$/, "tenant")]: { context: "tenant" } } });

  test("a bound one drops the entries that fail, with their keys", async () => {
    const { ask, data } = await tools({
      bare: bound("/bare", "*.id"),
      page: bound("/wallet", "cards.*.id"),
      whole: on("/wallet", ["cards.*"], { where: { "cards.*.tenant": { context: "tenant" } } }),
      nested: bound("/nested", "*.*.id"),
      lists: bound("/lists", "*.id"),
      rows: bound("/rows", "cards.*.id", "id"),
      record: bound("/wallets/{id}", "cards.*.id", "id"),
      mixed: bound("/mixed", "*.id"),
      all: on("/bare", "all", { where: { "*.tenant": { context: "tenant" } } }),
    });
    const [both, kept] = [{ a, theirs, gone: null }, { a: { id: "c1" } }];
    expect(await data("bare", both)).toEqual(kept);
    expect(await ask("bare", { theirs })).toMatchObject({ data: {}, text: "The call succeeded, with no results." });
    expect(await data("page", { cards: both })).toEqual({ cards: kept });
    expect(await data("page", { cards: { theirs } })).toEqual({ cards: {} });
    expect(await data("whole", { cards: both })).toEqual({ cards: { a } });
    expect([await data("all", both), await data("all", {})]).toEqual([{ a }, {}]);
    expect(outcome(await ask("all", { message: "Down" }))).toBe("bad_response");
    expect(await data("nested", { eu: both, us: { theirs } })).toEqual({ eu: kept });
    expect(await data("lists", { eu: [a, theirs], us: [theirs] })).toEqual({ eu: [kept.a] });
    const wallets = [
      { id: "w1", cards: both },
      { id: "w2", cards: { theirs } },
    ];
    expect(await data("rows", wallets)).toEqual([{ id: "w1", cards: kept }]);
    expect(await data("record", wallets[0], { id: "w1" })).toEqual({ id: "w1", cards: kept });
    expect(outcome(await ask("record", wallets[1], { id: "w2" }))).toBe("not_found");
    expect(await data("mixed", { count: 0, owner: { id: "u1" } })).toEqual({});
    expect(outcome(await ask("page", { cards: { a: { id: "c1" } } }))).toBe("ok");
  });

  test("the model's chooses among entries, or among the rows around them", async () => {
    const by = (path, field) => on(path, [field], { where: { [field]: { as: "wanted" } } });
    const { data } = await tools({
      page: by("/wallet", "cards.*.id"),
      lists: by("/lists", "*.id"),
      rows: by("/rows", "cards.*.id"),
    });
    const [wanted, c2] = [{ wanted: "c2" }, { id: "c2" }];
    expect(await data("page", { cards: { a, b } }, wanted)).toEqual({ cards: { b: c2 } });
    expect(await data("page", { cards: { a } }, wanted)).toEqual({ cards: {} });
    expect(await data("lists", { eu: [a, b], us: [a] }, wanted)).toEqual({ eu: [c2] });
    expect(await data("rows", [{ cards: { a } }, { cards: { b } }], wanted)).toEqual([{ cards: { b: c2 } }]);
  });
});

test("from, linksFrom and sameRow read each entry, in the model's names, and no key", async () => {
  const pay = (input, more) => ({ operation: "POST /pay", input, ...more });
  const { ask } = await tools({
    t: on("/wallet", { "cards.*.id": { as: "ref" }, "cards.*.note": null }),
    pay: pay({ card: { from: "t.cards.*.ref" }, note: { from: "t.cards.*.note" } }, { sameRow: ["card", "note"] }),
    main: pay({ card: { from: "t.cards.a.ref" } }),
    tell: pay({ note: { linksFrom: "t.cards.*.note" } }),
  });
  await ask("t", { cards: { a, b: { ...b, note: "https://depot.example/b" } } });
  const tried = [
    ["pay", { card: "c1", note: a.note }, "ok"],
    ["pay", { card: "c2", note: a.note }, "denied"],
    ["pay", { card: "a", note: a.note }, "denied"],
    ["main", { card: "c1", note: "" }, "ok"],
    ["main", { card: "c2", note: "" }, "denied"],
    ["tell", { card: "c7", note: "See https://depot.example/b" }, "ok"],
    ["tell", { card: "c7", note: "See https://depot.example/c" }, "denied"],
  ];
  for (const [name, args, expected] of tried) expect(outcome(await ask(name, {}, args)), name).toBe(expected);
});

test("a template and cache.when read entries", async () => {
  const text = "{{#each data.cards}}{{@key}}={{id}};{{/each}}";
  const cache = { ttl: "1h", when: { "cards.*.id": ["c1"] } };
  const { ask } = await tools({ t: on("/wallet", ["cards.*.id"], { text, cache }) });
  expect((await ask("t", { cards: { "x\ny": a, b } })).text).toBe("x\\ny=c1;b=c2;");
  expect((await ask("t", { cards: { a } })).text).toBe("a=c1;");
  expect((await ask("t", { cards: { b } })).text).toBe("a=c1;");
});

const TENANT = { context: "tenant" };
const paying = (from) => ({ pay: { operation: "POST /pay", input: { card: { from } } } });

test.each([
  ["a path steps through lists without it", on("/rows", ["*.id"])],
  ["Name fields of it: *.id", on("/wallet", ["cards"])],
  ["cards.* has id, number", on("/wallet", ["cards.*.numbr"])],
  ["could also be a key of the map", on("/mixed", { "*.id": null, count: { as: "n" } })],
  ["could also be a key of the map", on("/bare", { "*.*": { as: "card" } })],
  [
    "*.id cannot have rules, since output also names owner.id",
    on("/mixed", { "*.id": { as: "ref" }, "owner.id": null }),
  ],
  ["total would be shown unfiltered", on("/wallet", ["cards.*.id", "total"], { where: { "cards.*.tenant": TENANT } })],
  ["count stands among the entries", on("/mixed", ["*.id", "count"], { where: { "*.tenant": TENANT } })],
  ["count stands among the entries", on("/mixed", "all", { where: { "*.tenant": TENANT } })],
  ["*.id cannot be told from owner.id", on("/mixed", ["*.note"], { where: { "*.id": TENANT } })],
  ["a filter needs a scalar", on("/wallet", ["cards.*"], { where: { "cards.*": TENANT } })],
  ["is not in output", on("/wallet", ["cards.*.id"], { where: { "cards.*.number": null } })],
  ["rows names one list", on("/lists", ["*.id"], { rows: "*" })],
  ["display needs a list of rows", on("/bare", ["*.id"], { display: "table" })],
  ["window needs a list of rows", on("/bare", ["*.id"], { window: true })],
  ["to unwrap", on("/nested", ["id"], { unwrap: "*" })],
  ["a path in arguments cannot", { operation: "POST /pay", maxTotal: { "limits.*": 5 } }],
  ["cards.*.number is not among the outputs", on("/wallet", ["cards.*.id"]), paying("t.cards.*.number")],
  ["is an object", on("/wallet", ["cards.*.id"]), paying("t.cards.*")],
  ["*.id cannot be told from owner.id", on("/mixed", ["*.id", "owner.id"]), paying("t.*.id")],
])("generation says: %s", async (message, t, others) => {
  expect(await refusal({ spec, tools: { t, ...others } })).toContain(message);
});
