// A real Redis for one test. It needs `redis-server` on the PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { freePort } from "./processes.js";

export async function startRedis() {
  const port = await freePort();
  const server = spawn("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no"]);
  onTestFinished(() => server.kill("SIGKILL"));
  await once(server, "spawn");
  for await (const line of createInterface(server.stdout)) {
    if (line.includes("Ready to accept connections")) return { server, url: `redis://127.0.0.1:${port}` };
  }
  throw new Error("redis-server did not start");
}
