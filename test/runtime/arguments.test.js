import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { depot, inPath, integer, listOf, object, string } from "../support/depot.js";

const int64 = { type: "integer", format: "int64" };
const posting = (properties, more, tool) =>
  depot({ spec: { paths: { "/crates": { post: { body: object(properties, more) } } } }, tool });

async function expectSent({ call, api }, args, sent) {
  expect((await call(args)).text).not.toMatch(/^Error/);
  expect(JSON.parse(api.last.body)).toEqual(sent);
}

async function expectRefused({ call, api }, args, ...words) {
  const before = api.requests.length;
  const result = await call(args);
  expect(result.error?.kind, result.text).toBe("invalid_input");
  for (const word of words) expect(result.text).toContain(word);
  expect(api.requests).toHaveLength(before);
}

test("an enum's value is repaired in its case, and only where one member fits", async () => {
  const setup = await posting({ state: { type: "string", enum: ["open", "mb", "MB", "\u03bc"] } });
  await expectSent(setup, { state: "OPEN" }, { state: "open" });
  await expectSent(setup, { state: "MB" }, { state: "MB" });
  await expectRefused(setup, { state: "Mb" }, "state");
  await expectRefused(setup, { state: "\u00b5" }, "state");
});

describe("repair", () => {
  const fields = {
    size: object({ w: integer }),
    tags: listOf(integer),
    count: integer,
    fragile: { type: "boolean" },
    memo: string,
    holder: { type: ["string", "null"] },
    either: { type: ["string", "integer"] },
    serial: int64,
  };

  test("mends slips that have one reading, and leaves the rest of the call alone", async () => {
    const tool = await posting(fields);
    await expectSent(tool, '{"count":"4"}', { count: 4 });
    await expectSent(tool, "", {});
    await expectSent(tool, { size: '{"w":"2"}', tags: '["1",2]' }, { size: { w: 2 }, tags: [1, 2] });
    await expectSent(
      tool,
      { fragile: "false", memo: "[1]", either: "3" },
      { fragile: false, memo: "[1]", either: "3" },
    );
    await expectSent(tool, { memo: null, serial: null, holder: null }, { holder: null });
  });

  test("guesses nothing else", async () => {
    const tool = await posting(fields);
    for (const count of ["", " 3", "0x10", "3.5", "007", true, [3], "9007199254740993"])
      await expectRefused(tool, { count }, "count");
    for (const args of [
      { fragile: "yes" },
      { fragile: 0 },
      { memo: 3 },
      { tags: 1 },
      { tags: [null] },
      '{"count":',
      "[]",
      7,
    ]) {
      await expectRefused(tool, args);
    }
  });

  test("follows the branch of a union that its tag picks", async () => {
    const branch = (kind, value) => object({ kind: { const: kind }, value }, { required: ["kind"] });
    const tool = await posting({ mark: { oneOf: [branch("word", string), branch("count", integer)] }, n: integer });
    await expectSent(tool, { mark: { kind: "count", value: "3" } }, { mark: { kind: "count", value: 3 } });
    await expectSent(
      tool,
      { mark: { kind: "word", value: "3" }, n: "1" },
      { mark: { kind: "word", value: "3" }, n: 1 },
    );
    await expectRefused(tool, { mark: { kind: "count", value: "many" } }, "mark.value: expected integer");
  });

  test("never changes the caller's object", async () => {
    const args = { size: { w: "2" }, memo: null };
    await expectSent(await posting(fields), args, { size: { w: 2 } });
    expect(args).toEqual({ size: { w: "2" }, memo: null });
  });

  test("serves hand-written schemas, through lazy ones and transforms", async () => {
    const crate = z.object({ kg: z.number(), inner: z.lazy(() => crate).optional() });
    const input = z.object({ crate, due: z.string().transform((text) => new Date(text)) });
    const execute = ({ crate, due }) => ({ kg: crate.inner.kg, year: due.getUTCFullYear() });
    const toolset = createToolset([defineTool({ name: "weigh", description: "Weighs.", input, execute })]);
    const result = await toolset.call("weigh", {
      crate: { kg: 1, inner: '{"kg":"2","inner":null}' },
      due: "2031-03-04",
    });
    expect(result.data).toEqual({ kg: 2, year: 2031 });
  });
});

test("a refusal names each bad argument and what would be accepted", async () => {
  const fields = {
    name: string,
    grade: { enum: ["a", "b"] },
    kg: { type: "number", maximum: 20 },
    lines: listOf(object({ n: integer })),
  };
  const tool = await posting(fields, { required: ["name"] });
  await expectRefused(
    tool,
    { grade: "c", kg: 21, lines: [{ n: 1 }, { n: "x" }], "is\nAdmin": true },
    "name: required, expected string",
    'grade: expected one of "a", "b"',
    "<=20",
    "lines[1].n: expected integer",
    '"is\\nAdmin" is unknown; accepted: name, grade, kg, lines',
  );
});

