import Ajv from "ajv/dist/2020.js";
import fc from "fast-check";
import { toAiSdkTools } from "toolmint/ai-sdk";
import { DialectError, withDialect } from "toolmint/dialects";
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { depot, integer, listOf, object, string } from "../support/depot.js";
import { asModelWrites } from "./obedient-model.js";

const nullableString = { type: ["string", "null"] };
const names = (count, prefix = "f") => Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const fields = (count) => Object.fromEntries(names(count).map((name) => [name, string]));
const patch = (properties, more) => ({ patch: { body: object(properties, more) } });

async function inDialect(dialect, properties, more) {
  const { api, toolset, events } = await depot({ spec: { paths: { "/item": patch(properties, more) } } });
  const caller = withDialect(toolset, { dialect });
  async function sends(args) {
    const result = await caller.call("t", args);
    return result.ok ? JSON.parse(api.last.body) : result.text;
  }
  return { api, caller, events, sends, shown: caller.definitions()[0].inputSchema.properties };
}

describe("openai-strict", () => {
  test("null leaves a field out, and only set_null clears one", async () => {
    const properties = {
      note: nullableString,
      count: integer,
      owner: nullableString,
      bin: object({ row: nullableString }),
    };
    const { sends } = await inDialect("openai-strict", properties, { required: ["owner"] });
    expect(await sends({ note: null, count: null, owner: null, bin: { row: null } })).toEqual({ owner: null, bin: {} });
    expect(await sends({ note: { set_null: true }, count: 1, owner: "x", bin: null })).toEqual({
      note: null,
      count: 1,
      owner: "x",
    });
  });

  test("null clears nothing in arguments or objects that come as text, or beside a slip", async () => {
    const bin = { oneOf: [object({ row: nullableString, size: integer }), object({ shelf: string })] };
    const { sends } = await inDialect("openai-strict", { note: nullableString, bin });
    expect(await sends('{"note":null,"bin":null}')).toEqual({});
    expect(await sends({ bin: '{"row":null,"size":2}' })).toEqual({ bin: { size: 2 } });
    expect(JSON.stringify(await sends({ bin: { row: null, size: "2" } }))).not.toContain("null");
  });

  test("a PUT's nulls are left out at every depth, so the runtime has none to refuse", async () => {
    const body = object({ name: string, count: integer, lines: listOf(object({ sku: string, size: integer })) });
    const { api, toolset } = await depot({ spec: { paths: { "/item": { put: { body } } } } });
    const args = { name: "a", count: null, lines: [{ sku: "b", size: null }] };
    for (const given of [args, JSON.stringify(args)])
      await withDialect(toolset, { dialect: "openai-strict" }).call("t", given);
    expect(api.requests.map(({ body }) => body)).toEqual(Array(2).fill('{"name":"a","lines":[{"sku":"b"}]}'));
  });

  test("a union's branch decides what its null means", async () => {
    const kind = (name, required) =>
      object({ kind: { const: name }, note: nullableString }, { required: ["kind", ...required] });
    const { sends } = await inDialect("openai-strict", { bin: { oneOf: [kind("a", []), kind("b", ["note"])] } });
    expect(await sends({ bin: { kind: "a", note: null } })).toEqual({ bin: { kind: "a" } });
    expect(await sends({ bin: { kind: "b", note: null } })).toEqual({ bin: { kind: "b", note: null } });
  });

  test("an API's own set_null field is only a field", async () => {
    const rule = { ...object({ set_null: { type: "boolean" } }), type: ["object", "null"] };
    const { sends } = await inDialect("openai-strict", { rule });
    expect(await sends({ rule: { set_null: true } })).toEqual({ rule: { set_null: true } });
    expect(await sends({ rule: { set_null_: true } })).toEqual({ rule: null });
  });

  test("long enums move into the description, and are still enforced", async () => {
    const { shown, sends } = await inDialect(
      "openai-strict",
      { code: { enum: names(1001) }, size: { enum: ["s", "l"] } },
      { required: ["code", "size"] },
    );
    expect(shown.code.enum).toBeUndefined();
    expect(shown.code.description).toContain('"f1000"');
    expect(shown.size.enum).toEqual(["s", "l"]);
    expect(await sends({ code: "other", size: "s" })).toMatch(/^Error:.*code/s);
  });

  test("values past the depth limit travel as JSON text", async () => {
    const nest = (levels, leaf, wrap) => (levels === 0 ? leaf : wrap(nest(levels - 1, leaf, wrap)));
    const schema = nest(11, string, (inner) => object({ in: inner }, { required: ["in"] }));
    const { caller, sends } = await inDialect("openai-strict", { in: schema });
    const args = nest(12, "x", (inner) => ({ in: inner }));
    const written = asModelWrites(args, caller.definitions()[0].inputSchema);
    expect(written).toEqual(nest(10, '{"in":{"in":"x"}}', (inner) => ({ in: inner })));
    expect(await sends(written)).toEqual(args);
  });
});

