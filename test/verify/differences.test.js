// What `verify` reports, and the overlay that it writes.
import fs from "node:fs";
import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { inQuery, integer, listOf, object, string } from "../support/depot.js";
import { live, ref, told } from "./support.js";

const Bin = object(
  {
    id: integer,
    label: string,
    state: { type: "string", enum: ["full"] },
    keeper: ref("Keeper"),
    tags: listOf(string),
    team: string,
    note: string,
  },
  { required: ["id"] },
);
const schemas = { Bin, Keeper: object({ name: string }) };
const parameters = [inQuery("page", integer), inQuery("per_page", integer), inQuery("cursor")];
const specOf = (returns = listOf(ref("Bin")), more) => ({
  paths: { "/bins": { get: { parameters, returns } }, ...more },
  components: { schemas },
});
const one = (tool, answer, returns) => live({ spec: specOf(returns), tool }, { "/bins": answer });

test("only what a tool relies on is reported, once for all its rows and tools, and with no value", async () => {
  const row = { id: "value-1", label: null, state: "value-2", keeper: "value-3", team: 5, "value 4": 1 };
  const tools = {
    list: { output: ["id", "label", "state", "keeper.name", "note"] },
    last: { operation: "GET /last", output: ["id"] },
  };
  const { verify, project } = await live(
    { spec: specOf(undefined, { "/last": { get: { returns: ref("Bin") } } }), tools },
    { "/bins": [row, row], "/last": row },
  );
  const result = await verify({ overlay: project.at("fix.yaml") });
  expect(result.unseen).toEqual([{ tool: "list", fields: ["note"] }]);
  expect(result.differences.map(({ correctable }) => correctable)).toEqual([true, true, false, true]);
  const { code, stdout } = await project.toolmint("verify");
  expect([code, stdout]).toEqual([
    1,
    `Differences from the spec:
  Bin.id (last, list): It is a string, where the spec has an integer.
  Bin.state (list): It has a value outside the spec's enum.
  Bin.keeper (list): It is a string, where the spec has an object.
  Null, which the spec does not allow: Bin.label

Not checked:
  optional, and in no answer: list.note

2 of 2 reads answered, with 4 differences.
--overlay <file> writes corrections for 3.
`,
  ]);
  expect(JSON.stringify(result) + project.read("fix.yaml")).not.toMatch(/value.\d/);
});

test.each([
  [
    "a field spelt otherwise",
    { output: ["id", "label"] },
    [{ id: 1, binLabel: "a" }],
    "Bin.label: It is missing. It may have become binLabel.",
  ],
  [
    "the one new key",
    { output: ["id", "label"] },
    [{ key: 1, label: "a" }],
    "Bin.id: It is missing, though the spec requires it. It may have become key.",
  ],
  [
    "keys that are data",
    { output: ["id", "label"] },
    [{ "ann@example.com": 1, label: "a" }],
    "Bin.id: It is missing, though the spec requires it.",
  ],
  [
    "every shown field",
    { output: ["id"] },
    [{ ID: 1 }],
    "Bin.id: It is missing, though the spec requires it. It may have become ID.",
  ],
  [
    "a filter's field",
    { output: ["id"], where: { team: { value: "a" } } },
    [{ id: 1, team_id: "a" }],
    "Bin.team: It is missing, so the filter on it passes no row. It may have become team_id.",
  ],
  [
    "a filter's type",
    { output: ["id"], where: { team: { value: "a" } } },
    [{ id: 1, team: { id: "a" } }],
    "Bin.team: It is an object, where the spec has a string.",
  ],
  [
    "a list for a scalar",
    { output: ["label"] },
    [{ label: ["a"] }],
    "Bin.label: It is a list, where the spec has a string.",
  ],
  [
    "an error as a 200",
    { output: ["id"] },
    { error: "value" },
    "GET /bins: It is an object, where the spec has a list.",
  ],
  [
    "a web page",
    { output: ["id"] },
    () => ({ body: "<html>value" }),
    "GET /bins: The API's response is a web page, and not an answer.",
  ],
  ["a redirect", { output: ["id"] }, () => ({ status: 301 }), "GET /bins: The API answers with a redirect (HTTP 301)."],
])("it finds %s", async (_, tool, answer, difference) => {
  expect(told(await (await one(tool, answer)).verify())).toEqual([difference]);
});

