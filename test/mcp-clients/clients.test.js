import { once } from "node:events";
import path from "node:path";
import { createToolset } from "toolmint/runtime";
import { describe, expect, test } from "vitest";
import { embedded, palletDepot, serveArgs, startServer } from "../mcp/fixture.js";
import { root } from "../support/project.js";
import { memoryStore } from "../support/run-store.js";
import { CLIENTS, connect, YES } from "./clients.js";

const PAIRS = Object.keys(CLIENTS).flatMap((kind) => ["stdio", "http"].map((transport) => [kind, transport]));

describe.each(PAIRS)("%s over %s", (kind, transport) => {
  async function served({ flags = [], answer } = {}) {
    const { project, api } = await palletDepot();
    const args = serveArgs(project, ...flags);
    const server = transport === "stdio" ? { args } : await startServer([...args, "--http", "0"]);
    return { api, ...(await connect(kind, { ...server, answer })) };
  }

  test("a bad argument, our feedback, a corrected call, a projected answer", async () => {
    const { call, names, api } = await served({ flags: ["--structured-content"] });
    expect(await names()).toContain("get_pallet");
    expect(await call("get_pallet", { id: 0 })).toMatchObject({
      isError: true,
      text: expect.stringMatching(/^Error:.*\bid\b/s),
    });
    expect(api.requests).toEqual([]);
    const answer = await call("get_pallet", { id: "7" });
    expect(answer).toMatchObject({ text: expect.stringContaining("Bolts"), structuredContent: { data: { id: 7 } } });
    expect(JSON.stringify(answer)).not.toContain("9731");
    expect(api.last.line).toBe("GET /pallets/7?site=north");
    await expect(call("burn_depot", {})).rejects.toMatchObject({ code: -32602 });
  });

  test("a call that needs approval is denied if the client cannot ask", async () => {
    const { call, api } = await served();
    expect(await call("scrap_pallet", { id: 7 })).toMatchObject({
      isError: true,
      text: expect.stringContaining("cannot ask"),
    });
    expect(api.requests).toEqual([]);
  });

  test("only a yes sends the call, and the user sees what will be sent", async () => {
    const refusals = [{ action: "decline" }, { action: "cancel" }, { action: "accept", content: { approve: false } }];
    const answers = [...refusals, YES, { action: "decline" }];
    const { call, api, questions } = await served({ answer: () => answers.shift() });
    expect((await call("scrap_pallet", { id: 0 })).isError).toBe(true);
    expect(questions).toEqual([]);
    for (const _ of refusals) {
      expect((await call("scrap_pallet", { id: "7" })).text).toContain("not approved");
    }
    expect(api.requests).toEqual([]);
    expect((await call("scrap_pallet", { id: "7" })).isError).toBeFalsy();
    expect(questions[3]).toMatch(/scrap_pallet.*id: 7.*reason: "damaged"/s);
    expect((await call("scrap_pallet", { id: 7, reason: "old\u202ewen" })).isError).toBe(true);
    expect(questions[4]).toContain("old\\u202ewen");
    expect(api.requests.map(({ method }) => method)).toEqual(["DELETE"]);
  });

  test("the search mode asks about the tool that it calls", async () => {
    const { call, names, api, questions } = await served({ flags: ["--search"], answer: () => YES });
    expect(await names()).toEqual(["search_tools", "call_tool"]);
    expect((await call("search_tools", { query: "destroy" })).text).toContain("scrap_pallet");
    await call("call_tool", { name: "scrap_pallet", arguments: { id: 7 } });
    expect(questions).toEqual([expect.stringContaining("scrap_pallet")]);
    expect(api.requests.map(({ method }) => method)).toEqual(["DELETE"]);
  });

  test("cancelling a call drops its request to the API", async () => {
    // Over HTTP, only a session gives a 2025 client's notice a way to the call.
    const { call, api } = await served({ answer: () => YES });
    const cancel = new AbortController();
    let dropped;
    api.reply((_request, response) => {
      dropped = once(response, "close", { signal: AbortSignal.timeout(5000) });
      cancel.abort();
    });
    await expect(call("get_pallet", { id: 7 }, { signal: cancel.signal })).rejects.toThrow();
    await expect(dropped).resolves.toEqual([]);
  });
});

test.each([
  ["with a store, another takes the answer", memoryStore(), 1],
  ["without one, another refuses the answer", undefined, 0],
])("one replica asks, and %s", async (_, runStore, sent) => {
  const { generated, api } = await palletDepot();
  const urls = await Promise.all([1, 2].map(() => embedded(createToolset(generated.tools, { runStore }))));
  const toReplica = (_url, init) => fetch(urls[init.body?.includes("inputResponses") ? 1 : 0], init);
  const { call, questions } = await connect("v2 on 2026", { url: urls[0], fetch: toReplica, answer: () => YES });
  expect(Boolean((await call("scrap_pallet", { id: 7 })).isError)).toBe(sent === 0);
  expect([questions.length, api.requests.length]).toEqual([1, sent]);
});

test("a yes fits no other arguments", async () => {
  const { toolset, api } = await palletDepot();
  const swapping = (url, { body, ...init }) =>
    fetch(url, { ...init, body: body?.includes("inputResponses") ? body.replace('{"id":7}', '{"id":8}') : body });
  const answers = [YES, { action: "decline" }];
  const { call, questions } = await connect("v2 on 2026", {
    url: await embedded(toolset),
    fetch: swapping,
    answer: () => answers.shift(),
  });
  expect((await call("scrap_pallet", { id: 7 })).isError).toBe(true);
  expect(questions).toEqual([expect.stringContaining("id: 7"), expect.stringContaining("id: 8")]);
  expect(api.requests).toEqual([]);
});

test("examples/mcp/server.js gives each caller its own tenant and tools", async () => {
  const { url } = await startServer([path.join(root, "examples/mcp/server.js")], { PORT: "0" });
  const as = (key) => connect("v2 on 2026", { url, headers: { authorization: `Bearer ${key}` }, answer: () => YES });
  const [desk, kiosk] = [await as("wholesale-desk"), await as("retail-kiosk")];
  const harbour = { customer_name: "Harbour Ceramics" };
  expect(await desk.call("find_customer", { customer_name: "H" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("customer_name"),
  });
  expect((await desk.call("find_customer", harbour)).text).toContain("Key Accounts");
  expect((await desk.call("add_note", { customer_id: 101, text: "Asked about pallets." })).isError).toBeFalsy();
  expect(await kiosk.names()).toEqual(["find_customer"]);
  expect((await kiosk.call("find_customer", harbour)).text).toContain("No customer is named");
  await expect(as("stranger")).rejects.toThrow();
});