describe.each(["openai-strict", "anthropic-strict", "gemini-openapi"])("%s", (dialect) => {
  test("a rule without a keyword is described, and enforced", async () => {
    const { shown, sends } = await inDialect(dialect, { tags: { ...listOf(string), uniqueItems: true } });
    expect(JSON.stringify(shown.tags)).toContain("(uniqueItems: true)");
    expect(await sends({ tags: ["a", "a"] })).toMatch(/^Error:.*tags/s);
  });

  test("broken JSON text is refused by name, and never sent as a string", async () => {
    const { api, events, sends } = await inDialect(dialect, { lines: listOf(object({ extra: {} })) });
    expect(await sends({ lines: [{ extra: '{"a":' }] })).toMatch(/^Error: lines\[0\]\.extra must be JSON text/);
    expect(api.requests).toEqual([]);
    expect(JSON.stringify(events)).toContain("invalid_input");
  });

  test("a large integer in JSON text is never rounded", async () => {
    const { api, caller } = await inDialect(dialect, { id: { type: "integer", format: "int64" }, extra: {} });
    await caller.call("t", '{"id":9007199254740993}');
    expect(api.last.body).toBe('{"id":9007199254740993}');
    await caller.call("t", { extra: '{"id":9007199254740993}' });
    expect(api.last.body).toContain("9007199254740993");
  });

  test("a long decimal in JSON text is refused, not rounded", async () => {
    const { api, sends } = await inDialect(dialect, { rate: { type: "number" }, extra: {} });
    const text = '{"rate":0.12345678901234567891}';
    for (const args of [text, { extra: text }]) expect(await sends(args)).toContain("cannot be sent exactly");
    expect(api.requests).toEqual([]);
  });

  test("unknown arguments are still refused, null or not", async () => {
    const { api, sends } = await inDialect(dialect, { note: string });
    expect(await sends({ note: "x", admin: true })).toMatch(/^Error:.*admin/s);
    expect(await sends('{"__proto__":{"note":"x"}}')).toMatch(/^Error:/);
    expect(api.requests).toEqual([]);
  });

  test("whatever the tool takes can be said, and arrives unchanged", async () => {
    const text = fc.constantFrom("", "a", "null", "3", '{"a":1}');
    const maybe = (values) => fc.option(values, { freq: 3 });
    const some = (model) => fc.record(model, { requiredKeys: [], noNullPrototype: true });
    const map = fc.dictionary(fc.constantFrom("a", "b"), text, { noNullPrototype: true });
    const open = { type: "object", additionalProperties: string };
    const kinds = {
      note: [nullableString, maybe(text)],
      size: [{ enum: ["s", 2, null] }, fc.constantFrom("s", 2, null)],
      labels: [{ ...open, type: ["object", "null"] }, maybe(map)],
      either: [{ oneOf: [open, string] }, fc.oneof(map, text)],
      any: [{}, fc.oneof(maybe(text), fc.nat(), map)],
      pair: [{ type: "array", prefixItems: [string, integer], items: false }, fc.tuple(text, fc.nat())],
      lines: [
        listOf(object({ sku: nullableString, count: integer })),
        fc.array(some({ sku: maybe(text), count: fc.nat() })),
      ],
    };
    const column = (index) => Object.fromEntries(Object.entries(kinds).map(([name, kind]) => [name, kind[index]]));
    const { caller, sends } = await inDialect(dialect, column(0));
    const { inputSchema } = caller.definitions()[0];
    const obeys = new Ajv({ strict: false }).compile(dialect === "gemini-openapi" ? {} : inputSchema);
    const property = fc.asyncProperty(some(column(1)), async (args) => {
      const written = asModelWrites(args, inputSchema);
      expect(obeys(written)).toBe(true);
      expect(await sends(written)).toEqual(args);
    });
    await fc.assert(property, { seed: 6, numRuns: 150 });
  });
});

test("tools past a request's allowance are named, or stay portable", async () => {
  const paths = { "/a": patch(fields(20)), "/b": patch(fields(5)), "/c": patch(fields(4)) };
  const tools = Object.fromEntries(["a", "b", "c"].map((name) => [name, { operation: `PATCH /${name}` }]));
  const { toolset } = await depot({ spec: { paths }, tools });
  const strictly = () => withDialect(toolset, { dialect: "anthropic-strict" });
  expect(strictly).toThrow(DialectError);
  expect(strictly).toThrow("b: a request allows 24 optional fields; it needs 5, and 4 are left");
  const mixed = withDialect(toolset, { dialect: "anthropic-strict", onMisfit: "portable" });
  expect(mixed.definitions().map(({ strict }) => strict)).toEqual([true, false, true]);
  expect(mixed.definitions()[1].inputSchema).toEqual(toolset.definitions()[1].inputSchema);
  expect(mixed.misfits.map(({ tool }) => tool)).toEqual(["b"]);
});

test("an unknown dialect is refused with the known ones", async () => {
  const { toolset } = await depot({ spec: { paths: { "/item": patch({}) } } });
  expect(() => withDialect(toolset, { dialect: "strict" })).toThrow(/Unknown dialect "strict".*openai-strict/);
});

test("a run in a dialect still takes the user's text, as the AI SDK's adapter gives it", async () => {
  const input = z.object({ to: z.string() });
  const from = [{ arg: ["to"], user: true }];
  const send = defineTool({ name: "send", description: "Sends.", input, from, execute: () => "sent" });
  const run = withDialect(createToolset([send]).startRun(), { dialect: "openai-strict" });
  const messages = [{ role: "user", content: "Write to dock@example.com" }];
  const result = await toAiSdkTools(run, { userText: true }).send.execute(
    { to: "dock@example.com" },
    { toolCallId: "1", messages },
  );
  expect(result.data).toBe("sent");
});
