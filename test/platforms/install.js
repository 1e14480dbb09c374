// examples/deploy as a user has it: outside the checkout, with the packed toolmint and each platform installed.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { pack } from "../support/pack.js";
import { root, run } from "../support/project.js";
import { probeApi, probeSpec } from "./probes.js";

export const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-platforms-")));
/** For bundles, which must work with no node_modules above them, and for what platforms keep in a home folder. */
export const outside = `${home}-outside`;
export const example = path.join(home, "examples/deploy");

/** Nothing of npm's or of a proxy's is passed on, and no platform reports or looks for updates. */
export const quietEnv = {
  PATH: process.env.PATH,
  HOME: outside,
  NO_COLOR: "1",
  DO_NOT_TRACK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  DENO_NO_UPDATE_CHECK: "1",
};

export async function must(command, args, cwd, env = quietEnv) {
  const { code, output, stdout } = await run(command, args, { cwd, env });
  expect(code, `${command} ${args.join(" ")}\n${output}`).toBe(0);
  return stdout;
}

/** A program in its maker's package for this machine. Their install scripts, which would link it, are not run. */
export function program(scope, file) {
  const folder = path.join(home, "node_modules", scope);
  const name = fs.readdirSync(folder).find((one) => !one.includes("musl"));
  return path.join(folder, name, file);
}

export const toolmint = (cwd, ...args) => must(path.join(home, "node_modules/.bin/toolmint"), args, cwd);

export async function install() {
  fs.mkdirSync(outside, { recursive: true });
  for (const file of ["package.json", "package-lock.json"]) {
    fs.copyFileSync(path.join(import.meta.dirname, file), path.join(home, file));
  }
  for (const folder of ["examples/deploy", "specs"]) {
    fs.cpSync(path.join(root, folder), path.join(home, folder), { recursive: true });
  }
  // npm hands its own settings to scripts, and they would point it at this checkout.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/.test(name)));
  const flags = ["--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts", "--no-update-notifier"];
  await must("npm", ["install", ...flags, `./${pack(home, env).filename}`], home, env);

  fs.writeFileSync(path.join(home, "probes.json"), JSON.stringify(probeSpec));
  for (const folder of [example, path.join(example, "next")]) {
    const file = path.join(folder, "toolmint.yaml");
    const whitelist = parse(fs.readFileSync(file, "utf8"));
    whitelist.apis.probes = { spec: path.relative(folder, path.join(home, "probes.json")), ...probeApi };
    fs.writeFileSync(file, stringify(whitelist, { aliasDuplicateObjects: false }));
    await toolmint(folder, "generate");
  }
}
