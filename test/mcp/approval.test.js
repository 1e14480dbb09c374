// An approval is good for one call of one caller, once.
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { toAiSdkTools } from "toolmint/ai-sdk";
import { serveStdio } from "toolmint/mcp";
import { createToolset, defineTool } from "toolmint/runtime";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { depot, inPath, integer, object, string } from "../support/depot.js";
import { memoryStore } from "../support/run-store.js";
import { embedded } from "./fixture.js";
import { message, post } from "./json-rpc.js";

const REVISION = "2026-07-28";
const META = {
  "io.modelcontextprotocol/protocolVersion": REVISION,
  "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: {} },
};
const YES = { action: "accept", content: { approve: true } };

/** `erase` asks, and `settle` has it as a step. */
function office() {
  const erased = [];
  const input = z.object({ id: z.number() });
  const tool = (name, more) => defineTool({ name, description: "Works.", input, ...more });
  const erase = tool("erase", { effect: "destructive", execute: ({ id }) => erased.push(id) });
  const settle = tool("settle", { execute: (args, options) => erase.call(args, options) });
  return { erased, tools: [erase, settle] };
}

function answerTo({ inputRequests, requestState }, answer = YES) {
  return { inputResponses: { [Object.keys(inputRequests)[0]]: answer }, requestState };
}

const byName = (request) => ({ id: request.headers.get("x-user") });

async function overHttp(toolset, authenticate = byName, search = false) {
  const url = await embedded(toolset, { authenticate, search });
  return async (name, id, { user = "ann", run, ...more } = {}) => {
    const direct = { name, arguments: { id } };
    const call = search ? { name: "call_tool", arguments: direct } : direct;
    const headers = {
      "mcp-protocol-version": REVISION,
      "mcp-method": "tools/call",
      "mcp-name": call.name,
      "x-user": user,
    };
    const params = { ...call, _meta: { ...META, "toolmint/run": run }, ...more };
    return (await post(url, message("tools/call", params), { ...headers, authorization: user })).result;
  };
}

