// `call --trace`, `--run`, `--user` and `--record`, and `--setup`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { generate } from "toolmint";
import { describe, expect, test } from "vitest";
import { binsProject, cli, said, toolmintWith } from "../project/bins.js";
import { mockApi } from "../support/mock-api.js";

const list = { output: ["id", "label"] };
const drop = (more) => ({ operation: "dropBin", output: "none", approval: false, ...more });

async function shell(setup) {
  const api = await mockApi();
  api.reply({ json: [{ id: 7, label: "bolts", keeper: { pin: "4321" } }] });
  const project = binsProject(setup, api.origin);
  expect(said(await generate({ config: project.config }))).toBe("");
  const toolmint = (...args) => toolmintWith(project, { XDG_STATE_HOME: project.at("state") }, ...args);
  const runs = project.at("state/toolmint/runs");
  const runFiles = () => fs.readdirSync(runs).map((name) => path.join(runs, name));
  const deleted = () => api.requests.filter(({ method }) => method === "DELETE").map(({ url }) => url);
  return { api, project, toolmint, call: (...args) => toolmint("call", ...args), runFiles, deleted };
}

test("--trace goes to standard error, where an answer can forge no line and drive no terminal", async () => {
  const { api, call } = await shell({ api: { headers: { "X-Api-Key": { value: "k3y" } } } });
  api.reply({
    status: 422,
    body: "first\n> DELETE /bins\r\n\x1b[2J\u202e\rlast",
    headers: { "content-type": "text/plain" },
  });
  const { stdout, stderr, code } = await call("t", '{"q":"b"}', "--trace", "--format", "json");
  expect([code, JSON.parse(stdout).error.kind]).toEqual([1, "rejected"]);
  expect(stderr).toMatch(/^\* t \(\d+ ms\)\n> GET http:\S+\/bins\?q=b\n.*^> x-api-key: \[redacted\]\n< HTTP 422\n/ms);
  expect(stderr).toContain("\n<\n< first\n< > DELETE /bins\n< \\u{1b}[2J\\u{202e}\\u{d}last\n");
  expect((await call("t", "--trace", "--dry-run")).code).toBe(2);
});

describe("--run", () => {
  test("carries what was returned and what the user said to later calls of that run alone", async () => {
    const input = { id: { from: ["list.id", "$user"] } };
    const { call, deleted, runFiles, project } = await shell({ tools: { list, drop: drop({ input }) } });
    const dropIn = async (run, id) => (await call("drop", `{"id":${id}}`, "--run", run, "--record", "runs.jsonl")).code;
    await call("list", "--run", "../a", "--user", "Drop bin 41.", "--record", "runs.jsonl");
    expect(await Promise.all([dropIn("../a", 7), dropIn("../a", 41), dropIn("../a", 8), dropIn("b", 7)])).toEqual([
      0, 0, 1, 1,
    ]);
    expect(deleted().sort()).toEqual(["/bins/41", "/bins/7"]);

    const modes = [...runFiles(), path.dirname(runFiles()[0]), project.at("runs.jsonl")].map(
      (file) => fs.statSync(file).mode & 0o77,
    );
    expect(modes).toEqual([0, 0, 0, 0]);
    const [user, listed] = project.read("runs.jsonl").trim().split("\n").map(JSON.parse);
    expect(user).toMatchObject({ type: "user", run: "../a", text: "Drop bin 41." });
    expect(listed).toMatchObject({ type: "call", run: "../a", tool: "list", data: [{ id: 7, label: "bolts" }] });
    expect(
      runFiles()
        .map((file) => fs.readFileSync(file, "utf8"))
        .join(),
    ).not.toMatch(/bolts|4321/);
  });

  test("lets a workflow's guarded step through, which is refused outside the run", async () => {
    const clear = { description: "Drops a bin.", uses: ["drop"], run: "./clear.ts#clear" };
    const { call, deleted } = await shell({
      tools: { list, drop: drop({ requires: ["list"] }) },
      top: { workflows: { clear } },
      files: { "clear.ts": "export const clear = (_, { tools }) => tools.drop({ id: 7 });" },
    });
    await call("list", "--run", "r");
    expect((await call("clear")).stderr).toContain("--run <name>");
    expect((await call("clear", "--run", "r")).code).toBe(0);
    expect(deleted()).toEqual(["/bins/7"]);
  });

  test("keeps a cap exact when calls overlap, gives a declined call's place back, and fails closed", async () => {
    const { call, deleted, runFiles } = await shell({ tools: { drop: drop({ maxCalls: 2, approval: true }) } });
    const once = (...more) => call("drop", '{"id":1}', "--run", "r", ...more);
    expect((await once()).stderr).toContain("--approve");
    const results = await Promise.all([1, 2, 3, 4].map(() => once("--approve")));
    expect(results.map(({ code }) => code).sort()).toEqual([0, 0, 1, 1]);
    expect(deleted()).toHaveLength(2);

    const [file] = runFiles();
    fs.writeFileSync(file, '{"version":1,"charge":[{"na');
    expect(await once("--approve")).toMatchObject({ code: 1, stderr: expect.stringContaining("damaged") });
    expect((await once("--approve")).stderr).toContain(`${file}\n  hint: Name another run`);
    expect(deleted()).toHaveLength(2);
  });
});

