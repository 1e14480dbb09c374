import { review } from "toolmint";
import { expect, test } from "vitest";
import { depotFiles, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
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

test("every format says how a tool is shaped and guarded, and what a workflow can reach", async () => {
  const crate = object({ id: integer, label: string, tenant: string, kg: integer });
  const one = {
    parameters: [inPath("id", integer)],
    get: { returns: crate },
    put: { body: object({ label: string, kg: integer }) },
  };
  const flows = { clientCredentials: { tokenUrl: "http://127.0.0.1:1/t", scopes: { read: "", admin: "" } } };
  const spec = {
    components: { securitySchemes: { oauth: { type: "oauth2", flows } } },
    security: [{ oauth: ["read"] }],
    paths: {
      "/crates": {
        get: {
          parameters: [inQuery("scope", { ...string, default: "mine" })],
          returns: object({ code: integer, data: listOf(crate) }),
        },
      },
      "/crates/{id}": one,
    },
  };
  const tools = {
    list: {
      ...{ input: null, unwrap: "data", okWhen: { code: [0] }, window: true, rateLimit: "5/s" },
      output: { id: null, label: { as: "name", maxChars: 30 }, kg: { convert: { decimals: 3 } } },
      where: { tenant: { context: "org" }, label: { as: "has", match: "contains" } },
    },
    weigh: {
      ...{
        operation: "PUT /crates/{id}",
        output: "none",
        merge: true,
        internal: true,
        maxTotal: { kg: 50 },
        unvouched: "ask",
      },
      input: { id: { from: ["list.id", "$user"] }, kg: { required: true }, label: { linksFrom: "$user" } },
    },
  };
  const oauth = {
    clientId: { env: "ID", default: "depot" },
    clientSecret: { env: "S" },
    scopes: ["read", "admin"],
    audience: "yard",
  };
  const workflows = {
    reweigh: { description: "Weighs every crate again.", uses: ["list", "weigh"], run: "./hooks.ts#run" },
  };
  const files = { "hooks.ts": "export const run = () => null;\n" };
  const project = scratchProject(
    depotFiles({ spec, tools, api: { auth: { oauth }, concurrency: 4 }, top: { workflows }, files }),
  );
  const said = [
    ...["reads the answer inside data", "succeeds only when code = 0", "rateLimit 5/s", "concurrency 4", "with skip"],
    ...[
      "shows label as name, up to 30 characters",
      "shows kg by 3 decimals",
      "keeps only rows where tenant equals context org",
    ],
    ...[
      "can keep rows where label contains argument has",
      "first reads GET /crates/{id}",
      "internal: the model cannot call it",
    ],
    ...[
      "kg adds up to at most 50 a run",
      "id must come from list.id or $user",
      "each link in label must come from $user",
    ],
    ...[
      "asks about a value that nothing vouches for",
      "leaves query.scope at the API's default",
      "audience",
      "env ID (else",
    ],
    ...["can call only list, weigh", "runs ./hooks.ts#run"],
  ];
  const formats = ["text", "markdown", "json", "html"];
  const reports = await Promise.all(
    formats.map(async (format) => (await project.toolmint("review", "--format", format)).stdout),
  );
  expect(reports.map((report) => said.filter((phrase) => !report.includes(phrase)))).toEqual([[], [], [], []]);

  const [text, markdown, json] = reports.map((report) => report.replaceAll("`", ""));
  for (const report of [text, markdown]) {
    expect(report).toMatch(/step:? +weigh: PUT \/crates\/\{id\}, write, sets id, .*sees nothing/);
    expect(report).toContain("the tools need read. The whitelist asks for admin, read. No tool needs admin.");
    expect(report).toContain("2 tools and 1 internal on 3 of 3 operations");
  }
  const { tools: all, tokens } = JSON.parse(json);
  expect(tokens).toBe(all[0].tokens + all[2].tokens);
});

test("every format says which descriptions were cut", async () => {
  const description = "The depot keeps a record of each crate. ".repeat(30);
  const body = object({ lines: listOf(object({ note: { ...string, description }, bay: string })) });
  const paths = { "/crates": { post: { description, body } }, "/bays": { get: { description: "Lists the bays." } } };
  const tools = {
    t: { operation: "POST /crates", description: null },
    u: { operation: "GET /bays", description: null },
  };
  const project = scratchProject(depotFiles({ spec: { paths }, tools }));
  const result = await review({ config: project.config, html: true });
  expect(result.tools.map(({ cut }) => cut)).toEqual([["description", "input.lines.note"], undefined]);
  const formats = ["text", "markdown", "sarif", "github"];
  const reports = await Promise.all(formats.map((format) => project.toolmint("review", "--format", format)));
  for (const report of [result.html, ...reports.map(({ stdout }) => stdout)]) {
    expect(report).toContain("Tools with a description that was cut: `t`.");
  }
  expect(reports[0].stdout).toMatch(/cut +description, input\.lines\.note/);
});

test("a review names the places of a next link only where the tool follows one", async () => {
  const returns = object({ results: listOf(object({ id: integer })), next: string });
  const spec = { paths: { "/crates": { get: { parameters: [inQuery("page", integer)], returns } } } };
  const handlingOf = async (paginate) =>
    (await reviewed({ spec, tool: { input: null, output: ["results.id"], paginate } })).tools[0].handling;
  expect(await handlingOf({ style: "page", param: "page", max: 9 })).toEqual(["rows in results"]);
  expect((await handlingOf({ style: "link", param: "page", max: 9 })).join()).toContain("the next link may be in next");
});
