import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { generate, loadTools } from "toolmint";
import { describe, expect, test } from "vitest";
import { binsProject, cli, said, spec, toolmintWith } from "../project/bins.js";
import { inPath, integer, listOf, object, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";

async function callable(setup = {}) {
  const api = await mockApi();
  api.reply({ json: [{ id: 1, label: "bolts", keeper: { pin: "4321" } }] });
  const project = binsProject(typeof setup === "function" ? setup(api.origin) : setup, api.origin);
  expect(said(await generate({ config: project.config }))).toBe("");
  return { api, project, call: (...args) => toolmintWith(project, { KEY: "k3y" }, "call", ...args) };
}

const secured = (scheme) => ({ ...spec, security: [{ s: [] }], components: { securitySchemes: { s: scheme } } });

test("it prints the model's text, or the whole result, and needs no spec", async () => {
  const { api, project, call } = await callable();
  fs.rmSync(project.at("depot.json"));
  expect(await call("t", '{"q":"b"}')).toMatchObject({ code: 0, stdout: expect.stringContaining("bolts"), stderr: "" });
  expect(api.last.line).toBe("GET /bins?q=b");
  expect(JSON.parse((await call("t", "--format", "json")).stdout)).toMatchObject({
    ok: true,
    data: [{ id: 1, label: "bolts" }],
  });
});

test("drift that every page has is told once", async () => {
  const page = { name: "page", in: "query", schema: integer };
  const { api, call } = await callable({
    spec: { paths: { "/bins": { get: { parameters: [page], returns: listOf(object({ id: integer })) } } } },
    tool: { operation: "GET /bins", output: ["id"], paginate: { style: "page", param: "page", max: 2 } },
  });
  api.reply({ json: [{ id: "a" }] }, { json: [{ id: "b" }] });
  expect((await call("t")).stderr).toBe("drift: t: id: expected integer, received string\n");
  expect(api.requests).toHaveLength(2);
});

test("a failure exits 1", async () => {
  const { api, call } = await callable();
  expect(await call("t", "{q:")).toMatchObject({ code: 1, stdout: expect.stringMatching(/^Error:/) });
  expect(await call("tt")).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "t"?') });
  expect(api.requests).toEqual([]);
});

test("an API's text cannot drive the terminal", async () => {
  const { api, call } = await callable({ tool: { output: "all" } });
  api.reply({ json: [{ id: 1, label: "a\x1b[2Jb\u009b\u202e" }] });
  for (const format of ["text", "json"]) {
    const { stdout } = await call("t", "--format", format);
    expect([..."\x1b\u009b\u202e"].filter((character) => stdout.includes(character))).toEqual([]);
    expect(stdout).toContain("[2Jb");
  }
});

test("--context fills bindings, and --approve lets a delete through", async () => {
  const { api, call } = await callable({ tool: { operation: "dropBin", input: { id: { context: "bin" } } } });
  expect(await call("t", "--context", "bin=7")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--approve"),
  });
  expect((await call("t", "--approve")).code).toBe(1);
  expect((await call("t", "--context", "bin")).code).toBe(2);
  expect((await call("t", "--context", "bin=7", "--approve")).code).toBe(0);
  expect(api.requests.map(({ line }) => line)).toEqual(["DELETE /bins/7"]);
});

test("a fallback is loaded with its tool, and a prerequisite still holds", async () => {
  const tools = { t: { fallback: "u", retry: 0, maxCalls: 1 }, u: {}, v: { requires: ["u"] } };
  const { api, call } = await callable({ tools });
  api.reply({ status: 503 }, { json: [{ id: 2 }] });
  expect((await call("t")).code).toBe(0);
  expect((await call("v")).code).toBe(1);
  expect(api.requests).toHaveLength(2);
});

describe("--dry-run", () => {
  test("masks even a short key, reads standard input, and sends nothing", async () => {
    const scheme = { type: "apiKey", in: "query", name: "key" };
    const { api, project } = await callable({ spec: secured(scheme), api: { auth: { s: { env: "KEY" } } } });
    const options = { cwd: project.dir, input: '{"q":"a b"}', env: { KEY: "k3y" }, encoding: "utf8" };
    const { stdout } = spawnSync(process.execPath, [cli, "call", "t", "-", "--dry-run"], options);
    expect(stdout.split("\n")[0]).toBe(`GET ${api.origin}/bins?q=a%20b&key=[redacted]`);
    expect(api.requests).toEqual([]);
  });

  test("shows both requests of a merge", async () => {
    const bin = object({ label: string, size: integer });
    const item = { parameters: [inPath("id")], get: { returns: bin }, put: { body: bin } };
    const { api, call } = await callable({
      spec: { paths: { "/bins/{id}": item } },
      tool: { operation: "PUT /bins/{id}", input: ["label"], merge: true, output: "none" },
    });
    const { stdout } = await call("t", '{"id":"b1","label":"nuts"}', "--dry-run");
    expect(stdout).toMatch(/^GET \S+\/bins\/b1\n.*laid over that:\n\nPUT \S+\/bins\/b1\n.*\n\n\{"label":"nuts"\}\n$/s);
    expect(api.requests).toEqual([]);
  });

  test("fetches no token", async () => {
    const { api, call } = await callable((origin) => ({
      spec: secured({ type: "oauth2", flows: { clientCredentials: { tokenUrl: `${origin}/token`, scopes: {} } } }),
      api: { auth: { s: { clientId: { env: "KEY" }, clientSecret: { env: "KEY" } } } },
    }));
    const request = JSON.parse((await call("t", "--dry-run", "--format", "json")).stdout);
    expect(request).toMatchObject({ method: "GET", headers: { authorization: "Bearer [redacted]" } });
    expect(api.requests).toEqual([]);
  });
});