test.each([
  ["null for no rows", { output: ["id"] }, () => ({ json: null })],
  [
    "a row that is filtered out",
    { output: ["id", "label"], where: { team: { value: "a" } } },
    [
      { id: 1, label: "x", team: "a" },
      { id: "2", label: null, team: null },
    ],
  ],
  ["an optional field that some rows lack", { output: ["id", "label"] }, [{ id: 1 }, { id: 2, label: "a", labels: 1 }]],
  ["an integer past 2^53", { output: ["id"] }, () => ({ body: '[{"id":9007199254740993}]' })],
])("it passes %s", async (_, tool, answer) => {
  expect(await (await one(tool, answer)).verify()).toMatchObject({ ok: true, answered: ["t"] });
});

test("a record that fails the host's filter only because its field has another name", async () => {
  const { verify } = await one({ output: ["id"], where: { team: { value: "a" } } }, { id: 1, teamId: "a" }, ref("Bin"));
  expect((await verify()).differences).toMatchObject([{ subject: "Bin.team", suggestion: "teamId" }]);
});

test("a key of a map is never suggested", async () => {
  const { verify } = await one({ output: ["anne"] }, { anna: 1 }, { type: "object", additionalProperties: integer });
  expect(JSON.stringify(await verify())).not.toContain("anna");
});

describe("paging", () => {
  const rows = [1, 2, 3, 4, 5].map((id) => ({ id }));
  const byPage = { output: ["id"], paginate: { style: "page", param: "page", max: 1000 } };

  test("a short list is spread over pages, of which three are read", async () => {
    const { verify, sent } = await one(byPage, (query) => {
      const [size, page] = [Number(query.get("per_page") ?? 20), Number(query.get("page") ?? 1)];
      return { json: rows.slice((page - 1) * size, page * size) };
    });
    expect((await verify()).ok).toBe(true);
    expect(sent().filter((line) => line.includes("per_page=1"))).toHaveLength(3);
  });

  test("a parameter that is ignored", async () => {
    expect(told(await (await one(byPage, rows)).verify())).toEqual([
      expect.stringMatching(/^GET \/bins: .*the same rows again/),
    ]);
  });

  test("a page that is pointed to, and refused", async () => {
    const tool = { output: ["id"], paginate: { style: "link", param: "page", max: 50 } };
    const first = { json: rows, headers: { link: '</bins?page=2>; rel="next"' } };
    const { verify } = await one(tool, (query) => (query.has("page") ? { status: 400 } : first));
    expect((await verify()).differences).toMatchObject([{ kind: "paging", tools: ["t"] }]);
  });

  test("a cursor that has another name, which would end every list at its first page", async () => {
    const tool = { output: ["items.id"], paginate: { style: "cursor", param: "cursor", next: "next_cursor", max: 50 } };
    const { verify } = await one(
      tool,
      { items: rows, nextCursor: "value" },
      object({ items: listOf(ref("Bin")), next_cursor: string }),
    );
    expect(told(await verify())).toEqual(["next_cursor of GET /bins: It is missing. It may have become nextCursor."]);
  });
});

