import { createInterface } from "node:readline";
import { startNode } from "./process.js";

/**
 * The least that an MCP client over stdio can do, so that the figures are the server's.
 * With `onQuestion`, it stands for a user who ticks every box that the server shows.
 */
export async function withMcpServer(args, { onQuestion, ...options }, use) {
  const { child, startedAt, usage, exited } = startNode(args, { ...options, stderr: "ignore" });
  const waiting = new Map();
  let lastId = 0;
  createInterface(child.stdout).on("line", (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === "elicitation/create") return agree(id, params);
    if (error) waiting.get(id)?.reject(new Error(error.message));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
  });
  // A server that has gone is reported by its exit code, below.
  child.stdin.on("error", () => {});

  function send(message) {
    if (!child.stdin.writableCorked) {
      child.stdin.cork();
      process.nextTick(() => child.stdin.uncork());
    }
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
  function agree(id, { message, requestedSchema }) {
    onQuestion(message);
    const content = Object.fromEntries(Object.keys(requestedSchema.properties).map((box) => [box, true]));
    send({ id, result: { action: "accept", content } });
  }
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      send({ id: lastId, method, params });
    });
  const usageNow = () => child.kill("SIGUSR2") && usage();

  async function session() {
    const clientInfo = { name: "bench", version: "1" };
    const capabilities = onQuestion ? { elicitation: {} } : {};
    await request("initialize", { protocolVersion: "2025-06-18", capabilities, clientInfo });
    send({ method: "notifications/initialized" });
    const { tools } = await request("tools/list", {});
    return use({ tools, listedAfterMs: performance.now() - startedAt, request, usageNow });
  }
  const earlyExit = exited.then(([code]) => Promise.reject(new Error(`the server exited with ${code}`)));
  try {
    return await Promise.race([session(), earlyExit]);
  } finally {
    child.stdin.end();
    const patience = setTimeout(() => child.kill(), 2000);
    await exited;
    clearTimeout(patience);
  }
}
