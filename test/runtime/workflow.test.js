import { check, generate } from "toolmint";
import { createToolset } from "toolmint/runtime";
import { createTestToolset, reply } from "toolmint/testing";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { examples } from "../docs/pages.js";
import { depot, depotFiles, depotSpec, inPath, integer, listOf, object, string } from "../support/depot.js";
import { run, scratchProject } from "../support/project.js";

const spec = {
  paths: {
    "/labels": {
      get: { returns: listOf(object({ id: integer, name: string }, { required: ["id", "name"] })) },
      post: { body: object({ name: string, team: string }, { required: ["name"] }) },
    },
    "/labels/{id}": { delete: { parameters: [inPath("id", integer)] } },
  },
};
const tools = {
  list: { output: ["id", "name"], retry: 0 },
  add: { operation: "POST /labels", input: ["name"], output: "none" },
  drop: { operation: "DELETE /labels/{id}", output: "none", internal: true },
};
const LABELS = [{ id: 3, name: "bug" }];

const DROP_LABEL = `import { toolFailure } from "toolmint/runtime";
  import { type DropLabelWorkflow, list } from "./generated/index.js";
  export const dropLabel: DropLabelWorkflow = async ({ name }, { tools }) => {
    const labels = await tools.list();
    if (!labels.ok) return labels;
    const label = labels.data.find((each) => each.name === name);
    return label ? tools.drop({ id: label.id }) : toolFailure(\`\${list.name} has no \${name}.\`);
  };`;

const workflow = (name, uses, more) => ({ description: "Tidies labels.", uses, run: `./flows.ts#${name}`, ...more });
const dropLabel = workflow("dropLabel", ["list", "drop"], { args: { name: null } });
const setupOf = (workflows, code, more) => ({
  spec,
  tools: { ...tools, ...more },
  top: { workflows },
  files: { "flows.ts": code },
});
const sent = ({ requests }) => requests.map(({ method, path }) => `${method} ${path}`);

/** One workflow, `flow`, with this hook, and a way to stub the API under it. */
async function stubbed(hook, entry, more) {
  const flow = workflow("flow", ["list", "add"], entry);
  const { generated } = await depot(setupOf({ flow }, `export const flow = ${hook};`, more));
  return (stubs, options) => createTestToolset([generated.flow], { list: LABELS, add: reply(204), ...stubs }, options);
}

test("a workflow asks once and runs its steps: by itself, alone in a toolset, and in a run", async () => {
  const { api, generated } = await depot(setupOf({ drop_label: dropLabel }, DROP_LABEL));
  const asked = [];
  const approve = ({ tool, input }) => asked.push([tool, input]) > 0;
  const alone = createToolset([generated.dropLabel], { approve });
  const all = createToolset(generated.tools, { approve });
  expect(generated.dropLabel).toMatchObject({ effect: "destructive", approval: "always" });
  expect(alone.definitions().map(({ name }) => name)).toEqual(["drop_label"]);
  expect(all.definitions().map(({ name }) => name)).toEqual(["add", "drop_label", "list"]);

  for (const call of [
    (args) => generated.dropLabel.call(args, { approve }),
    (args) => alone.call("drop_label", args),
    (args) => all.startRun({ allow: ["drop_label"] }).call("drop_label", args),
  ]) {
    asked.length = 0;
    api.reply({ json: LABELS }, { status: 204 });
    expect(await call({ name: "bug" })).toMatchObject({ ok: true });
    expect(asked).toEqual([["drop_label", { name: "bug" }]]);
    expect(api.requests.splice(0).map(({ method }) => method)).toEqual(["GET", "DELETE"]);
    expect((await call({ name: "bug", id: 4 })).error.kind).toBe("invalid_input");
  }
  expect((await alone.call("list", {})).error.kind).toBe("denied");
  expect((await all.call("drop", { id: 3 })).error.kind).toBe("denied");
  expect((await generated.dropLabel.call({ name: "bug" }, { approve: () => false })).error.kind).toBe("denied");
  expect(api.requests).toEqual([]);
  await Promise.all([alone.close(), all.close()]);
});