describe("the overlay", () => {
  const output = ["id", "label", "state", "keeper.name", "tags", "team"];
  const answer = [
    { label: 5, state: null, keeper: null, tags: [1, null], team: ["a"] },
    { label: null, keeper: { name: true }, tags: null },
  ];

  test.each(["2.0", "3.0.3", "3.1.0"])("corrects a spec of version %s, so that it verifies", async (version) => {
    const responses = { 200: { description: "ok", schema: listOf(ref("Bin")) } };
    const swagger = { swagger: version, paths: { "/bins": { get: { responses } } }, definitions: schemas };
    const spec =
      version === "2.0"
        ? JSON.parse(JSON.stringify(swagger).replaceAll("components/schemas", "definitions"))
        : { ...specOf(), openapi: version };
    const { verify, adopt, project } = await live({ spec, tool: { output } }, { "/bins": answer });
    const before = await verify({ overlay: project.at("fix.json") });
    expect(before.differences.filter(({ correctable }) => !correctable)).toEqual([]);
    expect(before.differences.length).toBeGreaterThan(7);
    expect((await adopt("fix.json", undefined, { accept: true })).diagnostics).toEqual([]);
    expect(told(await verify())).toEqual([]);
  });

  test("corrects a field in each part that declares it", async () => {
    const returns = {
      allOf: [ref("Bin"), object({ id: { ...integer, minimum: 1 }, label: { ...string, maxLength: 9 } })],
    };
    const { verify, adopt, project } = await one({ output: ["id", "label"] }, { id: "a", label: null }, returns);
    expect((await verify({ overlay: project.at("fix.yaml") })).differences).toHaveLength(2);
    await adopt("fix.yaml");
    expect(await verify()).toMatchObject({ ok: true, differences: [] });
  });

  test("says what it widens, exactly as generate then refuses, and keeps a field read-only", async () => {
    const Crate = object({ id: { ...integer, readOnly: true }, label: string });
    const paths = { "/crate": { get: { returns: ref("Crate") }, post: { body: ref("Crate") } } };
    const tools = { get: { output: ["id", "label"] }, add: { operation: "POST /crate", output: "none" } };
    const { verify, adopt, project } = await live(
      { spec: { paths, components: { schemas: { Crate } } }, tools },
      { "/crate": { id: "a", label: 1 } },
    );
    const lock = project.read("toolmint.lock.json");
    const { widenings } = await verify({ overlay: project.at("fix.yaml") });
    expect(widenings).toEqual([{ tool: "add", message: expect.stringContaining("label") }]);
    expect(await adopt("fix.yaml")).toMatchObject({ ok: false, widenings });
    expect(project.read("toolmint.lock.json")).toBe(lock);
  });

  test("changes a shared response only for the operation that differs, and names the edit that an entry needs", async () => {
    const get = { responses: { 200: { $ref: "#/components/responses/Bins" } } };
    const Bins = { description: "ok", content: { "application/json": { schema: listOf(ref("Bin")) } } };
    const spec = {
      paths: { "/a": { get }, "/b": { get }, "/c": { get } },
      components: { schemas, responses: { Bins } },
    };
    const tools = Object.fromEntries(
      ["a", "b", "c"].map((name) => [name, { operation: `GET /${name}`, output: ["id"] }]),
    );
    const { verify, adopt, project } = await live(
      { spec, tools },
      { "/a": [{ id: 1 }], "/b": { id: 1 }, "/c": { id: 9, bins: [{ id: 1, label: "a" }] } },
    );
    const result = await verify({ overlay: project.at("fix.yaml") });
    expect(told(result)[1]).toContain("the entry needs unwrap: bins.");
    expect(result.unfit).toMatchObject([{ tool: "c" }]);
    await adopt("fix.yaml", (api) => Object.assign(api.tools.c, { unwrap: "bins" }), { accept: true });
    expect(await verify()).toMatchObject({ ok: true, answered: ["a", "b", "c"] });
  });

  test("renames a field, so that the entry must follow", async () => {
    const { verify, adopt, project } = await live(
      {
        spec: specOf(),
        tool: { output: ["id"] },
        top: { workflows: { flow: { description: "Lists the bins.", uses: ["t"], run: "./flow.ts#flow" } } },
        files: { "flow.ts": "export const flow = (_, { tools }) => tools.t({});" },
      },
      { "/bins": [{ ID: 1 }] },
    );
    expect((await verify({ overlay: project.at("fix.yaml") })).unfit).toMatchObject([
      { message: "The response has no field id." },
    ]);
    await adopt("fix.yaml", (api) => Object.assign(api.tools.t, { output: ["ID"] }), { accept: true });
    expect((await verify()).ok).toBe(true);
  });

  test("overwrites nothing, is not written without a correction, and is one file for each API", async () => {
    const routes = { "/bins": [{ id: 1 }] };
    const { verify, project, sent } = await live({ spec: specOf(), tool: { output: ["id"] } }, routes);
    fs.symlinkSync("nowhere", project.at("link.yaml"));
    for (const taken of ["toolmint.yaml", "link.yaml"])
      expect((await verify({ overlay: project.at(taken) })).diagnostics[0].message).toContain("overwrites no file");
    expect(sent()).toEqual([]);
    expect(await verify({ overlay: project.at("fix.yaml") })).toMatchObject({ ok: true, overlays: [] });

    const { depot } = parse(project.read("toolmint.yaml")).apis;
    project.write("toolmint.yaml", { apis: { depot, yard: { ...depot, tools: { u: depot.tools.t } } } });
    await generate({ config: project.config });
    routes["/bins"] = [{ id: null }];
    const { overlays } = await verify({ overlay: project.at("fix.yaml") });
    expect(overlays.map(({ file }) => file)).toEqual([project.at("fix.depot.yaml"), project.at("fix.yard.yaml")]);
    expect(project.exists("fix.yaml")).toBe(false);
  });
});

test("a map with no entries is listed as not checked, like a list with no rows", async () => {
  const returns = object({ bins: { type: "object", additionalProperties: ref("Bin") } });
  const emptyFor = async (bins) => (await (await one({ output: ["bins.*.id"] }, { bins }, returns)).verify()).empty;
  expect([await emptyFor({}), await emptyFor({ a: { id: 1 } })]).toEqual([["t"], []]);
});
