// Which reads `verify` calls, and with what.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { live } from "./support.js";

const bin = object({ id: integer, label: string });
const get = (returns, ...parameters) => ({ get: { parameters, returns } });
const each = (paths, more = {}) =>
  Object.fromEntries(
    Object.keys(paths).map((route, at) => [`t${at}`, { operation: `GET ${route}`, ...more[`t${at}`] }]),
  );
const bins = { "/bins": get(listOf(bin)), "/bins/{id}": get(bin, inPath("id", integer)) };
const stock = { "/bins": [{ id: 7, label: "bolts" }], "/bins/7": { id: 7 }, "/bins/9": { id: 9 } };
const line = (tool, input, outcome = "ok") =>
  JSON.stringify({
    recording: 1,
    type: "call",
    time: "2026-01-01T00:00:00Z",
    id: 1,
    order: 1,
    endOrder: 2,
    durationMs: 1,
    tool,
    input,
    outcome,
  });

test("it sends no write, whatever is recorded or approved, and runs no workflow", async () => {
  const paths = {
    "/bins": { ...get(listOf(bin)), post: { returns: bin } },
    "/reset": { ...get(bin), delete: {} },
    "/search": { post: { body: object({ q: string }, { required: ["q"] }), returns: listOf(bin) } },
  };
  const tools = {
    list: { internal: true, cache: { ttl: "1m" } },
    add: { operation: "POST /bins" },
    reset: { operation: "GET /reset", effect: "write" },
    wipe: { operation: "DELETE /reset" },
    search: { operation: "POST /search", effect: "read" },
  };
  const top = { workflows: { flow: { description: "Lists the bins.", uses: ["list"], run: "./flow.ts#flow" } } };
  const files = {
    "flow.ts": "export const flow = (_, { tools }) => tools.list({});",
    "r.jsonl": ["add", "reset", "wipe", "flow"].map((tool) => line(tool, {})).join("\n"),
  };
  const { verify, sent, project } = await live({ spec: { paths }, tools, top, files }, { ...stock, "/search": [] });
  const result = await verify({ files: [project.at("r.jsonl")], setup: { approve: () => true } });
  expect(result).toMatchObject({ ok: true, answered: ["list", "search"], empty: ["search"], untried: [] });
  expect(sent()).toEqual(["GET /bins", "POST /search"]);
});

test("ids come from the lists above them, from one record together, and from fields that are withheld", async () => {
  const repo = object({ id: integer, owner: object({ id: integer, login: string }), name: string });
  const [owner, name] = [inPath("owner"), inPath("repo")];
  const paths = {
    "/repos/{owner}/{repo}/issues/{index}": get(bin, owner, name, inPath("index", integer)),
    "/repos/{owner}/{repo}/issues": get(listOf(bin), owner, name),
    "/notes": get(listOf(bin), inQuery("repo_id", string, { required: true })),
    "/user/repos": get(listOf(repo)),
  };
  const { verify, sent } = await live(
    { spec: { paths }, tools: each(paths, { t3: { output: ["id"] } }) },
    {
      "/user/repos": [{ id: 3, owner: { id: 1, login: "ann" }, name: "depot" }],
      "/repos/ann/depot/issues": [{ id: 900, number: 4 }],
      "/repos/ann/depot/issues/4": { id: 900 },
      "/notes?repo_id=3": [{ id: 1 }],
    },
  );
  expect(await verify()).toMatchObject({ ok: true, untried: [] });
  expect(sent().map((each) => each.slice(4))).toEqual([
    "/user/repos",
    "/notes?repo_id=3",
    "/repos/ann/depot/issues",
    "/repos/ann/depot/issues/900",
    "/repos/ann/depot/issues/4",
  ]);
});

test("recordings come first, then examples; a failed or masked call is no source", async () => {
  const paths = { ...bins, "/tags/{tag}": get(bin, inPath("tag", string, { example: "red" })) };
  const lines = [
    line("t1", { id: 9 }),
    line("t1", { id: 9 }),
    line("t1", { id: 5 }, "denied"),
    line("t2", { tag: "[redacted]" }),
  ];
  const files = { "r.jsonl": `${lines.join("\n")}\n{"recording":1,"ty`, "other.txt": "hello\n" };
  const { verify, sent, project } = await live(
    { spec: { paths }, tools: each(paths), files },
    { ...stock, "/tags/red": { id: 1 } },
  );
  expect((await verify({ files: [project.at("other.txt")] })).diagnostics[0].message).toContain("is not a recording");
  expect(await verify({ files: [project.at("r.jsonl")] })).toMatchObject({
    ok: true,
    diagnostics: [{ severity: "warning" }],
  });
  expect(sent().sort()).toEqual(["GET /bins", "GET /bins/9", "GET /tags/red"]);
});

