import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { fitsInProcess, runInProcess } from "./command.js";
import { TSC, WITHOUT_CONFIG } from "./compiler.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));

const STRICTEST =
  "--strict --exactOptionalPropertyTypes --noUncheckedIndexedAccess --noUnusedLocals --noUnusedParameters " +
  "--noPropertyAccessFromIndexSignature --verbatimModuleSyntax --erasableSyntaxOnly --isolatedModules";

export function run(command, args, options) {
  return new Promise((resolve) =>
    execFile(command, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr, output: stdout + stderr }),
    ),
  );
}

/** A user's project for one test, with the built toolmint installed. Objects in `files` are written as JSON or YAML. */
export function scratchProject(files = {}) {
  const parent = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-test-")));
  onTestFinished(() => fs.rmSync(parent, { recursive: true, force: true }));
  const dir = path.join(parent, "app");
  const at = (file) => path.join(dir, file);
  fs.mkdirSync(at("node_modules"), { recursive: true });
  fs.symlinkSync(root, at("node_modules/toolmint"), "junction");
  for (const name of ["zod", "@types"]) {
    fs.symlinkSync(path.join(root, "node_modules", name), at(`node_modules/${name}`), "junction");
  }
  let loads = 0;

  const project = {
    dir,
    at,
    config: at("toolmint.yaml"),
    exists: (file) => fs.existsSync(at(file)),
    read: (file) => fs.readFileSync(at(file), "utf8"),
    write(file, content) {
      const serialise = file.endsWith(".json")
        ? JSON.stringify
        : (value) => stringify(value, { aliasDuplicateObjects: false });
      fs.mkdirSync(path.dirname(at(file)), { recursive: true });
      fs.writeFileSync(
        at(file),
        typeof content === "string" || Buffer.isBuffer(content) ? content : serialise(content),
      );
    },
    toolmint: (...args) =>
      fitsInProcess(args)
        ? runInProcess(args, dir)
        : run(process.execPath, [path.join(root, "dist/cli.js"), ...args], { cwd: dir }),
    /** Imports TypeScript of the project, afresh. */
    async load(entry = "generated/index.ts", bundling = {}) {
      const outfile = at(`bundle-${loads++}.mjs`);
      await build({
        entryPoints: [at(entry)],
        outfile,
        bundle: true,
        format: "esm",
        platform: "node",
        packages: "external",
        ...bundling,
      });
      return import(pathToFileURL(outfile));
    },
    typecheck(entry = "generated/index.ts") {
      const flags = `${STRICTEST} --noEmit --skipLibCheck --module nodenext --target es2022 --types node`.split(" ");
      return run(process.execPath, [TSC, ...WITHOUT_CONFIG, ...flags, entry], { cwd: dir });
    },
  };
  for (const [file, content] of Object.entries({ "package.json": { type: "module" }, ...files }))
    project.write(file, content);
  return project;
}
