import { createToolset, defineTool } from "toolmint/runtime";
import { withSearch } from "toolmint/search";
import { expect, test } from "vitest";
import { z } from "zod";
import { depot, object } from "../support/depot.js";
import { embedded } from "./fixture.js";
import { call, connect, post } from "./json-rpc.js";

const body = object({ id: { type: "integer", format: "int64" }, rate: { type: "number" } });
const request = (name, args) =>
  `{"jsonrpc":"2.0","id":1000000000000000,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`;

test("a number is sent with the digits that it came with, or refused", async () => {
  const { project, toolset, api } = await depot({ spec: { paths: { "/rates": { post: { body } } } } });
  const url = await embedded(toolset, { search: true });
  const { child, next } = await connect(project);
  const ways = [
    (args) => child.stdin.write(`${request("t", args)}\n`) && next(),
    (args) => post(url, request("t", args)),
    (args) => post(url, `[${request("t", args)}]`),
    (args) => post(url, request("call_tool", `{"name":"t","arguments":${args}}`)),
  ];
  for (const send of ways) {
    expect(await send('{"id":9007199254740993,"rate":0.1}')).toMatchObject({ id: 1e15 });
    expect(api.requests.pop().body).toBe('{"id":9007199254740993,"rate":0.1}');
    for (const args of ['{"rate":0.12345678901234567891}', '{"rate":1e-400}']) {
      const { result } = await send(args);
      expect(api.requests.pop()?.body, args).toBe(result.isError ? undefined : args);
    }
  }
  await withSearch(toolset).call("call_tool", '{"name":"t","arguments":{"id":9007199254740993}}');
  expect(api.last.body).toBe('{"id":9007199254740993}');
});

test("a hand-written tool's data is sent as its text has it, though it is not JSON", async () => {
  const execute = () => ({ total: 9007199254740993n, bays: new Set(["B2"]) });
  const toolset = createToolset([defineTool({ name: "count", description: "Count.", input: z.object({}), execute })]);
  const { result } = await call(await embedded(toolset, { structuredContent: true }), "count", {});
  expect(result.structuredContent).toEqual({ data: { total: "9007199254740993", bays: ["B2"] } });
});