describe("loading", () => {
  const hook = `import fs from "node:fs";
    import { shout } from "loud";
    import { mark } from "./mark.js";
    export function show() {
      console.log("noise");
      return shout(fs.readFileSync(new URL("word.txt", import.meta.url), "utf8")) + mark;
    }`;
  const withHook = {
    tool: { text: "./lib/hooks.ts#show" },
    files: {
      "lib/hooks.ts": hook,
      "lib/mark.ts": 'export const mark: string = "!";',
      "lib/word.txt": "bolts",
      "lib/node_modules/loud/index.js": "exports.shout = (text) => text.toUpperCase();",
    },
  };

  test("a hook finds its files and packages, and an edit takes effect at once", async () => {
    const { project, call } = await callable(withHook);
    expect(await call("t")).toMatchObject({ stdout: "BOLTS!\n", stderr: "noise\n" });
    expect((await call("t")).stdout).toBe("BOLTS!\n");
    project.write("lib/mark.ts", 'export const mark: string = "?";');
    expect((await call("t")).stdout).toBe("BOLTS?\n");
  });

  test("it works with nothing installed", async () => {
    const { project, call } = await callable(withHook);
    fs.rmSync(project.at("node_modules"), { recursive: true });
    expect((await call("t")).stdout).toBe("BOLTS!\n");
  });

  test("a hook that cannot load is an error, and no stack trace", async () => {
    const { project, call } = await callable(withHook);
    project.write("lib/mark.ts", 'export const mark = ""; throw new Error("no database");');
    expect((await call("t")).stderr.trim()).toBe("error: The tools or their hooks failed to load: no database");
    fs.rmSync(project.at("lib/mark.ts"));
    expect((await call("t")).stderr).toContain("lib/hooks.ts:3:");
  });

  test("a tool that the whitelist has since narrowed or dropped does not run", async () => {
    const { project } = await callable({ tools: { t: {}, u: {} } });
    const names = async () => (await loadTools(project.config)).map(({ name }) => name);
    expect(await names()).toEqual(["t", "u"]);
    project.write("toolmint.yaml", project.read("toolmint.yaml").replace(/ {6}u:.*/s, ""));
    expect(await names()).toEqual(["t"]);
    project.write("toolmint.yaml", project.read("toolmint.yaml").replace("output: all", "output: [id]"));
    await expect(names()).rejects.toThrow("has changed in the whitelist");
  });
});

test("drift is printed beside the result", async () => {
  const { api, call } = await callable();
  api.reply({ json: [{ id: "one", label: "bolts" }] });
  expect(await call("t")).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining("drift"),
    stderr: expect.stringMatching(/^drift: t: id: expected \w+, received string/),
  });
});

test("a workflow runs with its internal step, which cannot be called by itself or after an edit", async () => {
  const { api, project, call } = await callable({
    tools: { t: { internal: true } },
    top: { workflows: { w: { description: "Lists the bins.", uses: ["t"], run: "./flow.ts#list" } } },
    files: { "flow.ts": "export const list = (_: unknown, { tools }: any) => tools.t({});" },
  });
  const [workflow, step, preview] = await Promise.all([call("w"), call("t"), call("w", "--dry-run")]);
  expect(workflow).toMatchObject({ code: 0, stdout: expect.stringContaining("bolts") });
  expect(step).toMatchObject({ code: 1, stderr: expect.stringContaining("t is internal") });
  expect(preview).toMatchObject({ code: 1, stderr: expect.stringContaining("w is a workflow") });

  const whitelist = project.read("toolmint.yaml");
  for (const [name, edited] of [
    ["t", whitelist.replace("internal: true", "internal: true\n        maxCalls: 1")],
    ["w", whitelist.replace("    uses:", "    approval: true\n    uses:")],
  ]) {
    project.write("toolmint.yaml", edited);
    await expect(loadTools(project.config, ["w"])).rejects.toThrow(`${name} has changed in the whitelist`);
  }
  expect(api.requests).toHaveLength(1);
});