function connection(toolset) {
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  onTestFinished(serveStdio(toolset, { stdin, stdout }).close);
  const lines = createInterface(stdout)[Symbol.asyncIterator]();
  return async (sent) => {
    stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...sent })}\n`);
    return JSON.parse((await lines.next()).value);
  };
}

function overStdio(toolset) {
  const send = connection(toolset);
  let count = 0;
  return async (name, id, { run, ...more } = {}) => {
    const params = { name, arguments: { id }, _meta: { ...META, "toolmint/run": run }, ...more };
    return (await send({ id: ++count, method: "tools/call", params })).result;
  };
}

describe.each(["erase", "settle"])("the approval of %s", (name) => {
  describe.each([
    ["HTTP", overHttp],
    ["stdio", overStdio],
  ])("over %s", (_, serve) => {
    test("fits no other tool, arguments or run, and is good once", async () => {
      const { erased, tools } = office();
      const call = await serve(createToolset(tools));
      const yes = answerTo(await call(name, 7));
      await call(name, 8, yes);
      await call(name === "erase" ? "settle" : "erase", 7, yes);
      await call(name, 7, { ...yes, run: "other" });
      expect(erased).toEqual([]);
      expect((await call(name, 7, yes)).isError).toBeFalsy();
      for (const _ of [1, 2]) expect((await call(name, 7, yes)).isError).toBe(true);
      expect(erased).toEqual([7]);
      await call(name, 7, answerTo(await call(name, 7)));
      expect(erased).toEqual([7, 7]);
    });

    test("is asked for again by a retry that brings no answer", async () => {
      const { erased, tools } = office();
      const call = await serve(createToolset(tools));
      const { requestState } = await call(name, 7);
      expect((await call(name, 7, { requestState })).resultType).toBe("input_required");
      const again = await call(name, 7, { requestState, inputResponses: {} });
      expect(erased).toEqual([]);
      await call(name, 7, answerTo(again));
      expect(erased).toEqual([7]);
    });

    test("cannot follow a no, or be made up", async () => {
      const { erased, tools } = office();
      const call = await serve(createToolset(tools));
      const asked = await call(name, 7);
      await call(name, 7, answerTo(asked, { action: "decline" }));
      await call(name, 7, answerTo(asked));
      await call(name, 7, { inputResponses: { [`${Object.keys(asked.inputRequests)[0]}0`]: YES } });
      expect(erased).toEqual([]);
    });
  });

  test.each([
    ["an id", () => byName],
    ["a token", () => () => ({})],
    ["a run of the host's", (toolset) => (request) => ({ run: toolset.startRun({ caller: byName(request).id }) })],
  ])("fits no other caller, who is known by %s", async (_, authenticate) => {
    const { erased, tools } = office();
    const toolset = createToolset(tools);
    const call = await overHttp(toolset, authenticate(toolset));
    const yes = answerTo(await call(name, 7));
    await call(name, 7, { ...yes, user: "bo" });
    expect(erased).toEqual([]);
    await call(name, 7, yes);
    expect(erased).toEqual([7]);
  });

  test.each([
    ["share a store", memoryStore()],
    ["share nothing", undefined],
  ])("makes one call when it is sent at once to replicas that %s", async (_, runStore) => {
    const { erased, tools } = office();
    const replicas = await Promise.all([1, 2, 3].map(() => overHttp(createToolset(tools, { runStore }))));
    const yes = answerTo(await replicas[0](name, 7));
    await Promise.all([...replicas, ...replicas].map((call) => call(name, 7, yes)));
    expect(erased).toEqual([7]);
  });
});

test("a client of 2025 is asked, and cannot bring an answer that was given elsewhere", async () => {
  const { erased, tools } = office();
  const modern = await overStdio(createToolset(tools))("erase", 7);
  const send = connection(createToolset(tools));
  const clientInfo = { name: "test", version: "1" };
  const hello = { protocolVersion: "2025-06-18", capabilities: { elicitation: {} }, clientInfo };
  await send({ id: 1, method: "initialize", params: hello });
  const params = { name: "erase", arguments: { id: 7 } };
  const asked = await send({ id: 2, method: "tools/call", params });
  expect((await send({ id: asked.id, result: YES })).result.isError).toBeFalsy();
  await send({ id: 3, method: "tools/call", params: { ...params, ...answerTo(modern) } });
  expect(erased).toEqual([7]);
});

test("while the store is down, nobody is asked and no answer is taken", async () => {
  const { erased, tools } = office();
  const runStore = memoryStore();
  const call = await overHttp(createToolset(tools, { runStore }));
  const yes = answerTo(await call("erase", 7));
  runStore.chargeRun = () => Promise.reject(new Error("Down."));
  for (const more of [yes, {}]) expect((await call("erase", 7, more)).content[0].text).toContain("could not reach");
  expect(erased).toEqual([]);
});

test("an AI SDK history that is sent again makes its approved call once", async () => {
  const { erased, tools } = office();
  const runStore = memoryStore();
  const [toolCallId, input] = ["c1", { id: 7 }];
  const resume = (approvalId) => {
    const call = { type: "tool-call", toolCallId, toolName: "erase", input };
    const messages = [
      { role: "assistant", content: [call, { type: "tool-approval-request", toolCallId, approvalId }] },
      { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] },
    ];
    return toAiSdkTools(createToolset(tools, { runStore }).startRun()).erase.execute(input, { toolCallId, messages });
  };
  expect((await resume("a1")).ok).toBe(true);
  expect((await resume("a1")).text).toContain("used before");
  expect((await resume("a2")).ok).toBe(true);
  expect(erased).toEqual([7, 7]);
});

test.for([false, true])(
  "a target is shown in the question, and read again where the answer comes (search: %s)",
  async (search) => {
    const account = { parameters: [inPath("id", integer)], get: { returns: object({ state: string }) }, delete: {} };
    const target = { tool: "t", where: { state: { value: "dormant" } } };
    const { api, generated } = await depot({
      spec: { paths: { "/accounts/{id}": account } },
      tools: { t: { internal: true }, erase: { operation: "DELETE /accounts/{id}", output: "none", target } },
    });
    const runStore = memoryStore();
    const [first, second] = await Promise.all(
      [1, 2].map(() => overHttp(createToolset(generated.tools, { runStore }), byName, search)),
    );
    api.reply({ json: { state: "dormant" } });
    const [seven, eight] = [await first("erase", 7), await first("erase", 8)];
    expect(JSON.stringify(seven.inputRequests)).toContain("dormant");
    expect((await second("erase", 7, answerTo(seven))).isError).toBeFalsy();
    api.reply({ json: { state: "active" } });
    expect((await second("erase", 8, answerTo(eight))).isError).toBe(true);
    expect(api.requests.map(({ line }) => line).filter((line) => !line.startsWith("GET"))).toEqual([
      "DELETE /accounts/7",
    ]);
  },
);
