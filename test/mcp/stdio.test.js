// `toolmint serve`, spoken to in plain JSON-RPC. test/mcp-clients has the official clients.
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { scratchProject } from "../support/project.js";
import { palletDepot } from "./fixture.js";
import { connect } from "./json-rpc.js";

test("lists each tool with its schema, and annotations from its effect", async () => {
  const { project, toolset } = await palletDepot();
  const { tools } = (await (await connect(project)).request("tools/list")).result;
  expect(tools.map(({ annotations, title, ...definition }) => definition)).toEqual(toolset.definitions());
  expect(tools.map(({ title }) => title)).toEqual(["Get pallet", "Label pallet", "Move pallet", "Scrap pallet"]);
  expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]))).toEqual({
    label_pallet: { readOnlyHint: true, destructiveHint: false },
    get_pallet: { readOnlyHint: true, destructiveHint: false },
    move_pallet: { readOnlyHint: false },
    scrap_pallet: { readOnlyHint: false, destructiveHint: true },
  });
});

test("answers with the runtime's text alone, and with data only on request", async () => {
  const { project, toolset, api } = await palletDepot();
  const direct = await toolset.call("get_pallet", { id: 7 }, { context: { site: "south" } });
  const content = [{ type: "text", text: direct.text }];
  expect(await (await connect(project)).call("get_pallet", { id: 7 })).toEqual({ content });
  expect(api.last.line).toBe("GET /pallets/7?site=north");
  expect(await (await connect(project, "--structured-content")).call("get_pallet", { id: 7 })).toEqual({
    content,
    structuredContent: { data: { id: 7, name: "Bolts" } },
  });
});

test("runs hooks, keeps what they log out of the protocol, and ends with its input", async () => {
  const { child, call, stderr } = await connect((await palletDepot()).project);
  expect((await call("label_pallet", { id: 7 })).content[0].text).toBe("Label: Bolts");
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(await stderr).toContain("wording a label");
});

test("a connection is one run, unless a call names another", async () => {
  const { project, api } = await palletDepot();
  const move = ["move_pallet", { id: 7, bay: "B2" }];
  const first = await connect(project);
  expect((await first.call(...move)).content[0].text).toContain("get_pallet");
  await first.call("get_pallet", { id: 7 });
  expect((await first.call(...move)).isError).toBeUndefined();
  expect((await first.call(...move))._meta["toolmint/error"].kind).toBe("denied");
  expect((await (await connect(project)).call(...move)).content[0].text).toContain("get_pallet");
  const named = { "toolmint/run": "second" };
  expect((await first.call(...move, named)).content[0].text).toContain("get_pallet");
  await first.call("get_pallet", { id: 7 }, named);
  for (const _ of [1, 2]) await first.call(...move, named);
  expect(api.requests.map(({ method }) => method)).toEqual(["GET", "PATCH", "GET", "PATCH"]);
});

test("a later start lists what was generated since, and keeps nothing older", async () => {
  const { project } = await palletDepot();
  async function listed() {
    const { request, call } = await connect(project);
    const { tools } = (await request("tools/list")).result;
    await call("get_pallet", { id: 7 });
    return tools;
  }
  const cache = project.at("node_modules/.cache/toolmint");
  const first = await listed();
  const before = fs.readdirSync(cache).length;

  project.write("toolmint.yaml", project.read("toolmint.yaml").replace("default: damaged", "default: lost"));
  await expect(listed()).rejects.toThrow("generate");
  await project.toolmint("generate");
  const second = await listed();
  expect([first, second].map((tools) => tools.at(-1).inputSchema.properties.reason.default)).toEqual([
    "damaged",
    "lost",
  ]);
  expect(fs.readdirSync(cache)).toHaveLength(before);

  fs.rmSync(cache, { recursive: true });
  expect(await listed()).toEqual(second);
});

test("a hook that fails to load stops the server before it offers a tool", async () => {
  const { project } = await palletDepot();
  project.write("hooks.ts", `throw new Error("no label printer");\n${project.read("hooks.ts")}`);
  expect(await project.toolmint("serve")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("no label printer"),
  });
});

