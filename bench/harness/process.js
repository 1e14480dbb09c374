import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const inBench = (file) => fileURLToPath(new URL(`../${file}`, import.meta.url));
export const inRoot = (file) => inBench(`../${file}`);
export const TOOLMINT = inRoot("dist/cli.js");

// Nothing else is inherited: no proxy, no token, and no variable that sends a peer to another host.
const { PATH, HOME } = process.env;
const ENVIRONMENT = { PATH, HOME, NO_COLOR: "1", DO_NOT_TRACK: "1" };

const NODE = [process.execPath, "--require", inBench("programs/probe.cjs")];

/**
 * Starts a Node program. `usage()` resolves with the next report of its CPU time and peak memory. The program of
 * another `interpreter` must make those reports itself.
 */
export function startNode(args, { cwd, env, stderr = "pipe", interpreter: [command, ...flags] = NODE } = {}) {
  // With its temporary files inside its project, emptying `.cache` takes every cache from a process.
  const TMPDIR = cwd ? path.join(cwd, ".cache") : os.tmpdir();
  fs.mkdirSync(TMPDIR, { recursive: true });
  const startedAt = performance.now();
  const child = spawn(command, [...flags, ...args], {
    cwd,
    env: { ...ENVIRONMENT, TMPDIR, ...env },
    stdio: ["pipe", "pipe", stderr, "pipe"],
  });
  const reports = createInterface(child.stdio[3])[Symbol.asyncIterator]();
  const usage = async () => JSON.parse((await reports.next()).value ?? "{}");
  return { child, startedAt, usage, exited: once(child, "exit") };
}

/** Runs a Node program to its end. `value` is its wall-clock time in ms. */
export async function runNode(args, { exitCodes = [0], ...options } = {}) {
  const { child, startedAt, usage, exited } = startNode(args, options);
  child.stdin.end();
  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  const [code, signal] = await exited;
  const value = performance.now() - startedAt;
  const [stdout, stderr] = await output;
  if (!exitCodes.includes(code)) {
    throw new Error(`exit ${code ?? signal}: ${(stderr + stdout).trim().slice(0, 600)}`);
  }
  return { value, ...(await usage()), stdout, stderr };
}

/** Runs one of programs/, which measures itself and prints its sample as JSON. */
export async function runProgram(name, input, options) {
  const { stdout, memoryMb } = await runNode([inBench(`programs/${name}.js`), JSON.stringify(input)], options);
  return { memoryMb, ...JSON.parse(stdout) };
}

export function typecheck(entry, cwd) {
  const flags = "--noEmit --strict --skipLibCheck --module nodenext --target es2022 --types node".split(" ");
  return runNode(["--max-old-space-size=8192", inRoot("node_modules/typescript/bin/tsc"), ...flags, entry], { cwd });
}