test("the hook and the generated files import each other in any order", async () => {
  const { project } = await depot(setupOf({ drop_label: dropLabel }, DROP_LABEL));
  const { transform } = await import("esbuild");
  for (const file of ["flows", ...["index", "drop_label", "list", "add", "drop"].map((name) => `generated/${name}`)])
    project.write(`${file}.js`, (await transform(project.read(`${file}.ts`), { loader: "ts" })).code);
  for (const first of ["flows", "generated/drop_label", "generated/index"]) {
    const program = `import "./${first}.js";
      import { tools } from "./generated/index.js";
      import { createTestToolset } from "toolmint/testing";
      const toolset = createTestToolset(tools, { list: [] }, { approve: () => true });
      console.log((await toolset.call("drop_label", { name: "x" })).text);`;
    const { output } = await run(process.execPath, ["--input-type=module", "-e", program], { cwd: project.dir });
    expect(output, first).toBe("Error: list has no x.\n");
  }
});

test("a failure after a write names the writes and is not retryable, however it comes", async () => {
  const hook = `async ({ how }, { tools }) => {
    if (how !== "early") await tools.add({ name: "a" });
    if (how === "throw") throw new Error("HIDDEN");
    return how === "hang" ? new Promise(() => {}) : tools.list();
  }`;
  const toolset = (await stubbed(hook, { args: { how: null }, timeout: "300ms" }))({ list: reply(503) });
  for (const how of ["step", "throw", "hang"]) {
    const { error, text } = await toolset.call("flow", { how });
    expect([error.retryable, /\badd\b/.test(text), text.includes("HIDDEN")], text).toEqual([false, true, false]);
  }
  const { error, text } = await toolset.call("flow", { how: "early" });
  expect([error.kind, error.retryable, /\badd\b/.test(text)]).toEqual(["unavailable", true, false]);
});

test("a step cannot outlive its workflow, and a write that it left running counts", async () => {
  const hook = `({ leave }, { tools, context }) => {
    context.keep(tools);
    if (leave) tools.add({ name: "a" });
    return "done";
  }`;
  const toolset = (await stubbed(hook, { args: { leave: { type: "boolean" } } }))({ add: reply(409) });
  let kept;
  const context = { keep: (steps) => (kept = steps) };
  expect((await toolset.call("flow", { leave: false }, { context })).data).toBe("done");
  expect((await kept.add({ name: "late" })).ok).toBe(false);
  expect(toolset.requests).toEqual([]);
  expect((await toolset.call("flow", { leave: true }, { context })).error.kind).toBe("conflict");
});

test("steps keep their guards, and an approval vouches only for the values that it showed", async () => {
  const hook = "({ name, other }, { tools }) => tools.add({ name: other ? 'unseen' : name })";
  const add = { ...tools.add, input: { name: { from: "$user" } }, unvouched: "ask", maxCalls: 1 };
  const entry = { args: { name: null, other: { type: "boolean", default: false } } };
  let asked = 0;
  const toolset = (await stubbed(hook, entry, { add }))({}, { approve: () => ++asked > 0 });
  expect((await toolset.call("flow", { name: "a" })).text).toContain("only inside a run");
  const turn = toolset.startRun();
  expect((await turn.call("flow", { name: "a", other: true })).error.kind).toBe("denied");
  expect([asked, toolset.requests]).toEqual([1, []]);
  expect((await turn.call("flow", { name: "a" })).ok).toBe(true);
  expect((await turn.call("flow", { name: "a" })).text).toContain("limit of 1");
  expect([asked, sent(toolset)]).toEqual([3, ["POST /labels"]]);
});

test.each(["{ signal }", "{ context }", "{}"])("a tool that the hook imports is refused, given %s", async (options) => {
  const code = `import { drop } from "./generated/drop.js";
    export const flow = (_, { signal, context }) => drop.call({ id: 3 }, { ...${options}, approve: () => true });`;
  const { api, toolset } = await depot(setupOf({ flow: workflow("flow", ["list"], { approval: true }) }, code));
  const result = await toolset.call("flow", {}, { approve: ({ tool }) => tool === "flow" });
  expect([result.text, api.requests]).toEqual([expect.stringContaining("not in its uses"), []]);
});

