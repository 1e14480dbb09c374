// Where releases of zod differ. test/install runs this with the oldest one too.
import { createToolset, defineTool } from "toolmint/runtime";
import { expect, test } from "vitest";
import * as z from "zod";

const toolOf = (input) => defineTool({ name: "t", description: "Echoes.", input, execute: (args) => args });

test.each([
  ["an emoji is one character", z.string().min(2).max(2), ["😀😀", "a😀"], ["😀", "😀😀a"]],
  ["a required value of any type must be there", z.unknown(), [null], [undefined]],
  [
    "a list may stop short of its optional places",
    z.tuple([z.int().optional(), z.int().optional()]),
    [[], [1]],
    [["a"]],
  ],
  ["a map may have the key constructor", z.record(z.string(), z.int()), [{ constructor: 1 }], [{ constructor: null }]],
])("%s", async (_, schema, fitting, unfitting) => {
  const toolset = createToolset([toolOf(z.object({ value: schema }))]);
  for (const value of fitting) expect((await toolset.call("t", { value })).data).toEqual({ value });
  for (const value of unfitting) expect((await toolset.call("t", { value })).error?.kind).toBe("invalid_input");
});

test("the host's own use of a schema is not changed by a call", async () => {
  const input = z.object({ word: z.string().min(2), anything: z.unknown() });
  const verdicts = () => [{ word: "😀", anything: 1 }, { word: "ab" }].map((value) => input.safeParse(value).success);
  const before = verdicts();
  expect(await toolOf(input).call({ word: "ab", anything: 1 })).toMatchObject({ ok: true });
  expect(verdicts()).toEqual(before);
});
