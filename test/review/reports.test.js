import { expect, test } from "vitest";
import { depotFiles, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { changesBetween, reviewed } from "./support.js";

test("every format says what each setting is", async () => {
  const returns = object({ ok: { type: "boolean" }, items: listOf(object({ id: integer })) });
  const spec = {
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    security: [{ bearer: [] }],
    paths: { "/crates": { get: { parameters: [inQuery("q", string)], returns } } },
  };
  const tool = {
    ...{ output: ["items.id"], outputHeaders: ["X-Total"], maxCalls: 3, failWhen: { ok: [false] } },
    ...{ timeout: "7s", retry: 1, maxChars: 900, display: "table", empty: "No crates.", cache: { ttl: "5m" } },
  };
  const project = scratchProject(depotFiles({ spec, tool, api: { headers: { "X-Mode": "live" } } }));
  const said = [
    ...["header X-Total", "at most 3 a run", "fails when ok = false", "timeout 7s", "retry 1", "maxChars 900"],
    ...["shown as a table", "rows in items", "No crates.", "5m", "header.X-Mode", "the host may supply bearer"],
    "http://127.0.0.1:1",
  ];
  for (const format of ["text", "markdown", "json", "html"]) {
    const { stdout } = await project.toolmint("review", "--format", format);
    expect([format, said.filter((phrase) => !stdout.includes(phrase))]).toEqual([format, []]);
  }
});

test("text and Markdown show enums, renames and what a template builds", async () => {
  const parameters = [inQuery("state", { enum: ["open", "shut", "lost"] }), inQuery("q")];
  const spec = { paths: { "/crates": { get: { parameters } } } };
  const input = {
    state: { enum: ["open", "shut"], required: true, as: "status" },
    q: { template: "bay:{{bay}}", args: { bay: { pattern: "[a-z]+" } } },
  };
  const project = scratchProject(depotFiles({ spec, tool: { input } }));
  for (const format of ["text", "markdown"]) {
    const report = (await project.toolmint("review", "--format", format)).stdout.replaceAll("`", "");
    expect(report).toContain('status (required, one of "open", "shut", sent as query.state)');
    expect(report).toMatch(/fills:? +query\.q ← template bay:\{\{bay\}\}/);
  }
  const [added] = await changesBetween({ spec }, { spec, tools: { t: {}, u: { input } } });
  expect(added.message).toMatch(/The host sets nothing\. The model sets .*`query\.q ← template/);
});

test("limits are listed at any depth, and a union's are not taken for the whole value's", async () => {
  const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
  const kind = (name) => object({ kind: { const: name } });
  const schemas = {
    Place: object({ zone: { enum: ["n", "s"] }, near: ref("Place") }),
    Nest: { ...listOf(ref("Nest")), maxItems: 2 },
  };
  const body = object({
    tags: { ...listOf({ ...string, maxLength: 8 }), maxItems: 3 },
    route: object({ from: ref("Place"), to: ref("Place") }),
    size: { anyOf: [{ enum: ["big"] }, integer] },
    load: { oneOf: [kind("box"), kind("sack")] },
    nest: ref("Nest"),
  });
  const { tools } = await reviewed({ spec: { components: { schemas }, paths: { "/crates": { post: { body } } } } });
  expect(Object.fromEntries(tools[0].arguments.map(({ name, limits }) => [name, limits]))).toEqual({
    tags: ["maxItems 3", "each item: maxLength 8"],
    route: [
      'route.from.zone: one of "n", "s"',
      "route.to: limited as route.from is",
      "route.from.near: limited as route.from is",
    ],
    size: ['string (one of "big") or integer'],
    load: ['load.kind: one of "box", "sack"'],
    nest: ["maxItems 2", "each item: maxItems 2"],
  });
});