test("an example that the whitelist refuses costs no request, and a plain value takes its place", async () => {
  const size = inQuery("size", { ...integer, minimum: 5 }, { required: true, example: 900 });
  const spec = { paths: { "/bins": get(listOf(bin), inQuery("q", string, { required: true }), size) } };
  const { verify, sent } = await live({ spec, tool: { input: { q: {}, size: { maximum: 10 } } } }, stock);
  expect((await verify()).ok).toBe(true);
  expect(sent()).toEqual(["GET /bins?q=a&size=5"]);
});

test("guards hold: from takes only its sources, approval is not given, and maxCalls counts", async () => {
  const paths = {
    ...bins,
    "/picks": get(listOf(object({ bin: integer }))),
    "/fetch": get(bin, inQuery("label", string, { required: true, example: "x" })),
    "/salaries": get(bin),
    "/bins/{id}/log": get(bin, inPath("id", integer)),
    "/crates/{id}": get(bin, inPath("id", integer)),
  };
  const tools = each(paths, {
    t1: { input: { id: { from: ["t2.bin"] } }, requires: ["t2"] },
    t3: { input: { label: { from: ["$user"] } } },
    t4: { approval: true },
    t5: { maxCalls: 1 },
  });
  const { verify, sent } = await live({ spec: { paths }, tools }, { ...stock, "/picks": [{ bin: 9 }] });
  expect((await verify()).untried).toEqual([
    { tool: "t3", reason: "no value for label" },
    { tool: "t4", reason: "it needs approval" },
    { tool: "t5", reason: "HTTP 404 to the arguments that were guessed" },
    { tool: "t6", reason: "no value for id" },
  ]);
  expect(sent().sort()).toEqual(["GET /bins", "GET /bins/9", "GET /bins/9/log", "GET /picks"]);
});

test("no value comes from a row that the host filters out, or from another API", async () => {
  const other = await mockApi();
  const tools = each(bins, { t0: { where: { label: { context: "tenant" } }, output: ["id"] } });
  const { verify, sent, project, adopt } = await live(
    { spec: { paths: bins }, tools },
    {
      ...stock,
      "/bins": [
        { id: 7, label: "b" },
        { id: 9, label: "a" },
      ],
    },
  );
  const whitelist = parse(project.read("toolmint.yaml"));
  whitelist.apis.other = { spec: "depot.json", baseUrl: other.origin, tools: { far: whitelist.apis.depot.tools.t1 } };
  project.write("toolmint.yaml", whitelist);
  expect((await verify()).diagnostics).toMatchObject([{ hint: "Run `toolmint generate`." }]);
  project.write("none.yaml", { overlay: "1.0.0", actions: [] });
  await adopt("none.yaml");

  expect(await verify()).toMatchObject({
    ok: false,
    diagnostics: [{ message: expect.stringContaining("context key tenant") }],
  });
  expect(await verify({ context: { tenant: "a" } })).toMatchObject({ ok: true, untried: [{ tool: "far" }] });
  expect([sent(), other.requests]).toEqual([["GET /bins", "GET /bins/9"], []]);
});

test("it stops when its credential is refused or the API is down, and never passes then", async () => {
  const paths = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`/r${at}`, get(bin)]));
  const refusing = Object.fromEntries(Object.keys(paths).map((route) => [route, () => ({ status: 401 })]));
  const { verify, sent, api } = await live({ spec: { paths }, tools: each(paths), api: { retry: 0 } }, refusing);
  const { differences, untried } = await verify();
  expect(differences).toMatchObject([{ kind: "credentials", message: "The API refuses the credentials (HTTP 401)." }]);
  expect(sent().length).toBeLessThan(10);
  expect(differences[0].tools.length + untried.length).toBe(20);

  api.reply({ status: 500 });
  expect(await verify()).toMatchObject({
    ok: false,
    diagnostics: [{ message: "No read was answered, so nothing is verified." }],
  });
  api.reply((_, response) => void response.destroy());
  expect(await verify()).toMatchObject({
    ok: false,
    diagnostics: [{ message: "The API depot could not be reached." }],
  });
});

test("a 403 is a refused credential unless the record was a guess", async () => {
  const paths = { ...bins, "/admin": get(bin) };
  const forbidden = () => ({ status: 403 });
  const { verify } = await live(
    { spec: { paths }, tools: each(paths) },
    { ...stock, "/bins/7": forbidden, "/admin": forbidden },
  );
  expect(await verify()).toMatchObject({
    differences: [{ kind: "credentials", tools: ["t2"] }],
    untried: [{ tool: "t1" }],
  });
});

test("a read that is refused, with nothing guessed, says where to see the reason", async () => {
  const { verify } = await live({ spec: { paths: { "/bins": get(bin) } } }, { "/bins": () => ({ status: 422 }) });
  expect((await verify()).untried).toEqual([{ tool: "t", reason: "HTTP 422 (toolmint call --trace shows why)" }]);
});
