import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { freePort } from "../servers/processes.js";
import { example, home, install, outside, quietEnv } from "./install.js";
import { bundleWorker, platforms } from "./platforms.js";

const ACCESS_TOKEN = "a-token-for-the-tests";
/** It takes `^(a+)+$` longer than anyone would wait. */
const STALLING = `${"a".repeat(60)}!`;

/** The API and the model's provider. `answer` gives a request's reply, or nothing to leave it waiting. */
const upstream = { requests: [], answer: undefined };
const server = http.createServer(async (request, response) => {
  const seen = { url: request.url, headers: request.headers, body: Buffer.concat(await request.toArray()) };
  upstream.requests.push(seen);
  const reply = await upstream.answer(seen, response);
  if (!reply) return;
  response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
  response.end(reply.body ?? JSON.stringify(reply.json));
});
const customers = (name) => ({ json: { results: [{ name, tier: "gold", taxId: "hidden" }], total: 1 } });

beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  await install();
});
beforeEach(() => void Object.assign(upstream, { requests: [], answer: () => ({ json: { done: true } }) }));
afterAll(() => {
  server.close().closeAllConnections();
  fs.rmSync(home, { recursive: true, force: true });
  fs.rmSync(outside, { recursive: true, force: true });
});

describe.each(Object.entries(platforms))("%s", (_, prepare) => {
  let origin;
  let child;
  let log = "";

  const post = (route, body, headers, signal) =>
    fetch(origin + route, {
      method: "POST",
      body,
      signal,
      headers: { authorization: `Bearer ${ACCESS_TOKEN}`, ...headers },
    });

  /** The text that a model reads after calling a tool over MCP. */
  async function call(name, args = {}, signal) {
    const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const text = await (await post("/mcp", JSON.stringify(message), headers, signal)).text();
    expect(text, log).toContain('"result"');
    return JSON.parse(/\{.*\}/.exec(text)[0]).result.content[0].text;
  }

  beforeAll(async () => {
    const url = `http://127.0.0.1:${server.address().port}`;
    const PORT = String(await freePort());
    const env = {
      PORT,
      ACCESS_TOKEN,
      CRM_URL: url,
      CRM_TOKEN: "crm-token",
      OPENAI_BASE_URL: url,
      OPENAI_API_KEY: "key",
    };
    const [command, ...args] = await prepare(env);
    origin = `http://127.0.0.1:${PORT}`;
    child = spawn(command, args, { cwd: example, env: { ...quietEnv, ...env } });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
    const isUp = () => fetch(origin).then(Boolean, () => false);
    await vi.waitUntil(async () => child.exitCode !== null || isUp(), { timeout: 30_000, interval: 50 });
    expect(child.exitCode, log).toBeNull();
  });
  afterAll(() => child?.kill("SIGKILL") && once(child, "exit"));

  test("a tool with a template, a pattern and a cache answers over MCP", async () => {
    upstream.answer = () => customers("Alder Mills");
    expect(await call("find_customer", { name: "Alder Mills" })).toBe("Alder Mills is on the gold tier.");
    expect(await call("find_customer", { name: "Alder Mills" })).toBe("Alder Mills is on the gold tier.");
    expect(await call("find_customer", { name: "Alder; Mills" })).toMatch(/name: .*pattern/);
    expect(upstream.requests).toMatchObject([{ headers: { authorization: "Bearer crm-token" } }]);
    expect((await post("/mcp", "{}", { authorization: "Bearer another" })).status).toBe(401);
  });

  test("the AI SDK calls it", async () => {
    upstream.answer = ({ url, body }) => {
      if (url.startsWith("/customers")) return customers("Mesa Orchards");
      const { role, content } = JSON.parse(body).messages.at(-1);
      const wanted = { name: "find_customer", arguments: JSON.stringify({ name: content }) };
      const said = role === "tool" ? { content } : { tool_calls: [{ id: "1", type: "function", function: wanted }] };
      const finish_reason = role === "tool" ? "stop" : "tool_calls";
      return { json: { choices: [{ index: 0, message: { role: "assistant", ...said }, finish_reason }] } };
    };
    expect(await (await post("/chat", "Mesa Orchards")).text(), log).toBe("Mesa Orchards is on the gold tier.");
  });

  test("requests that share a toolset wait for each other's cache entries and rate limit", async () => {
    upstream.answer = () => new Promise((resolve) => setTimeout(resolve, 100, { json: { done: true } }));
    const codes = Array.from({ length: 50 }, (_, at) => "a".repeat(1 + (at >> 1)));
    const texts = await Promise.all(codes.map((code) => call("queued", { code })));
    expect(
      texts.filter((text) => !text.includes("done")),
      log,
    ).toEqual([]);
    expect(upstream.requests).toHaveLength(25);
  });

  // A worker may drop a request's work, timers included, when its client leaves.
  test("a call that its client has left does not block the same call later", async () => {
    const client = new AbortController();
    upstream.answer = () => client.abort();
    await expect(call("cached", {}, client.signal)).rejects.toThrow("aborted");
    upstream.answer = () => ({ json: { done: true } });
    await vi.waitFor(async () => expect(await call("cached")).toContain("done"), { timeout: 5000 });
  });

  test("a pattern or a union that would stall is stopped, and lets nothing through", async () => {
    const tree = Array.from({ length: 30 }).reduce((inner) => ({ inside: [inner] }), {});
    expect(await call("read", { code: STALLING })).toContain("too long to check");
    expect(await call("write", { tree })).toContain("Invalid arguments");
    expect(await call("guarded", { note: STALLING })).toMatch(/approv/);
    expect(await call("file", { name: "-".repeat(4000) })).toContain("is reserved");
    expect(upstream.requests).toEqual([]);

    await call("read", { code: "aaa" });
    await call("write", { tree: { left: "a", inside: [{ right: "b", inside: [{ left: "c" }] }] } });
    await call("guarded", { note: "aaa" });
    await call("file", { name: "a-b".repeat(10) });
    expect(upstream.requests).toHaveLength(4);
  });

  test("bytes go out and come back whole", async () => {
    await call("upload", { note: "é", file: { name: "a.bin", content: "AP8=", encoding: "base64" } });
    const [{ body, headers }] = upstream.requests;
    const form = await new Response(body, { headers: { "content-type": headers["content-type"] } }).formData();
    expect([form.get("note"), ...new Uint8Array(await form.get("file").arrayBuffer())]).toEqual(["é", 0, 255]);

    for (const [charset, bytes, text] of [
      ["windows-1252", [0x80, 0x35], "€5"],
      ["shift_jis", [0x82, 0xa0], "あ"],
    ]) {
      const headers = { "content-type": `text/plain; charset=${charset}`, "content-encoding": "gzip" };
      upstream.answer = () => ({ headers, body: gzipSync(Buffer.from(bytes)) });
      expect(await call("read")).toContain(text);
    }
  });

  test("a redirect is not followed, and a deadline holds", async () => {
    upstream.answer = () => ({ status: 302, headers: { location: "/elsewhere" }, body: "" });
    expect(await call("read")).toMatch(/^Error.*redirect/s);
    expect(upstream.requests).toHaveLength(1);
    upstream.answer = () => undefined;
    expect(await call("hurried")).toMatch(/^Error.*(time|within)/s);
  });

  // Some platforms' fetch repeats a request by itself when a connection that it has reused is reset.
  test.each(["write", "remove"])("a lost %s is sent once, and is in doubt", async (name) => {
    await call("read");
    upstream.answer = (_, response) => void response.destroy();
    expect(await call(name, name === "write" ? { note: "once" } : {})).toMatch(/^Error.*(may|unknown)/s);
    expect(upstream.requests.map(({ url }) => url)).toEqual(["/read", "/write"]);
  });
});

test("a worker with one tool is small, and holds nothing that it does not run", async () => {
  const source = `import { createToolset } from "toolmint/runtime";
    import { findCustomer } from "./generated/find_customer.ts";
    const toolset = createToolset([findCustomer]);
    export default { fetch: async (request, context) => Response.json(await toolset.call("find_customer", await request.text(), { context })) };`;
  fs.writeFileSync(path.join(example, "one-tool.ts"), source);
  const { outfile, metafile } = await bundleWorker("one-tool.ts", "one-tool.js");
  const [{ inputs, bytes }] = Object.values(metafile.outputs);
  const held = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
  const byPackage = {};
  for (const file of held) {
    const name = /node_modules\/((@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? "the worker";
    byPackage[name] = (byPackage[name] ?? 0) + inputs[file].bytesInOutput;
  }
  // The figures of test/README.md.
  console.log({ bytes, gzipped: gzipSync(fs.readFileSync(outfile)).length, ...byPackage });
  expect(held.filter((file) => /undici|ts-morph|esbuild|multi-byte|locales\/(?!en\.)/.test(file))).toEqual([]);
  expect(bytes).toBeLessThan(480_000);
});
