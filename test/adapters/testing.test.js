import { defineTool } from "toolmint/runtime";
import { connectionLost, createTestToolset, reply, specExample } from "toolmint/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { bearer, outcome, secured, write } from "../support/calls.js";
import { depot, inQuery, integer, listOf, object, string } from "../support/depot.js";

const setup = {
  spec: secured({ bearer }),
  api: { baseUrl: { env: "UNSET_URL" }, auth: { bearer: { env: "UNSET_TOKEN" } } },
  tools: { t: { output: ["id"] }, write },
};

test("stubs run through validation, retries, projection and failure text, with no environment", async () => {
  const { generated } = await depot(setup);
  const answers = [reply(503), [{ id: "b1", state: "HIDDEN" }], reply(404, { message: "No such zone" })];
  const toolset = createTestToolset(generated.tools, { t: () => answers.shift(), write: connectionLost() });
  expect(outcome(await toolset.call("t", { other: 1 }))).toBe("invalid_input");
  expect((await toolset.call("t", { zone: "n" })).data).toEqual([{ id: "b1" }]);
  expect((await toolset.call("t")).text).toContain("No such zone");
  expect(outcome(await toolset.call("write", { count: "2" }))).toBe("outcome_unknown");
  expect(toolset.requests).toMatchObject([{ path: "/bins?zone=n" }, {}, {}, { tool: "write", body: '{"count":2}' }]);
  expect(() => createTestToolset(generated.tools, { wirte: {} })).toThrow(/wirte/);
});

test("the tools that a hand-written one calls are stubbed too, whatever it passes them", async () => {
  const { generated } = await depot(setup);
  const over = (name, execute, uses) => defineTool({ name, description: "Lists.", input: z.object({}), execute, uses });
  const inner = over("inner", () => generated.write.call({}).then(() => generated.t.call({})));
  const mine = over("mine", () => inner.call({}), [generated.t]);
  const toolset = createTestToolset([mine, generated.write], { t: [{ id: "b1" }], write: reply(204) });
  expect((await toolset.call("mine")).data).toEqual([{ id: "b1" }]);
  expect(toolset.requests.map(({ tool }) => tool)).toEqual(["write", "t"]);
});

test("a call that has no stub fails, and says so", async () => {
  const { generated } = await depot(setup);
  const toolset = createTestToolset(generated.tools);
  for (const name of ["t", "write"]) {
    const { error } = await toolset.call(name, {});
    expect(error).toMatchObject({ kind: "misconfigured", message: expect.stringContaining(`no stub for ${name}`) });
  }
  expect(toolset.requests.map(({ tool }) => tool)).toEqual(["t", "write"]);
});

test.each([
  { style: "page", param: "at" },
  { style: "offset", param: "at", more: "more" },
  { style: "cursor", param: "after", next: "next" },
  { style: "cursor", param: "after", next: "last.id" },
  { style: "link", param: "after" },
])("plain data is the whole list under %j, up to max", async (paging) => {
  const returns = object({ rows: listOf(object({ id: string })), next: string, more: { type: "boolean" } });
  const spec = { paths: { "/bins": { get: { parameters: [inQuery("at", integer), inQuery("after")], returns } } } };
  const { generated } = await depot({ spec, tool: { output: ["rows.id"], paginate: { ...paging, max: 3 } } });
  const rows = ["a", "b", "c", "d"].map((id) => ({ id }));
  const whole = createTestToolset(generated.tools, { t: { rows: rows.slice(0, 3), next: "c2", more: true } });
  expect(await whole.call("t")).toMatchObject({ truncated: false, data: { rows: rows.slice(0, 3) } });
  expect(whole.requests).toHaveLength(1);
  expect(await createTestToolset(generated.tools, { t: specExample() }).call("t")).toMatchObject({ truncated: false });
  const long = await createTestToolset(generated.tools, { t: { rows } }).call("t");
  expect(long).toMatchObject({ truncated: true, data: { rows: rows.slice(0, 3) } });
});

test("a stub can be the spec's example", async () => {
  const content = {
    "application/json": { schema: object({ id: string, pin: string }), example: { id: "b1", pin: "7" } },
  };
  const spec = { paths: { "/bin": { get: { responses: { 200: { description: "ok", content } } } } } };
  const { api, generated } = await depot({ spec, tool: { output: ["id"] } });
  expect((await createTestToolset(generated.tools, { t: specExample() }).call("t")).data).toEqual({ id: "b1" });
  expect(api.requests).toEqual([]);
});

test("a stub is what the API answers, before any shaping, and so is the example", async () => {
  const schema = object({ data: object({ state: { type: "integer", enum: [1] }, cents: { type: "integer" } }) });
  const content = { "application/json": { schema, example: { data: { state: 1, cents: 5 } } } };
  const spec = { paths: { "/bin": { get: { responses: { 200: { description: "ok", content } } } } } };
  const output = { state: { labels: { 1: "open" } }, cents: { as: "total", convert: { decimals: 2 } } };
  const { generated, project } = await depot({ spec, tool: { unwrap: "data", output } });
  const dataOf = async (stubs) => (await createTestToolset(generated.tools, stubs).call("t")).data;
  expect(await dataOf({ t: { data: { state: 1, cents: 250 } } })).toEqual({ state: "open", total: 2.5 });
  expect(await dataOf({ t: specExample() })).toEqual({ state: "open", total: 0.05 });
  project.write(
    "use.ts",
    `import { createTestToolset } from "toolmint/testing";
    import { tools } from "./generated/index.js";
    createTestToolset(tools, { t: { data: { state: 1, cents: 250 } } });
    // @ts-expect-error what the model sees
    createTestToolset(tools, { t: { state: "open", total: 2.5 } });`,
  );
  expect(await project.typecheck("use.ts")).toMatchObject({ code: 0, output: "" });
});

test("stubs and hand-written tools are typed", async () => {
  const { project } = await depot(setup);
  project.write(
    "use.ts",
    `import { defineTool, toolFailure } from "toolmint/runtime";
    import { createTestToolset, reply, specExample } from "toolmint/testing";
    import { z } from "zod";
    import { t, tools } from "./generated/index.js";
    createTestToolset(tools, { t: ({ zone }) => (zone ? [{ id: zone }] : reply(404)), write: (input) => ({ n: input.count }) });
    createTestToolset(tools, { t: specExample(), write: () => specExample() });
    // @ts-expect-error id is a string
    createTestToolset(tools, { t: [{ id: 7 }] });
    // @ts-expect-error there is no such tool
    createTestToolset(tools, { other: [] });
    const mine = defineTool({
      name: "mine",
      description: "Lists.",
      input: z.object({ zone: z.string() }),
      execute: async ({ zone }, options) => (zone ? t.call({ zone }, options) : toolFailure("No zone.")),
    });
    const result = await createTestToolset([...tools, mine]).call("mine", {});
    if (result.ok) result.data[0]?.id satisfies string | undefined;
    // @ts-expect-error zone is required
    await mine.call({});`,
  );
  expect((await project.typecheck("use.ts")).output).toBe("");
});