describe("--setup", () => {
  const signing = `
    import fs from "node:fs";
    import type { ToolsetOptions } from "toolmint/runtime";
    setInterval(() => {}, 1000);
    export default {
      fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, "x-signed": "yes" } }),
      approve: () => true,
      onFailure: "throw",
      onRecord({ tool }) {
        fs.appendFileSync("heard.txt", tool + " ");
        throw new Error("A listener broke.");
      },
    } satisfies ToolsetOptions;`;

  test("serves call and verify: both listeners hear, and an open timer holds nothing up", async () => {
    const { api, call, toolmint, project } = await shell({
      tools: { list, drop: drop({ approval: true }) },
      files: { "setup.ts": signing },
    });
    api.reply({ status: 404 }, { json: [{ id: 7, label: "bolts" }] });
    const dropped = await call("drop", '{"id":1}', "--setup", "setup.ts", "--record", "runs.jsonl");
    expect(dropped).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Not found"),
      stderr: expect.stringContaining("A listener broke."),
    });
    expect(project.read("runs.jsonl")).toContain('"tool":"drop"');
    expect(await toolmint("verify", "--setup", "setup.ts")).toMatchObject({
      code: 0,
      stdout: "1 of 1 read answered, with no difference.\n",
    });
    expect(project.read("heard.txt")).toBe("drop list ");
    expect(api.requests.map(({ headers }) => headers["x-signed"])).toEqual(["yes", "yes"]);
  });

  test("serves serve, where its approver decides", async () => {
    const { api, project } = await shell({ tool: { ...list, approval: true }, files: { "setup.ts": signing } });
    const server = spawn(process.execPath, [cli, "serve", "--setup", "setup.ts"], { cwd: project.dir });
    const send = (id, method, params) =>
      server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    send(1, "initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    });
    await once(server.stdout, "data");
    send(2, "tools/call", { name: "t", arguments: {} });
    expect(String(await once(server.stdout, "data"))).toContain("bolts");
    server.stdin.end();
    expect(await once(server, "exit")).toEqual([0, null]);
    expect(api.last.headers["x-signed"]).toBe("yes");
  });

  test("says what is wrong with the module, and sends nothing", async () => {
    const cases = [
      ["none.js", undefined, "is not a file"],
      ["a.js", "export const fetch = 1;", "has no default export"],
      ["b.js", "export default () => ({});", "must export an object"],
      ["c.js", 'throw new Error("No certificate.");', "failed to load: No certificate."],
      ["d.ts", "export default {", "does not compile: d.ts:1"],
      ["e.js", "export default { beforCall() {} };", "has no option beforCall"],
      ["f.js", "export default { onEvent: true };", "onEvent, which must be a function"],
      ["g.js", "export default { apis: { depo: {} } };", "apis names depo"],
    ];
    const { api, call } = await shell({ files: Object.fromEntries(cases.slice(1)) });
    for (const [file, , message] of cases)
      expect(await call("t", "--setup", file)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(api.requests).toEqual([]);
  });
});