test("keys that objects inherit are plain keys", async () => {
  const declared = JSON.parse(
    '{"__proto__":{"type":"integer"},"constructor":{"type":"string"},"toString":{"type":"string"}}',
  );
  const tool = await posting({ known: object(declared), free: { type: "object" }, closed: object({ a: string }) });
  await expectSent(tool, { known: {} }, { known: {} });
  const text = '{"known":{"constructor":"c","__proto__":1},"free":{"__proto__":{"admin":true}}}';
  await tool.call(text);
  expect(tool.api.last.body).toBe(text);
  expect({}.admin).toBeUndefined();
  await expectRefused(tool, '{"known":{"__proto__":"x"}}', "known.__proto__: expected integer");
  await expectRefused(tool, '{"closed":{"__proto__":{}}}', "__proto__ is unknown");
});

test("large integers keep every digit", async () => {
  const operation = {
    parameters: [inPath("id", int64)],
    body: object({ parent: { ...int64, minimum: 1 }, free: { type: "object" } }),
  };
  const seen = [];
  const tool = await depot(
    { spec: { paths: { "/scans/{id}": { post: operation } } } },
    { beforeCall: ({ input }) => void seen.push(input) },
  );
  await tool.call({ id: "9007199254740993", parent: "12" });
  expect([tool.api.last.url, tool.api.last.body]).toEqual(["/scans/9007199254740993", '{"parent":12}']);
  expect(seen).toEqual([{ id: "9007199254740993", parent: 12 }]);
  await tool.call('{"id":1,"parent":9007199254740995,"free":{"n":-9007199254740997}}');
  expect(tool.api.last.body).toBe('{"parent":9007199254740995,"free":{"n":-9007199254740997}}');
  await expectRefused(tool, { id: 2 ** 53 + 2 }, "string of digits");
  await expectRefused(tool, { id: 1, parent: "-9007199254740993" }, "at least 1");
  await expectRefused(tool, { id: "99999999999999999999" }, "at most");
});

test.each([
  [{ type: "number", multipleOf: 0.01 }, [19.99, 0.07, 1e21], [0.015, 1e-7]],
  [
    { type: "array", uniqueItems: true },
    [[1, "1", [1]]],
    [
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
    ],
  ],
  [{ type: "object", minProperties: 1, maxProperties: 2 }, [{ a: 1 }], [{}, { a: 1, b: 2, c: 3 }]],
  [{ enum: [{ a: 1, b: [2] }, "x"] }, [{ b: [2], a: 1 }, "x"], [{ a: 1 }, "y"]],
  [
    { type: "string", format: "date-time" },
    ["2031-03-04T09:00:00+05:30", "2031-03-04 09:00"],
    ["tomorrow", "2031-13-04T09:00:00Z"],
  ],
  [{ type: "string", format: "uuid" }, ["11111111-2222-F333-0444-555555555555"], ["11111111"]],
  [{ type: "string", format: "email" }, ["dépôt@intranet"], ["depot"]],
])("%j", async (schema, good, bad) => {
  const tool = await posting({ v: schema });
  for (const v of good) await expectSent(tool, { v }, { v });
  for (const v of bad) await expectRefused(tool, { v }, "v: ");
});

describe("limits", () => {
  test("arguments that are too deep, large or many, or no JSON, are refused", async () => {
    const tool = await posting({ free: {} });
    const cycle = {};
    cycle.self = cycle;
    await expectRefused(tool, `{"free":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, "64 levels");
    await expectRefused(tool, { free: cycle }, "64 levels");
    await expectRefused(tool, { free: "x".repeat(2 ** 24 + 1) }, "characters");
    await expectRefused(tool, { free: Array(100_001).fill(0) }, "100000 values");
    for (const free of [Number.NaN, () => 1, new Map()]) await expectRefused(tool, { free }, "JSON");
  });

  test("a pattern that backtracks cannot stall the process, and the tool works afterwards", async () => {
    const tool = await posting({ code: { type: "string", pattern: "^(a+)+$" } });
    await expectRefused(tool, { code: `${"a".repeat(60)}!` }, "too long to check");
    await expectSent(tool, { code: "aaa" }, { code: "aaa" });
  });
});

test("approval.unless is met only by a present value of the right type, within its bounds", async () => {
  const unless = { amount: { maximum: 2000 }, codes: { maxItems: 2, pattern: "^ok" } };
  const { call } = await posting(
    { amount: { anyOf: [int64, { type: "boolean" }] }, codes: listOf(string) },
    {},
    { approval: { unless } },
  );
  const outcome = async (amount, codes = ["ok1"]) => (await call({ amount, codes })).error?.kind ?? "sent";
  expect(await outcome(2000)).toBe("sent");
  for (const amount of [2001, "9007199254740993", true, undefined]) expect(await outcome(amount)).toBe("denied");
  for (const codes of [
    ["ok", "no"],
    ["ok", "ok", "ok"],
  ])
    expect(await outcome(1, codes)).toBe("denied");
});

test("very many faults are counted, and the first are named", async () => {
  const input = z.object({ counts: z.array(z.int()) });
  const tool = defineTool({ name: "t", description: "Counts.", input, execute: () => "ran" });
  const { text } = await tool.call({ counts: Array(99_000).fill("many") });
  expect(text).toContain("- counts[19]: expected integer\n- and 98980 more");
});
