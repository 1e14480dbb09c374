import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { said } from "../project/bins.js";
import { depotSpec, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";
import { shopSpec } from "./shop.js";

const HEAD = "# Ours.\napis:\n  shop:\n    spec: shop.json # pinned\n";
const OLD = "{ operation: listItems, output: all }";
const shop = (text = `${HEAD}    tools:\n`) => scratchProject({ "shop.json": shopSpec(), "toolmint.yaml": text });

async function added(before, ...args) {
  const project = shop(before);
  const { code, output } = await project.toolmint("add", ...args);
  expect(code, output).toBe(0);
  expect(said(await generate({ config: project.config }))).toBe("");
  const text = project.read("toolmint.yaml");
  return { text, tools: parse(text).apis.shop.tools };
}

describe("add", () => {
  test("it writes a small entry, with the other candidates in comments", async () => {
    expect((await added(undefined, "createItem")).text).toBe(`${HEAD}    tools:
      create_item:
        operation: createItem
        description: POST /items
        # Optional inputs: colour, cost, maker
        input: [name]
        # Left out as sensitive: api_key, cost, maker.email
        output: [id, name, colour, maker.name]
`);
  });

  test("a PUT erases nothing, and a search is only suggested to be a read", async () => {
    const { tools, text } = await added(undefined, "put", "/items/{id}", "searchItems", "createItem");
    expect(tools.replace_item.input).toEqual(["path.id", "name", "colour", "cost", "maker"]);
    expect(text.split("\n\n").map((entry) => entry.includes("# effect: read"))).toEqual([false, true, false]);
    expect(tools.search_items.effect).toBeUndefined();
  });

  test.each([
    [
      "comments and later keys",
      `${HEAD}    tools:\n      old: ${OLD} # why\n        # more\n\n    # slow\n    timeout: 5s\n`,
    ],
    [
      "a block of text last",
      `${HEAD}    tools:\n      old:\n        output: all\n        operation: listItems\n        description: |\n          One.\n          # Two.\n\noutDir: out\n`,
    ],
    ["no entry yet", `${HEAD}    tools: # none\n    # slow\n    timeout: 5s\n`],
    ["CRLF and a byte-order mark", `\uFEFF${HEAD}    tools:\n      old: ${OLD}\n`.replaceAll("\n", "\r\n")],
    [
      "wide indentation and no last line end",
      `apis:\n    shop:\n        spec: shop.json\n        tools:\n            old: ${OLD}`,
    ],
  ])("with %s, every line stays as it was", async (_, before) => {
    const { text, tools } = await added(before, "createItem");
    expect(tools.create_item.operation).toBe("createItem");
    expect(text.replace(/(\r?\n)+ +create_item:.*maker\.name\]/s, "").trimEnd()).toBe(before.trimEnd());
    expect(/[^\r]\n/.test(text)).toBe(!before.includes("\r"));
  });

  test.each([
    `${HEAD}    tools: {}\n`,
    `${HEAD}    tools: null # none\n`,
    `${HEAD}    tools: { old: ${OLD}, }\n`,
    "apis: { shop: { spec: shop.json, tools: {} } }",
  ])("%j takes an entry too", async (before) => {
    expect((await added(before, "createItem")).tools.create_item.input).toEqual(["name"]);
  });

  test("a long answer gets a page size within the spec's bounds or a window, and a PUT is told of merge", async () => {
    const [row, note] = [object({ id: integer }), object({ id: integer, body: string })];
    const paged = (size, rows) => ({ get: { parameters: [inQuery("page", integer), size], returns: listOf(rows) } });
    const paths = {
      "/paged": paged(inQuery("limit", integer), row),
      "/notes": paged(inQuery("per_page", { ...integer, minimum: 5, maximum: 10 }), note),
      "/all": { get: { returns: listOf(row) } },
      "/log": { get: { responses: { 200: { description: "ok", content: { "text/plain": { schema: string } } } } } },
      "/one/{id}": {
        parameters: [inPath("id")],
        get: { parameters: [inQuery("size", integer)], returns: row },
        put: { body: note },
      },
    };
    const project = shop();
    project.write("shop.json", depotSpec({ servers: [{ url: "https://127.0.0.1:1" }], paths }));
    await project.toolmint("add", ...Object.keys(paths).map((path) => `GET ${path}`), "PUT /one/{id}");
    const text = project.read("toolmint.yaml");
    expect(Object.values(parse(text).apis.shop.tools).map(({ input, window }) => [input, window])).toEqual([
      [[{ limit: { minimum: 1, maximum: 50, default: 20 } }], undefined],
      [[{ per_page: { minimum: 5, maximum: 10, default: 10 } }], true],
      [undefined, true],
      [undefined, true],
      [["id"], undefined],
      [["path.id", "body.id", "body"], undefined],
    ]);
    expect(text.split("\n\n").map((entry) => entry.includes("# merge: true"))).toEqual([...Array(5).fill(false), true]);
    expect(said(await generate({ config: project.config }))).toBe("");
  });

  test("a second tool for an operation gets another name, or the one given", async () => {
    const { tools, text } = await added(`${HEAD}    tools:\n      list_items: ${OLD}\n`, "listItems");
    expect(text).toContain("# Already allowed as: list_items\n");
    expect(Object.keys(tools)).toEqual(["list_items", "get_items"]);
    expect(Object.keys((await added(undefined, "listItems", "--name", "null")).tools)).toEqual(["null"]);
  });

  test("an operationId that is only a verb gets its subject from the path", async () => {
    const project = shop();
    project.write("shop.json", project.read("shop.json").replace("replaceItem", "update_1"));
    expect((await project.toolmint("add", "update_1")).stdout).toMatch(/^update_items:/);
  });

  test("it does not lift an API's binding by itself", async () => {
    const project = shop(`${HEAD}    bind: { q: { context: q } }\n    tools:\n`);
    expect((await project.toolmint("add", "createItem")).stderr).toMatch(/toolmint.yaml:\d+:\d+: warning.*unbound/s);
    expect((await generate({ config: project.config })).ok).toBe(false);
  });

  test.each([
    [["listItems", "listItem"], 'Did you mean "listItems"?'],
    [["listItems", "--name", "Find Items"], "find_items"],
    [["listItems", "--name", "old"], "already a tool"],
    [["listItems", "--api", "shp"], 'Did you mean "shop"?'],
  ])("%j changes nothing", async (args, message) => {
    const before = `${HEAD}    tools:\n      old: ${OLD}\n`;
    const project = shop(before);
    expect(await project.toolmint("add", ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(project.read("toolmint.yaml")).toBe(before);
  });
});

describe("list", () => {
  const list = (...args) => shop(`${HEAD}    tools:\n      old: ${OLD}\n      half:\n`).toolmint("list", ...args);

  test.each([
    [["POST", "search"], ["searchItems"]],
    [["Stock"], ["listItems"]],
    [["--allowed"], ["listItems"]],
    [["nothing"], []],
  ])("%j finds %j", async (args, ids) => {
    const { operations, total } = JSON.parse((await list(...args, "--format", "json")).stdout);
    expect([operations.map(({ id }) => id), total]).toEqual([ids, 5]);
  });

  test("it marks what is allowed or deprecated, and shows a spec's text as text", async () => {
    const { stdout } = await list();
    expect(stdout).toMatch(/GET +\/items +listItems +\[allowed as old\] List items/);
    expect(stdout).toContain("[deprecated] Remove\\u{1b}[2J an item");
  });

  test("--show gives inputs and output paths", async () => {
    const { stdout } = await list("--show", "GET", "/items");
    expect(stdout).toMatch(/q +query +string +optional.*results\.maker\.email +string +sensitive/s);
    expect((await list("--show", "createItem")).stdout).toMatch(/maker +body +object.*\n +maker\.name +body +string/);
  });

  test("nested inputs are listed to the level that fits, and add names a required object", async () => {
    const wide = object(Object.fromEntries(Array.from({ length: 301 }, (_, at) => [`f${at}`, string])));
    const filter = (more) =>
      object({ runs: object({ tags: object({ all: listOf(string), ...more }) }) }, { required: ["runs"] });
    const returns = object({ tags: listOf(string) });
    const paths = {
      "/runs/paginate": { post: { operationId: "paginateRuns", body: filter(), returns } },
      "/wide": { post: { body: filter({ wide }) } },
    };
    const project = scratchProject({
      "shop.json": depotSpec({ paths }),
      "toolmint.yaml": `${HEAD}    baseUrl: http://127.0.0.1:1\n    tools:\n`,
    });
    const shown = async (path) => (await project.toolmint("list", "--show", "POST", path)).stdout;
    expect(await shown("/runs/paginate")).toMatch(
      /runs\.tags\.all +body +list of string +optional\n\n.*tags +list of string/s,
    );
    expect(await shown("/wide")).toMatch(/runs\.tags\.wide +body +object +optional\n +and deeper ones/);
    const { stdout } = await project.toolmint("add", "paginateRuns");
    expect(stdout).toMatch(/# Exposed too, since the spec requires them: runs\n.*# effect: read/s);
  });
});
