// The promise, for any response and any arguments.
import fc from "fast-check";
import { expect, test } from "vitest";
import { depot, inPath, inQuery, listOf, object, string } from "../support/depot.js";

const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 20270101, numRuns: 300 });
const FRAGMENTS = [
  "/",
  "\\",
  ".",
  "..",
  "%2e",
  "%",
  "?",
  "#",
  "&",
  "=",
  ";",
  "[",
  "]",
  "|",
  " ",
  "\r\n",
  "\u2028",
  "\ud800",
  '"',
  "a",
  "tenant",
  "export",
  "__proto__",
  "Error: ",
];
const text = fc.oneof(fc.string({ unit: fc.constantFrom(...FRAGMENTS), maxLength: 4 }), fc.string({ unit: "binary" }));
const jsonOf = (key, leaf) =>
  fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, leaf, fc.array(tie("value"), { maxLength: 4 }), tie("object")),
    object: fc.dictionary(key, tie("value"), { maxKeys: 5 }),
  }));
const anyJson = jsonOf(text, fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null))).value;

/** Replaces each string with "kept" if it stands at a named path, and else with "LEAK". */
function labelled(value, named, path = []) {
  if (Array.isArray(value)) return value.map((item) => labelled(item, named, path));
  if (typeof value === "string") return named.includes(path.join(".")) ? "kept" : "LEAK";
  return (
    value &&
    Object.fromEntries(Object.entries(value).map(([key, field]) => [key, labelled(field, named, [...path, key])]))
  );
}

test("nothing outside the projection reaches a result, an event or the cache, and nothing inside it is lost", async () => {
  const output = ["id", "rows.id", "rows.keeper.id"];
  const returns = object({ id: string, rows: listOf(object({ id: string, keeper: object({ id: string }) })) });
  const stored = new Map();
  const cacheStore = {
    get: async (key) => stored.get(key),
    set: async (key, value) => stored.set(key, value),
    delete: async (key) => stored.delete(key),
  };
  const spec = { paths: { "/bins": { get: { parameters: [inQuery("n")], returns } } } };
  const { call, api, events } = await depot(
    { spec, tool: { output, display: "table", cache: { ttl: "1m" } } },
    { cacheStore },
  );
  const count = (value) => JSON.stringify(value ?? null).split("kept").length;
  const bodies = jsonOf(fc.constantFrom("id", "rows", "keeper", "LEAK", "__proto__"), fc.constantFrom("", null));

  await holds(fc.oneof(bodies.object, bodies.value), async (shape) => {
    const json = labelled(shape, output);
    api.reply({ json });
    const result = await call({ n: String(api.requests.length) });
    expect(JSON.stringify(result)).not.toContain("LEAK");
    if (result.ok) expect(count(result.data)).toBe(count(json));
    else expect(result.error.kind).toBe("bad_response");
  });
  const entries = [...stored.values()].join();
  expect(entries).toContain("kept");
  expect(entries + JSON.stringify(events)).not.toContain("LEAK");
});

test("a request stays on its operation with its bound values, and call does not throw", async () => {
  const free = { type: "object" };
  const parameters = [
    ...[
      inPath("tenant"),
      inPath("note"),
      inQuery("tenant"),
      inQuery("q", string, { allowReserved: true }),
      inQuery("extra", free),
    ],
    ...[
      inQuery("tenant", string, { in: "cookie" }),
      inQuery("k", string, { in: "cookie" }),
      inQuery("h", string, { in: "header" }),
    ],
  ];
  const body = object({ tenant: string, memo: {} }, { required: ["tenant"] });
  const paths = {
    "/t/{tenant}/notes/{note}": { post: { parameters, body } },
    "/t/{tenant}/notes/export": { post: { parameters: [inPath("tenant")] } },
  };
  const { call, api } = await depot({ spec: { paths }, api: { bind: { tenant: { value: "t7" } } } });
  const fields = {
    note: text,
    q: text,
    k: text,
    h: fc.oneof(text, fc.constant("late")),
    memo: anyJson,
    extra: fc.dictionary(text, anyJson, { maxKeys: 2 }),
  };

  await holds(
    fc.oneof({ arbitrary: fc.record(fields, { requiredKeys: ["note"] }), weight: 4 }, fc.anything()),
    async (args) => {
      const before = api.requests.length;
      const result = await call(args);
      expect(api.requests.length - before).toBe(result.ok ? 1 : 0);
      if (!result.ok) return void expect(result.error.kind).toBe("invalid_input");
      const url = new URL(api.last.url, api.origin);
      expect(url.pathname.split("/").map(decodeURIComponent)).toEqual(["", "t", "t7", "notes", args.note]);
      expect(args.note).not.toBe("export");
      expect([...url.searchParams].filter(([name]) => /^\[?tenant($|[[\].])/i.test(name))).toEqual([["tenant", "t7"]]);
      expect(api.last.headers.cookie.split(/; */).filter((pair) => pair.startsWith("tenant="))).toEqual(["tenant=t7"]);
      expect(JSON.parse(api.last.body).tenant).toBe("t7");
    },
  );
  expect(api.requests.length).toBeGreaterThan(30);
});

test("success text keeps to its budget, says when it is cut, and never reads as a failure", async () => {
  const tools = { roomy: { maxChars: 1e6 }, small: { maxChars: 100 }, medium: { maxChars: 300 } };
  const { toolset, api } = await depot({ spec: { paths: { "/bins": { get: {} } } }, tools });
  const rows = fc.array(fc.dictionary(fc.constantFrom("a", "b", "c"), anyJson), { maxLength: 8, size: "max" });

  await holds(fc.oneof(anyJson, rows, fc.record({ next: text, rows, others: rows })), async (json) => {
    api.reply({ json });
    const whole = await toolset.call("roomy", {});
    expect(whole.truncated).toBe(false);
    for (const name of ["small", "medium"]) {
      const { text, truncated } = await toolset.call(name, {});
      expect(text).not.toMatch(/^Error:|^$|[\r\u2028]/);
      expect(text.length).toBeLessThanOrEqual(tools[name].maxChars);
      expect(truncated).toBe(whole.text.length > tools[name].maxChars);
      if (truncated) expect(text).toMatch(/shown|more chars|left out/);
    }
  });
});

test("a table has one line for each row, whatever its values hold", async () => {
  const { call, api } = await depot({ spec: { paths: { "/bins": { get: {} } } }, tool: { maxChars: 1e6 } });
  await holds(fc.array(fc.record({ id: text, more: anyJson }), { minLength: 1 }), async (json) => {
    api.reply({ json });
    const lines = (await call({})).text.split(/[\n\r\v\f\x85\u2028\u2029]/).slice(2);
    const firstCells = lines.map((line) =>
      line[0] === '"' ? JSON.parse(/^"(\\.|[^"\\])*"/.exec(line)[0]) : line.split("|")[0],
    );
    expect(firstCells).toEqual(json.map(({ id }) => id));
  });
});