test("an imported tool that is in `uses` is a step, and is stubbed as one", async () => {
  const code = `import { list } from "./generated/list.js";
    export const flow = () => list.call({});`;
  const { api, generated } = await depot(setupOf({ flow: workflow("flow", ["list"]) }, code));
  const { data } = await createTestToolset([generated.flow], { list: LABELS }).call("flow");
  expect([data, api.requests]).toEqual([LABELS, []]);
});

test("a workflow takes a tool's guards, and says what they demand", async () => {
  const entry = {
    args: {
      name: { from: "list.name" },
      kg: { type: "integer", maximum: 9 },
      note: { linksFrom: "$user", required: false },
    },
    approval: { unless: { kg: { maximum: 2 } }, message: "Add {{input.name}}?" },
    requires: ["list"],
    maxTotal: { kg: 5 },
    maxChars: 100,
  };
  const code = "export const flow = ({ name }) => name.repeat(99);";
  const messages = [];
  const { generated } = await depot(setupOf({ flow: workflow("flow", ["add"], entry) }, code));
  const approve = ({ message }) => messages.push(message) > 0;
  const turn = createTestToolset(generated.tools, { list: LABELS }, { approve }).startRun();
  const outcome = async (args) => (await turn.call("flow", { name: "bug", kg: 1, ...args })).error?.kind ?? "ok";
  expect(await outcome()).toBe("denied");
  await turn.call("list");
  expect((await turn.call("flow", { name: "bug", kg: 1 })).text.length).toBeLessThanOrEqual(100);
  const refused = [{ name: "x" }, { note: "https://a.example" }, { kg: 10 }, { kg: 3 }, { kg: 2 }];
  const outcomes = [];
  for (const args of refused) outcomes.push(await outcome(args));
  expect(outcomes).toEqual(["denied", "denied", "invalid_input", "ok", "denied"]);
  expect(messages).toEqual(["Add bug?"]);
  expect(generated.flow.description).toBe("Tidies labels. Needs an earlier successful call of list.");
  expect(generated.flow.inputSchema).toMatchObject({
    properties: { name: { type: "string", description: "Must come from list (name)." } },
    required: ["name", "kg"],
  });
});

test("workflows nest under one approval, and either can be stubbed", async () => {
  const code = `${DROP_LABEL}
    export const dropAll = async ({ names }, { tools }) => {
      for (const name of names) {
        const result = await tools.drop_label({ name });
        if (!result.ok) return result;
      }
      return { dropped: names.length };
    };`;
  const dropAll = workflow("dropAll", ["drop_label"], { args: { names: { type: "array" } } });
  const { generated } = await depot(setupOf({ drop_all: dropAll, drop_label: dropLabel }, code));
  const asked = [];
  const under = (stubs) =>
    createTestToolset([generated.dropAll], stubs, { approve: ({ tool }) => asked.push(tool) > 0 });

  const real = under({ list: LABELS, drop: reply(204) });
  const { text } = await real.call("drop_all", { names: ["bug", "none"] });
  expect([asked, sent(real)]).toEqual([["drop_all"], ["GET /labels", "DELETE /labels/3", "GET /labels"]]);
  expect(text).toMatch(/has no none/);
  expect(text.match(/\bdrop\b/g)).toHaveLength(1);

  const inner = under({ drop_label: ({ name }) => name });
  expect([(await inner.call("drop_all", { names: ["x"] })).data, inner.requests]).toEqual([{ dropped: 1 }, []]);
  expect((await under({ drop_all: { dropped: 7 } }).call("drop_all", { names: [] })).text).toBe("dropped: 7");
});

