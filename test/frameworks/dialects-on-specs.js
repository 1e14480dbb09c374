// node test/frameworks/dialects-on-specs.js <folder of specs>
// Makes a tool of every operation, and puts each through every dialect: the provider's checks must pass, and sampled
// arguments must come back unchanged. No tool is called.
import "./support/offline.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { Validator } from "@cfworker/json-schema";
import { buildSync } from "esbuild";
import { sample } from "openapi-sampler";
import { withDialect } from "../../dist/dialects.js";
import { createToolset } from "../../dist/runtime.js";
import { asModelWrites } from "../adapters/obedient-model.js";
import { CHECKS } from "./support/dialect-checks.js";
import { root } from "./support/install.js";

/** A folder with an openapi.yaml is one spec in many files. */
function specsIn(place) {
  if (!fs.statSync(place).isDirectory()) return /\.(json|ya?ml)$/.test(place) ? [place] : [];
  const entry = path.join(place, "openapi.yaml");
  return fs.existsSync(entry) ? [entry] : fs.readdirSync(place).flatMap((name) => specsIn(path.join(place, name)));
}

async function toolsOf(spec) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-dialects-"));
  const toolmint = (...args) =>
    execFileSync(process.execPath, [path.join(root, "dist/cli.js"), ...args], {
      cwd,
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    });
  try {
    fs.mkdirSync(path.join(cwd, "node_modules"));
    fs.symlinkSync(root, path.join(cwd, "node_modules/toolmint"), "junction");
    fs.symlinkSync(path.join(root, "node_modules/zod"), path.join(cwd, "node_modules/zod"), "junction");
    toolmint("init", spec, "--all");
    toolmint("generate");
    const outfile = path.join(cwd, "tools.mjs");
    buildSync({
      entryPoints: [path.join(cwd, "generated/index.ts")],
      outfile,
      bundle: true,
      format: "esm",
      packages: "external",
    });
    return (await import(pathToFileURL(outfile))).tools;
  } finally {
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}

const isValid = (value, schema) => new Validator(structuredClone(schema), "2020-12").validate(value).valid;

/** The fewest arguments and the most, where the sampler manages valid ones. */
function samplesOf(schema) {
  return [true, false].flatMap((skipNonRequired) => {
    try {
      const args = JSON.parse(JSON.stringify(sample(schema, { skipNonRequired, quiet: true })));
      return isValid(args, schema) ? [args] : [];
    } catch {
      return [];
    }
  });
}

async function tryDialect(toolset, dialect, samples, tally) {
  // In place of a call, it gives back the arguments that the runtime would get.
  const caller = withDialect({ ...toolset, call: (_, args) => args }, { dialect, onMisfit: "portable" });
  const [definition] = caller.definitions();
  if (caller.misfits.length > 0) return tally.misfits++;
  CHECKS[dialect](definition);
  for (const args of dialect === "portable" ? [] : samples) {
    const written = asModelWrites(args, definition.inputSchema);
    assert.ok(written, "valid arguments cannot be said");
    assert.ok(!definition.strict || isValid(written, definition.inputSchema), "valid arguments are refused");
    assert.deepEqual(await caller.call(definition.name, written), args, "arguments come back changed");
    tally.roundTrips++;
  }
  return tally.passed++;
}

const specs = process.argv.slice(2).flatMap((place) => specsIn(path.resolve(place)));
if (specs.length === 0) {
  console.error("Usage: node test/frameworks/dialects-on-specs.js <folder of specs>");
  process.exit(2);
}
const tallies = Object.fromEntries(
  Object.keys(CHECKS).map((name) => [name, { passed: 0, misfits: 0, faults: 0, roundTrips: 0 }]),
);
for (const spec of specs) {
  const tools = await toolsOf(spec);
  console.log(`${path.relative(".", spec)}: ${tools.length} tools`);
  for (const tool of tools) {
    const samples = samplesOf(tool.inputSchema);
    for (const [dialect, tally] of Object.entries(tallies)) {
      try {
        await tryDialect(createToolset([tool]), dialect, samples, tally);
      } catch (error) {
        tally.faults++;
        process.exitCode = 1;
        console.log(`  ${tool.name} in ${dialect}: ${error.message.split("\n")[0]}`);
      }
    }
  }
}
console.table(tallies);
