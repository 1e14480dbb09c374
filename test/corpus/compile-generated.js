// Runs a command that generates tools from each spec of a corpus, and then type-checks them all as one program.
// Usage: node test/corpus/compile-generated.js <command> [arguments]
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { TSC, WITHOUT_CONFIG } from "../support/compiler.js";

const FLAGS =
  "--noEmit --strict --exactOptionalPropertyTypes --noUncheckedIndexedAccess --skipLibCheck " +
  "--module nodenext --target es2022 --types node";

function must(command, args, options) {
  if (spawnSync(command, args, { stdio: "inherit", ...options }).status !== 0) throw new Error(`${command} failed.`);
}

// Inside the package, generated code finds toolmint by its own name. It stays there if it does not compile.
const kept = path.join(import.meta.dirname, "../../.cache/corpus");
fs.rmSync(kept, { recursive: true, force: true });
fs.mkdirSync(kept, { recursive: true });

const [command, ...args] = process.argv.slice(2);
const preload = `--require ${JSON.stringify(path.join(import.meta.dirname, "keep-generated.cjs"))}`;
const NODE_OPTIONS = `${process.env.NODE_OPTIONS ?? ""} ${preload}`;
must(command, args, { env: { ...process.env, NODE_OPTIONS, KEEP_GENERATED: kept } });

const entries = fs.readdirSync(kept).map((name) => path.join(kept, name, "index.ts"));
if (entries.length === 0) throw new Error(`${command} generated nothing.`);
must(process.execPath, [TSC, ...WITHOUT_CONFIG, ...FLAGS.split(" "), ...entries], { cwd: kept });
console.log(`The tools of ${entries.length} specs compile.`);
fs.rmSync(kept, { recursive: true });