test("each fault of a workflow is an error at its line", async () => {
  const flow = (more) => workflow("flow", ["list"], more);
  const workflows = {
    list: flow(),
    typo: flow({ uses: ["lsit"], requires: ["nothing"] }),
    ping: flow({ uses: ["pong"] }),
    pong: flow({ uses: ["list", "ping"] }),
    invalid: flow({ uses: [] }),
    rules: flow({
      args: { a: { env: "A" }, b: { maxItems: 3 }, c: { enum: ["x"], default: "y" }, d: { from: "ping.id" } },
    }),
    quiet: flow({ uses: ["drop", "invalid"], approval: false }),
    absent: flow({ run: "./flows.ts#flwo" }),
  };
  const { config } = scratchProject(depotFiles(setupOf(workflows, "export const flow = () => 1;")));
  const { diagnostics } = await generate({ config });
  const told = diagnostics.map(({ severity, place, message }) => `${severity} | ${place.excerpt.trim()} | ${message}`);
  expect(told.sort()).toEqual(
    [
      /^error \| - lsit \| .*no tool lsit/,
      /^error \| - nothing \| .*no tool nothing/,
      /^error \| - ping \| .*ping → pong → ping/,
      /^error \| default: y \| .*must be one of "x"/,
      /^error \| env: A \| .*env cannot apply/,
      /^error \| from: ping.id \| ping is a workflow/,
      /^error \| list: \| .*already has a tool named "list"/,
      /^error \| maxItems: 3 \| b is of type string/,
      /^error \| run: .*is not exported/,
      /^error \| uses: \[\]/,
      /^warning \| approval: false \| quiet always asks/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("a hook, its callers and its stubs are typed, and check says where one does not fit", async () => {
  const add = { ...tools.add, input: { team: { context: "team" } } };
  const code = `${DROP_LABEL}
    import type { CountWorkflow } from "./generated/index.js";
    export const count: CountWorkflow<{ count: number }> = async ({ step }, { tools, context }) => {
      // @ts-expect-error only what it uses
      tools.drop;
      // @ts-expect-error a step's arguments
      await tools.add({});
      const added = await tools.add({ name: context.team });
      return added.ok ? { count: step + 1 } : added;
    };
    export const misfit = ({ name }: { name: number }) => name;`;
  const count = workflow("count", ["add"], { args: { step: { type: "integer", default: 1 } } });
  const { project } = await depot(setupOf({ drop_label: dropLabel, count }, code, { add }));
  project.write(
    "use.ts",
    `import { createTestToolset } from "toolmint/testing";
    import { count, dropLabel, tools } from "./generated/index.js";
    const result = await count.call({}, { context: { team: "a" } });
    if (result.ok) result.data.count satisfies number;
    // @ts-expect-error a step's context
    await count.call({});
    createTestToolset(tools, { count: ({ step = 0 }) => ({ count: step }), drop_label: "done" });
    createTestToolset([dropLabel], { list: [{ id: 1, name: "bug" }] });
    // @ts-expect-error a step's answer
    createTestToolset([dropLabel], { list: [{ id: "1" }] });
    // @ts-expect-error the workflow's data
    createTestToolset(tools, { count: { count: "1" } });`,
  );
  expect(await project.typecheck("use.ts")).toMatchObject({ code: 0, output: "" });

  project.write("toolmint.yaml", project.read("toolmint.yaml").replace("#dropLabel", "#misfit"));
  await generate({ config: project.config });
  const { diagnostics } = await check({ config: project.config });
  expect(diagnostics.map(({ place, message }) => [place.excerpt.trim(), message])).toEqual([
    ["run: ./flows.ts#misfit", expect.stringContaining("does not fit drop_label")],
  ]);
});

test("the manual's examples generate, type-check and run", async () => {
  const [whitelist, { args }] = examples("yaml", "docs/workflows.md").map(({ code }) => parse(code));
  whitelist.workflows.all_args = { ...whitelist.workflows.drop_label, args, run: "./workflows.ts#any" };
  const [dropLabel] = examples("ts", "docs/workflows.md");
  const code = [dropLabel.code, "export const any = () => 1;"];
  const project = scratchProject({
    "toolmint.yaml": whitelist,
    "tracker.json": depotSpec({ servers: [{ url: "http://127.0.0.1:1" }], paths: spec.paths }),
    "workflows.ts": code.join("\n"),
  });
  await generate({ config: project.config });
  expect((await check({ config: project.config })).diagnostics).toEqual([]);

  const stubs = { list_labels: LABELS, delete_label: reply(204) };
  const toolset = createTestToolset((await project.load()).tools, stubs, { approve: () => true });
  expect((await toolset.call("drop_label", { name: "bug" })).ok).toBe(true);
});
