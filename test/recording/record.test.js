import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { generate } from "toolmint";
import { defineTool } from "toolmint/runtime";
import { expect, test } from "vitest";
import { z } from "zod";
import { cli } from "../project/bins.js";
import { inRun, LARGE, LIST, mail, refund, refundFrom, shop, TOKEN, whitelistWith } from "./shop.js";

test("an entry is the audit record with its data, as plain JSON", async () => {
  const audit = [];
  const { record } = await shop();
  const entries = await record(
    (toolset) =>
      inRun(
        toolset,
        { id: "r", caller: "kim", userText: "Hello" },
        LIST,
        ["get_logo"],
        ["void", `{"serial":${LARGE}}`],
      ),
    { onAudit: (each) => audit.push(each) },
  );
  expect(JSON.parse(JSON.stringify(entries))).toStrictEqual(entries);
  const [user, ...calls] = entries;
  expect(user).toMatchObject({ recording: 1, type: "user", run: "r", caller: "kim", text: "Hello" });
  expect(calls).toMatchObject(JSON.parse(JSON.stringify(audit.map(({ time: _, ...rest }) => rest))));
  expect(calls[0].data[0]).toMatchObject({ id: "o1", serial: LARGE });
  expect(calls[1]).toMatchObject({ bytes: 4 });
  expect(calls[1]).not.toHaveProperty("data");
  expect(calls[2].input).toEqual({ serial: LARGE });
});

test("it holds no withheld field, no secret, and only the context that guards read", async () => {
  const leak = defineTool({
    name: "leak",
    description: "Returns its context.",
    effect: "read",
    input: z.object({}),
    execute: (_, { context }) => ({ said: context.accessToken, big: 1n, bytes: new Uint8Array(3) }),
  });
  const { record } = await shop(
    whitelistWith({
      get_order: { output: ["id", "note", "token"] },
      ...refundFrom({ context: "orders" }, { validate: "./hooks.js#check" }),
    }),
    { "hooks.js": "export const check = (_, { team, session }) => void [team, session.cookie];" },
  );
  const context = {
    orders: new Set(["o1"]),
    team: "blue",
    session: { cookie: "a-cookie" },
    plan: "unread-plan",
    accessToken: "a-users-own-token",
  };
  const calls = [
    ["get_order", { id: "o1" }],
    ["set_password", { password: "hunter-two" }],
    ["set_password", '{"password":"hunter-two","x":1}'],
    ["set_password", "password=hunter-two"],
    ["nothing", { key: TOKEN }],
    mail("a", TOKEN),
    ["leak"],
    refund("o1"),
  ];
  const entries = await record((toolset) => inRun(toolset, { context, userText: `My key is ${TOKEN}` }, ...calls), {
    more: [leak],
  });
  expect(entries).toHaveLength(calls.length + 1);
  expect(JSON.stringify(entries)).not.toMatch(
    /withheld-|shop-token|a-shown-token|hunter|a-cookie|unread-plan|own-token/,
  );
  expect(entries.at(-2).data).toEqual({ said: "[redacted]", big: "1", bytes: null });
  expect(entries.at(-1).outcome).toBe("ok");
  expect(entries.at(-1).context).toEqual({ orders: ["o1"], team: "blue" });
});

test("a listener that fails is reported, fails no call, and is waited for", async () => {
  const errors = [];
  const { record } = await shop();
  const onRecord = () => new Promise((_, reject) => setTimeout(reject, 5, new Error("full")));
  await record(async (toolset) => expect((await toolset.startRun({ userText: "Hi" }).call(...LIST)).ok).toBe(true), {
    onRecord,
    onError: ({ message }) => errors.push(message),
  });
  expect(errors).toEqual(["full", "full"]);
});

test("serve --record appends to a private file", async () => {
  const project = await shop();
  const whitelist = whitelistWith();
  whitelist.apis.shop.baseUrl = project.api.origin;
  project.write("toolmint.yaml", whitelist);
  await generate({ config: project.config });
  const server = spawn(process.execPath, [cli, "serve", "--record", "runs.jsonl"], { cwd: project.dir });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "test", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  await once(server.stdout, "data");
  send({ id: 2, method: "tools/call", params: { name: "list_orders", arguments: {} } });
  await once(server.stdout, "data");
  server.stdin.end();
  await once(server, "exit");
  expect(JSON.parse(project.read("runs.jsonl"))).toMatchObject({ tool: "list_orders", data: [{ id: "o1" }, {}] });
  if (process.platform !== "win32") expect(fs.statSync(project.at("runs.jsonl")).mode & 0o777).toBe(0o600);
});
