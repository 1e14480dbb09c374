// Streamable HTTP, spoken to in plain JSON-RPC. test/mcp-clients has the official clients.
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { json } from "node:stream/consumers";
import { createHttpHandler, serveHttp, sharedToken } from "toolmint/mcp";
import { Response as OtherResponse } from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, embedded, palletDepot, serveArgs, startServer } from "./fixture.js";
import { call, JSON_RPC, list, message, namesAt, post } from "./json-rpc.js";

const TOKEN = "dummy-token-of-some-length";

test("refuses a foreign Host or Origin, and admits the ones that it is given", async () => {
  const { toolset } = await palletDepot();
  const local = await embedded(toolset);
  expect((await list(local, { origin: "http://localhost:6274" })).status).toBe(200);
  for (const headers of [{ host: "tools.example" }, { origin: "https://app.example" }, { origin: "null" }]) {
    expect((await list(local, headers)).status).toBe(403);
  }
  const proxied = await embedded(toolset, {
    authenticate: () => ({}),
    allowedHosts: ["Tools.example:8443"],
    allowedOrigins: ["https://app.example/"],
  });
  expect((await list(proxied, { host: "tools.example", origin: "https://app.example" })).status).toBe(200);
  expect((await list(proxied, { host: "app.example" })).status).toBe(403);
});

test("refuses a body over the limit, and any other path", async () => {
  const { toolset, api } = await palletDepot();
  const url = await embedded(toolset, { maxBodyBytes: 1000 });
  expect((await call(url, "get_pallet", { id: "7".padEnd(2000) })).status).toBe(413);
  expect((await list(url.replace("/mcp", "/other"))).status).toBe(404);
  expect((await list(`${url}/?client=1`)).status).toBe(200);
  expect(api.requests).toEqual([]);
});

test("does not start without authentication where others could reach it", async () => {
  const { toolset, project } = await palletDepot();
  const reaches = [
    { host: "0.0.0.0" },
    { host: "::" },
    { allowedHosts: ["127.example"] },
    { allowedOrigins: ["app.example"] },
  ];
  for (const reach of reaches) {
    await expect(serveHttp(toolset, { port: 0, ...reach })).rejects.toThrow("needs `authenticate`");
  }
  await expect(serveHttp(toolset, { port: 0, host: "" })).rejects.toThrow("not a host name");
  expect(() => createHttpHandler(toolset, {})).toThrow("needs `authenticate`");
  expect(() => sharedToken(undefined)).toThrow("at least 16");
  const serve = (...flags) => project.toolmint("serve", "--http", "0", ...flags);
  expect(await serve("--host", "0.0.0.0")).toMatchObject({ code: 1, stderr: expect.stringContaining("--token-env") });
  expect(await serve("--token-env", "DEPOT_UNSET")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not set"),
  });
});

test("the command checks its token, sends it nowhere, and answers a call in flight before it stops", async () => {
  const { project, api } = await palletDepot();
  const args = serveArgs(project, "--http", "0", "--token-env", "DEPOT_MCP_TOKEN");
  const { url, child, exited } = await startServer(args, { DEPOT_MCP_TOKEN: `${TOKEN}\n` });
  for (const headers of [{}, { authorization: `Bearer ${TOKEN}x` }, { authorization: TOKEN }]) {
    expect(await list(url, headers)).toMatchObject({ status: 401, headers: { "www-authenticate": "Bearer" } });
  }
  api.reply(async () => {
    child.kill("SIGTERM");
    await vi.waitFor(() => expect(list(url)).rejects.toThrow(), { timeout: 5000 });
    return { json: { name: "Bolts" } };
  });
  const { result } = await call(url, "get_pallet", { id: 7 }, { authorization: `bearer ${TOKEN}` });
  expect(result.content[0].text).toContain("Bolts");
  expect(JSON.stringify(api.requests)).not.toContain(TOKEN);
  expect(await exited).toEqual([0, null]);
});

