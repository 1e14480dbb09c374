import { execFile } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { TSC } from "../support/compiler.js";
import { here } from "./support/install.js";

const compile = (config) =>
  new Promise((resolve) => {
    const args = [TSC, "--project", path.join(here, "types", config)];
    execFile(process.execPath, args, (error, stdout) => resolve({ stdout, failed: error !== null }));
  });

test.each([
  ["the frameworks accept the adapters' results, with their types, and the examples compile", "tsconfig.json"],
  ["the adapters compile against the real packages, in place of peers.d.ts", "tsconfig.adapters.json"],
])("%s", async (_, config) => {
  expect(await compile(config)).toEqual({ stdout: "", failed: false });
});
