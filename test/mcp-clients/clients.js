// The official clients: v1, and v2 on each revision of the protocol.
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";

const V2 = {
  Client: v2.Client,
  Stdio: StdioV2,
  Http: v2.StreamableHTTPClientTransport,
  elicitation: "elicitation/create",
  callTool: (client, params, options) => client.callTool(params, options),
};

export const CLIENTS = {
  v1: {
    Client: ClientV1,
    Stdio: StdioV1,
    Http: HttpV1,
    elicitation: ElicitRequestSchema,
    callTool: (client, params, options) => client.callTool(params, undefined, options),
  },
  "v2 on 2025": V2,
  "v2 on 2026": { ...V2, options: { versionNegotiation: { mode: { pin: "2026-07-28" } } } },
};

/** Connects to `url`, or to Node run with `args`. With `answer`, the client can ask its user. */
export async function connect(kind, { url, headers, fetch, authProvider, args, answer }) {
  const { Client, Stdio, Http, elicitation, callTool, options } = CLIENTS[kind];
  const client = new Client(
    { name: "test", version: "1" },
    { ...options, capabilities: answer ? { elicitation: {} } : {} },
  );
  const questions = [];
  if (answer) {
    client.setRequestHandler(elicitation, ({ params }) => {
      questions.push(params.message);
      return answer(params);
    });
  }
  await client.connect(
    url
      ? new Http(new URL(url), { requestInit: { headers }, fetch, authProvider })
      : new Stdio({ command: process.execPath, args, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());

  async function call(name, args, { _meta, ...callOptions } = {}) {
    const result = await callTool(client, { name, arguments: args, _meta }, callOptions);
    return { ...result, text: result.content[0].text };
  }
  return { call, questions, names: async () => (await client.listTools()).tools.map(({ name }) => name) };
}

export const YES = { action: "accept", content: { approve: true } };
