// Clients in plain JSON-RPC, over HTTP and over stdio.
import { spawn } from "node:child_process";
import http from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { serveArgs } from "./fixture.js";

export const JSON_RPC = { "content-type": "application/json", accept: "application/json, text/event-stream" };
export const message = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });

/** Over node:http, since fetch does not let a test set Host. */
export async function post(url, body, headers) {
  const response = await new Promise((resolve, reject) =>
    http
      .request(url, { method: "POST", headers: { ...JSON_RPC, ...headers } }, resolve)
      .on("error", reject)
      .end(body),
  );
  const [json = "{}"] = (await text(response)).match(/\{.*\}/) ?? [];
  return { status: response.statusCode, headers: response.headers, ...JSON.parse(json) };
}
export const list = (url, headers) => post(url, message("tools/list"), headers);
export const namesAt = async (url, headers) => (await list(url, headers)).result.tools.map(({ name }) => name);
export const call = (url, name, args, headers, _meta) =>
  post(url, message("tools/call", { name, arguments: args, _meta }), headers);

export async function connect(project, ...flags) {
  const child = spawn(process.execPath, serveArgs(project, ...flags));
  onTestFinished(() => child.kill());
  const stderr = text(child.stderr);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let id = 0;
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  function request(method, params) {
    send({ id: ++id, method, params });
    return next();
  }
  async function next() {
    const { value, done } = await lines.next();
    if (done) throw new Error(await stderr);
    return JSON.parse(value);
  }
  const clientInfo = { name: "test", version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: { elicitation: {} }, clientInfo });
  send({ method: "notifications/initialized" });
  const call = async (name, args, _meta) => (await request("tools/call", { name, arguments: args, _meta })).result;
  return { child, stderr, request, next, call };
}