test("closing does not wait for a subscription", async () => {
  const server = await serveHttp((await palletDepot()).toolset, { port: 0 });
  const [method, revision] = ["subscriptions/listen", "2026-07-28"];
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": revision,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const response = await fetch(server.url, {
    method: "POST",
    headers: { ...JSON_RPC, "mcp-method": method, "mcp-protocol-version": revision },
    body: message(method, { _meta, notifications: { toolsListChanged: true } }),
  });
  expect(response.headers.get("content-type")).toContain("text/event-stream");
  await server.close();
  await expect(list(server.url)).rejects.toThrow();
});

test("a port that is taken is reported plainly", async () => {
  const { project, api } = await palletDepot();
  const { code, stderr } = await project.toolmint("serve", "--http", new URL(api.origin).port);
  expect(code).toBe(1);
  expect(stderr).toContain("already in use");
  expect(stderr).not.toContain("fault in toolmint");
});

test("the verified caller decides the context and the tools, in a search too", async () => {
  const { toolset, api } = await palletDepot();
  const callers = { south: { context: { site: "south" } }, kiosk: { allow: ["get_pallet", "move_pallet"] } };
  const authenticate = async (request) => callers[request.headers.get("x-caller")];
  const url = await embedded(toolset, { authenticate });
  await call(url, "get_pallet", { id: 1 }, { "x-caller": "south" });
  await call(url, "get_pallet", { id: 2 }, { "x-caller": "kiosk" });
  expect(await namesAt(url, { "x-caller": "kiosk" })).toEqual(["get_pallet"]);
  expect((await call(url, "label_pallet", { id: 3 }, { "x-caller": "kiosk" })).error.code).toBe(-32602);
  expect(api.requests.map(({ url }) => url)).toEqual(["/pallets/1?site=south", "/pallets/2?site=north"]);

  const searching = await embedded(toolset, { authenticate, search: true });
  const found = async (caller) =>
    (await call(searching, "search_tools", { query: "label" }, { "x-caller": caller })).result.content[0].text;
  expect(await found("south")).toContain("label_pallet");
  expect(await found("kiosk")).not.toContain("label_pallet");
});

test("`authenticate` admits only with a caller, and what it throws stays on the server", async () => {
  const { toolset } = await palletDepot();
  const statusWith = async (authenticate) => (await list(await embedded(toolset, { authenticate }))).status;
  for (const answer of [undefined, null, false, true, "denied", []]) expect(await statusWith(() => answer)).toBe(401);
  expect(await statusWith(() => new Response(null, { status: 429 }))).toBe(429);

  const errors = [];
  const authenticate = () => Promise.reject(new Error("the key server is down"));
  const failed = await list(await embedded(toolset, { authenticate, onError: (error) => errors.push(error.message) }));
  expect(failed.status).toBe(500);
  expect(JSON.stringify(failed)).not.toContain("key server");
  expect(errors).toEqual(["the key server is down"]);
});

test("what only looks like a caller admits nobody, and the host is told", async () => {
  const { toolset } = await palletDepot();
  const run = toolset.startRun({ allow: ["get_pallet"] });
  const answers = [{ error: "expired" }, { allowed: ["get_pallet"] }, run, { run, allow: [] }, new Error("expired")];
  answers.push(new OtherResponse(null, { status: 403 }));
  const errors = [];
  const url = await embedded(toolset, { authenticate: () => answers.shift(), onError: (error) => errors.push(error) });
  while (answers.length > 0) expect((await list(url)).status).toBe(500);
  expect(errors).toHaveLength(6);
  expect(errors[1].message).toContain('returned the key "allowed"');
  await expect(embedded(toolset, { approver: "toolSet" })).rejects.toThrow("approver must be");
});

test("tools that need a run are served in a run that the host keeps, and not to a caller with no id", async () => {
  const { toolset, api } = await palletDepot();
  const steps = async (url) => {
    await call(url, "get_pallet", { id: 7 });
    for (const bay of ["B1", "B2"]) await call(url, "move_pallet", { id: 7, bay });
    return api.requests.splice(0).map(({ method }) => method);
  };
  const stateless = await embedded(toolset, { authenticate: () => ({}) });
  expect(await namesAt(stateless)).not.toContain("move_pallet");
  expect(await steps(stateless)).toEqual(["GET"]);
  const run = toolset.startRun({ context: { site: "south" } });
  expect(await steps(await embedded(toolset, { authenticate: () => ({ run }) }))).toEqual(["GET", "PATCH"]);
});

