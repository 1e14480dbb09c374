// A real Redis for one test. It needs `redis-server` on the PATH.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createInterface } from "node:readline";
import { createClient } from "redis";
import { onTestFinished } from "vitest";
import { dataFolder, freePort } from "./processes.js";

export async function startRedis(...more) {
  const port = await freePort();
  const settings = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--appendonly", "no", ...more];
  const cwd = dataFolder();
  const server = spawn("redis-server", settings, { cwd });
  onTestFinished(() => {
    server.kill("SIGKILL");
    fs.rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  });
  await once(server, "spawn");
  for await (const line of createInterface(server.stdout)) {
    if (line.includes("Ready to accept connections")) return { server, port, url: `redis://127.0.0.1:${port}` };
  }
  throw new Error("redis-server did not start");
}

/** A connection for one test. */
export async function connectTo(url, connect = createClient) {
  const client = await connect({ url })
    .on("error", () => {})
    .connect();
  onTestFinished(() => client.destroy());
  return client;
}