test("a line that is not JSON-RPC does not end the connection", async () => {
  const { child, call } = await connect((await palletDepot()).project);
  child.stdin.write('hello\n{"id":"only"}\n');
  expect((await call("get_pallet", { id: 7 })).content[0].text).toContain("Bolts");
});

test("a line of 11 MB gets an error, with its id where that can be told, and the connection goes on", async () => {
  const { project, api } = await palletDepot();
  const { child, call, next } = await connect(project);
  const params = { name: "get_pallet", arguments: { pad: "x".repeat(11 * 2 ** 20), id: 7 } };
  for (const [sent, id] of [
    [{ jsonrpc: "2.0", id: "first", method: "tools/call", params }, "first"],
    [{ method: "tools/call", params, jsonrpc: "2.0", id: 41 }, 41],
    [{ jsonrpc: "2.0", method: "tools/call", params }, null],
  ]) {
    child.stdin.write(`${JSON.stringify(sent)}\n`);
    expect(await next()).toMatchObject({ id, error: { code: -32600, message: expect.stringContaining("at most") } });
  }
  expect(api.requests).toEqual([]);
  expect((await call("get_pallet", { id: 7 })).content[0].text).toContain("Bolts");
});

test("--search lists two tools, and a found tool also answers to its own name", async () => {
  const { request, call } = await connect((await palletDepot()).project, "--search");
  expect((await request("tools/list")).result.tools.map(({ name }) => name)).toEqual(["search_tools", "call_tool"]);
  const through = await call("call_tool", { name: "get_pallet", arguments: { id: 7 } });
  expect(through.content[0].text).toContain("Bolts");
  expect(await call("get_pallet", { id: 7 })).toEqual(through);
  expect((await call("get_pallet", { id: 0 })).isError).toBe(true);
  expect((await request("tools/call", { name: "burn_depot" })).error.code).toBe(-32602);
});

test.each([
  [["--http", "70000"], 2, "0 to 65535"],
  [["--http", "80a"], 2, "0 to 65535"],
  [["--token-env", "DEPOT_MCP_TOKEN"], 2, "only with --http"],
  [["--issuer", "https://login.example"], 2, "needs --http and --public-url"],
  [["--http", "0", "--claim", "team=org"], 2, "only with --issuer"],
  [["--http", "0", "--issuer", "https://login.example", "--token-env", "T"], 2, "cannot be used with"],
  [["--redis-env", "DEPOT_UNSET"], 1, "--redis-env names is not set"],
  [["--audit", "no/such/folder/audit.jsonl"], 1, "Cannot write the audit file"],
  [[], 1, "toolmint.yaml"],
])("serve %j exits %i and says why", async (flags, code, reason) => {
  const outcome = await scratchProject().toolmint("serve", ...flags);
  expect(outcome).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(reason) });
});

test.each([
  ["the end of input", (child) => child.stdin.end()],
  ["SIGTERM", (child) => child.kill("SIGTERM")],
])("after %s, a write in flight is answered and audited", async (_, stop) => {
  const { project, api } = await palletDepot();
  const { child, call } = await connect(project, "--audit", project.at("audit.jsonl"));
  const exited = once(child, "exit");
  await call("get_pallet", { id: 7 });
  api.reply(() => setTimeout(150, { json: { id: 7 } }, void stop(child)));
  expect((await call("move_pallet", { id: 7, bay: "B2" })).isError).toBeUndefined();
  expect(await exited).toEqual([0, null]);
  expect(project.read("audit.jsonl").trim().split("\n").map(JSON.parse)).toMatchObject([
    { tool: "get_pallet", outcome: "ok" },
    { tool: "move_pallet", input: { bay: "B2" }, outcome: "ok" },
  ]);
});

test("the end of input does not wait for the answer to a question", async () => {
  const { project, api } = await palletDepot();
  const { child, request } = await connect(project);
  const question = await request("tools/call", { name: "scrap_pallet", arguments: { id: 7 } });
  expect(question.method).toBe("elicitation/create");
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(api.requests).toEqual([]);
});