test("a 401 names the metadata, which anyone may read", async () => {
  const resourceMetadata = { resource: "https://tools.example/mcp", authorization_servers: ["https://login.example"] };
  const url = await embedded((await palletDepot()).toolset, { authenticate: () => undefined, resourceMetadata });
  const path = "/.well-known/oauth-protected-resource/mcp";
  expect((await list(url)).headers["www-authenticate"]).toBe(`Bearer resource_metadata="https://tools.example${path}"`);
  expect(await (await fetch(new URL(path, url))).json()).toEqual(resourceMetadata);
});

test("the toolset's own approver and `onFailure` work through the web-standard handler", async () => {
  const { toolset, api } = await palletDepot({ approve: ({ input }) => input.id === 7, onFailure: "throw" });
  const handler = createHttpHandler(toolset, {
    authenticate: () => ({ context: { site: "north" } }),
    approver: "toolset",
  });
  const scrap = async (id) => {
    const body = message("tools/call", { name: "scrap_pallet", arguments: { id } });
    const request = new Request("http://localhost/mcp", { method: "POST", headers: JSON_RPC, body });
    return (await handler.fetch(request)).text();
  };
  expect(await scrap(8)).toContain('"isError":true');
  expect(await scrap(7)).not.toContain("isError");
  expect(api.requests.map(({ line }) => line)).toEqual([expect.stringContaining("DELETE /pallets/7?")]);
  await handler.close();
});

test("closing does not wait for a request that never arrives in full", async () => {
  let authenticated;
  const arrived = new Promise((resolve) => (authenticated = resolve));
  const server = await serveHttp((await palletDepot()).toolset, { port: 0, authenticate: () => authenticated() ?? {} });
  const head = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: 99\r\n";
  const ends = [head, `${head}\r\n{`].map((part) => {
    const socket = net.connect(new URL(server.url).port, "127.0.0.1", () => socket.write(part));
    return new Promise((resolve) => socket.resume().on("error", resolve).on("close", resolve));
  });
  await arrived;
  await server.close();
  expect(await Promise.all(ends)).toHaveLength(2);
});

test("the Node handler takes a body that a middleware has parsed, and refuses one that is not JSON", async () => {
  const { toolset } = await palletDepot();
  const handler = createHttpHandler(toolset, { authenticate: () => ({ context: { site: "north" } }) });
  const server = http.createServer(async (request, response) =>
    handler.node(request, response, request.url === "/parsed" ? await json(request) : () => {}),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  for (const path of ["/parsed", "/unread"]) {
    expect((await call(origin + path, "get_pallet", { id: 7 })).result.content[0].text).toContain("Bolts");
  }
  expect(await post(origin, "{")).toMatchObject({ status: 400, error: { code: -32700 } });
});

test("the caller's trace goes on to the API, without its baggage", async () => {
  const { toolset, api } = await palletDepot();
  const trace = { traceparent: `00-${"a".repeat(32)}-${"b".repeat(16)}-01`, tracestate: "depot=1" };
  await call(await embedded(toolset), "get_pallet", { id: 7 }, {}, { ...trace, baggage: "user=1" });
  expect(api.last.headers).toMatchObject(trace);
  expect(api.last.headers.baggage).toBeUndefined();
});

test("serve warns at its start of a context key that its tools need, and only if that is not given", async () => {
  const { project } = await palletDepot();
  const without = await startServer([CLI, "serve", "--config", project.config, "--http", "0"]);
  expect(without.lines.join("\n")).toContain("The context key site is not given, and is needed by get_pallet, label_");
  expect((await startServer(serveArgs(project, "--http", "0"))).lines).toHaveLength(1);
});
