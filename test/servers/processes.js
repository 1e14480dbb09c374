// Starts real servers. The benchmark uses this too, so it does not import vitest.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const CONDA_BIN = fileURLToPath(new URL("../../scripts/conda-bin.sh", import.meta.url));
const START_WITHIN_MS = 60_000;

/** The folder that holds these conda-forge packages' programs. */
export const condaBin = (...packages) => execFileSync("bash", [CONDA_BIN, ...packages], { encoding: "utf8" }).trim();

export async function freePort() {
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

export const dataFolder = () => fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-server-"));

/** Resolves once `healthUrl` answers, to a function that stops the server and removes its folder. */
export async function startServer(command, args, options, healthUrl) {
  const server = spawn(command, args, { ...options, stdio: "ignore" });
  const stop = async () => {
    if (server.kill("SIGKILL")) await once(server, "exit");
    fs.rmSync(options.cwd, { recursive: true, force: true, maxRetries: 5 });
  };
  const isUp = async () => (await fetch(healthUrl)).ok;
  const deadline = Date.now() + START_WITHIN_MS;
  while (!(await isUp().catch(() => false))) {
    if (server.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`${command} did not start.`);
    }
    await sleep(100);
  }
  return stop;
}
