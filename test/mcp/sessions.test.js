// The sessions of 2025 clients over HTTP, in plain JSON-RPC.

import { text } from "node:stream/consumers";
import { createHttpHandler, serveHttp } from "toolmint/mcp";
import { expect, onTestFinished, test, vi } from "vitest";
import { memoryStore } from "../support/run-store.js";
import { embedded, palletDepot } from "./fixture.js";
import { call, JSON_RPC, message, post } from "./json-rpc.js";

const HOUR = 3_600_000;
const YES = { action: "accept", content: { approve: true } };
const authenticate = ({ headers }) => ({ id: headers.get("x-user") });
const hello = (capabilities = { elicitation: {} }) =>
  message("initialize", { protocolVersion: "2025-11-25", capabilities, clientInfo: { name: "test", version: "1" } });

/** The headers of the client's further requests. */
async function open(url, user = "ann", capabilities = undefined) {
  const id = (await post(url, hello(capabilities), { "x-user": user })).headers["mcp-session-id"];
  return { "x-user": user, ...(id && { "mcp-session-id": id }) };
}
const hasSession = (headers) => "mcp-session-id" in headers;
const ping = async (url, headers) => (await post(url, message("ping"), headers)).status;

async function moves(url, headers) {
  await call(url, "get_pallet", { id: 7 }, headers);
  const { result } = await call(url, "move_pallet", { id: 7, bay: "B1" }, headers);
  return result !== undefined && !result.isError;
}

/** Starts a call that asks. `rest` gives what its stream has after the question. */
async function asked(url, headers) {
  const body = message("tools/call", { name: "scrap_pallet", arguments: { id: 7 } });
  const response = await fetch(url, { method: "POST", headers: { ...JSON_RPC, ...headers }, body });
  const stream = response.body.pipeThrough(new TextDecoderStream());
  const reader = stream.getReader();
  const { id } = JSON.parse((await reader.read()).value.match(/\{.*\}/)[0]);
  reader.releaseLock();
  return { yes: JSON.stringify({ jsonrpc: "2.0", id, result: YES }), rest: () => text(stream) };
}

test("a client that can be asked has a session and its run, and any other stays in its caller's run", async () => {
  const url = await embedded((await palletDepot()).toolset, { authenticate });
  const [first, second] = [await open(url), await open(url)];
  expect([await moves(url, first), await moves(url, first), await moves(url, second)]).toEqual([true, false, true]);
  const [plain, again] = [await open(url, "ann", {}), await open(url, "ann", { elicitation: { url: {} } })];
  expect([plain, again].some(hasSession)).toBe(false);
  expect([await moves(url, plain), await moves(url, again)]).toEqual([true, false]);
  expect((await fetch(url, { headers: { ...first, accept: "text/event-stream" } })).status).toBe(405);
});

test("another caller can neither use a session, answer its question nor end it", async () => {
  const { toolset, api } = await palletDepot();
  const url = await embedded(toolset, { authenticate });
  const [ann, bo] = [await open(url), await open(url, "bo")];
  const stolen = { ...ann, "x-user": "bo" };
  const { yes, rest } = await asked(url, ann);
  expect((await call(url, "get_pallet", { id: 7 }, stolen)).status).toBe(404);
  expect((await post(url, yes, stolen)).status).toBe(404);
  expect((await fetch(url, { method: "DELETE", headers: stolen })).status).toBe(404);
  await post(url, yes, bo);
  expect([await ping(url, bo), api.requests]).toEqual([200, []]);
  await post(url, yes, ann);
  expect(await rest()).not.toContain("isError");
  await post(url, yes, ann);
  expect(api.requests.map(({ method }) => method)).toEqual(["DELETE"]);
});

test("each request of a session has the context and tools that its caller has by then", async () => {
  const { toolset, api } = await palletDepot();
  let granted = { context: { site: "north" } };
  const url = await embedded(toolset, { authenticate: () => ({ id: "ann", ...granted }) });
  const headers = await open(url);
  granted = { context: { site: "south" }, allow: ["get_pallet"] };
  await call(url, "get_pallet", { id: 7 }, headers);
  expect((await call(url, "label_pallet", { id: 7 }, headers)).error.code).toBe(-32602);
  expect(api.requests.map(({ url }) => url)).toEqual(["/pallets/7?site=south"]);
});

