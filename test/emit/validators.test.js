import { expect, test } from "vitest";
import { depot, integer, listOf, object, string } from "../support/depot.js";

const posting = (properties) => ({ paths: { "/things": { post: { body: object(properties) } } } });

test("each keyword compiles, takes what fits and refuses what does not", async () => {
  const cases = {
    word: [{ type: "string", enum: ["a", "bb", "cc"], minLength: 2, pattern: "^[ab]" }, ["bb"], ["a", "cc", "bbb"]],
    step: [{ type: "integer", enum: [1, 2, 4], exclusiveMaximum: 4, multipleOf: 2 }, [2], [1, 4]],
    shape: [{ enum: [[1], { a: 1 }, "x", null] }, [[1], { a: 1 }, "x", null], [[2], { a: 2 }, "y"]],
    big: [{ type: "integer", format: "int64", minimum: 1, multipleOf: 2 }, [2], [0, 3, "9007199254740993"]],
    pair: [
      { type: "array", prefixItems: [string, integer], items: false, minItems: 1 },
      [["a"], ["a", 1]],
      [[], [true], ["a", 1, 1]],
    ],
    open: [{ type: "array", prefixItems: [{}], items: string, minItems: 1 }, [[null], [1, "a"]], [[], [1, 1]]],
    row: [
      { type: "array", prefixItems: [string], items: integer, maxItems: 2 },
      [[], ["a", 1]],
      [
        ["a", "b"],
        ["a", 1, 2],
      ],
    ],
    tags: [{ ...listOf(string), uniqueItems: true }, [["a", "b"]], [["a", "a"]]],
    counts: [
      object({ name: string }, { additionalProperties: integer, required: ["total"], maxProperties: 2 }),
      [{ name: "a", total: 1 }],
      [{}, { total: 1, more: "x" }, { total: 1, a: 1, b: 1 }],
    ],
    groups: [
      { anyOf: [object({ to: string }, { required: ["to"] }), object({ kg: integer }, { required: ["kg"] })] },
      [{ to: "a" }, { kg: 1 }, { to: "a", kg: 1 }],
      [{}, { to: "a", other: 1 }],
    ],
    face: [{ type: "string", maxLength: 1 }, ["😀"], ["ab"]],
  };
  const spec = posting(Object.fromEntries(Object.entries(cases).map(([name, [schema]]) => [name, schema])));
  const { api, call, project } = await depot({ spec });
  for (const [name, [, fitting, unfitting]] of Object.entries(cases)) {
    for (const value of fitting) {
      expect(await call({ [name]: value })).toMatchObject({ ok: true });
      expect(JSON.parse(api.last.body)).toEqual({ [name]: value });
    }
    for (const value of unfitting) {
      expect((await call({ [name]: value })).error?.kind, JSON.stringify({ name, value })).toBe("invalid_input");
    }
  }
  expect(await project.typecheck()).toMatchObject({ code: 0, output: "" });
});

test("a default is sent as if the model had given it", async () => {
  const spec = posting({
    owner: { type: "integer", format: "int64" },
    box: object({ size: integer, note: string }),
  });
  const input = {
    owner: { default: "9007199254740993" },
    "box.size": { default: 3 },
    "box.note": null,
  };
  const { api, call, schema, project } = await depot({ spec, tool: { input } });
  await call({});
  expect(api.last.body).toBe('{"owner":9007199254740993,"box":{"size":3}}');
  expect(schema.required).toBeUndefined();
  expect(await project.typecheck()).toMatchObject({ code: 0, output: "" });
});