test("a session that has ended or is on another replica is refused and reported, and gets no other run", async () => {
  const { toolset, api } = await palletDepot();
  const onError = vi.fn();
  const [url, other] = [await embedded(toolset, { onError }), await embedded(toolset, { onError })];
  const headers = await open(url);
  expect((await call(other, "get_pallet", { id: 7 }, headers)).status).toBe(404);
  expect((await fetch(url, { method: "DELETE", headers })).status).toBe(200);
  expect((await call(url, "get_pallet", { id: 7 }, headers)).status).toBe(404);
  expect([onError.mock.calls.length, api.requests]).toEqual([2, []]);
});

test.each([
  ["memory", undefined, 12],
  ["a store that keeps it for less", Object.assign(memoryStore(), { runTtlMs: 2 * HOUR }), 1],
])("a session ends before its run in %s could, and pings do not keep it", async (_, runStore, hours) => {
  const url = await embedded((await palletDepot({ runStore })).toolset, { maxSessions: 1 });
  const headers = await open(url);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const wait = (share) => vi.setSystemTime(Date.now() + share * hours * HOUR);
  expect(await moves(url, headers)).toBe(true);
  wait(0.9);
  expect(await moves(url, headers)).toBe(false);
  wait(0.9);
  expect(await ping(url, headers)).toBe(200);
  wait(0.2);
  expect(await ping(url, headers)).toBe(404);
  expect(hasSession(await open(url))).toBe(true);
});

test("at the limit, only a session with an unused run makes room", async () => {
  const onError = vi.fn();
  const url = await embedded((await palletDepot()).toolset, { maxSessions: 2, onError });
  const [used, unused] = [await open(url), await open(url)];
  await moves(url, used);
  const third = await open(url);
  await moves(url, third);
  expect(hasSession(await open(url))).toBe(false);
  expect(onError.mock.calls[0][0].message).toContain("Too many sessions");
  expect([await ping(url, unused), await ping(url, used), await moves(url, used)]).toEqual([404, 200, false]);
});

test("one caller cannot take the others' room, and a refused hello takes none", async () => {
  const url = await embedded((await palletDepot()).toolset, { authenticate, maxSessions: 10 });
  expect((await post(url, hello(), { "x-user": "ann", accept: "application/json" })).status).toBe(406);
  const first = await open(url);
  await moves(url, first);
  expect([first, await open(url), await open(url, "bo")].map(hasSession)).toEqual([true, false, true]);
});

test("a caller with no id has no session, nor has a mounted handler unless it is told to", async () => {
  const { toolset } = await palletDepot();
  expect(hasSession(await open(await embedded(toolset, { authenticate: () => ({}) })))).toBe(false);
  for (const maxSessions of [undefined, 5]) {
    const handler = createHttpHandler(toolset, { authenticate: () => ({ id: "ann" }), maxSessions });
    const request = new Request("http://localhost/mcp", { method: "POST", headers: JSON_RPC, body: hello() });
    expect((await handler.fetch(request)).headers.has("mcp-session-id")).toBe(maxSessions === 5);
    await handler.close();
  }
});

test("a server that keeps no sessions gives a caller its run only through a store", async () => {
  for (const runStore of [undefined, memoryStore()]) {
    const url = await embedded((await palletDepot({ runStore })).toolset, { maxSessions: 0 });
    expect([await moves(url), await moves(url)]).toEqual([runStore !== undefined, false]);
  }
});

test("cancelling a call that asks ends its stream, and closing does not wait for an answer", async () => {
  const { toolset, api } = await palletDepot();
  const server = await serveHttp(toolset, { port: 0, context: { site: "north" } });
  const headers = await open(server.url);
  const cancelled = await asked(server.url, headers);
  const notice = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
  await post(server.url, JSON.stringify(notice), headers);
  expect(await cancelled.rest()).not.toContain('"result"');
  await post(server.url, cancelled.yes, headers);

  const waiting = await asked(server.url, headers);
  // It has the id of the call that waits.
  expect(await ping(server.url, headers)).toBe(400);
  await server.close();
  expect(await waiting.rest()).toContain('"isError":true');
  expect(api.requests).toEqual([]);
});
