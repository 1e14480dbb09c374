// Finds a repository's whitelists, and the locks and generated tools that none of them accounts for.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, DiagnosticError, orFault } from "../diagnostics/diagnostic.js";
import { decodeText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { groupBy } from "../runtime/maps.js";
import { keysAt, parseYaml } from "../whitelist/document.js";
import { lockFileOf, repositoryRoot } from "../whitelist/locate.js";
import { isFile, isInside, realPath } from "./files.js";
import { git } from "./git.js";
import { sourceOf } from "./out-dir.js";
import type { ProjectResult } from "./prepare.js";

const DEFAULT_NAME = /^toolmint\.ya?ml$/;
const APIS = /^["']?apis["']?[ \t]*:/m;
const KEYS_OF_AN_API = [/\b(spec|extends)["']?[ \t]*:/, /\btools["']?[ \t]*:/];
const KEYS_OF_A_LOCK = [/"format"\s*:\s*\d/, /"apis"\s*:/, /"tools"\s*:/, /"schemas"\s*:/];

const textOf = (file: string) => decodeText(fs.readFileSync(file)).text;
const hasAll = (text: string, marks: RegExp[]) => marks.every((mark) => mark.test(text));

function walk(dir: string): string[] {
  return fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(dir, entry.name);
    if (!entry.isDirectory()) return file;
    return entry.name === "node_modules" || entry.name === ".git" ? [] : walk(file);
  });
}

/** What git tracks or would track. Without git, everything. Installed packages are never the repository's own. */
async function filesIn(root: string): Promise<string[]> {
  const listing =
    repositoryRoot(root) &&
    (await git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").catch(() => undefined));
  if (listing === undefined) return walk(root);
  const own = listing.split("\0").filter((name) => name !== "" && !/(^|\/)node_modules\//.test(name));
  return [...new Set(own)].map((name) => path.join(root, name));
}

/** Other programs have locks too. */
const isOurLock = (file: string) =>
  path.basename(file) === "toolmint.lock.json" || (file.endsWith(".lock.json") && hasAll(textOf(file), KEYS_OF_A_LOCK));

/** Sound YAML with keys of its own and no `apis`, as a CI job that is named after toolmint is. */
function isOtherSettings(file: string, text: string): boolean {
  const document = orFault(() => parseYaml(file, text));
  if (document instanceof DiagnosticError || document.diagnostics.length > 0) return false;
  const keys = keysAt(document.value, []);
  return keys.length > 0 && !keys.includes("apis");
}

/** One that is missed is under no policy, so this goes by content as well as name, and takes a file in doubt. */
function isWhitelist(file: string, files: Set<string>): boolean {
  const hasLock = files.has(lockFileOf(file));
  if (!hasLock && file.endsWith(".json")) return false;
  const text = textOf(file);
  const hasAnApi = hasAll(text, KEYS_OF_AN_API);
  if (DEFAULT_NAME.test(path.basename(file))) return hasLock || hasAnApi || !isOtherSettings(file, text);
  return hasLock ? /\bapis["']?\s*:/.test(text) : hasAnApi && APIS.test(text);
}

export interface Discovered {
  root: string;
  whitelists: string[];
  /** Locks whose whitelist is gone. */
  orphans: string[];
  /** Every file of the repository. */
  files: string[];
}

export async function discover(root: string): Promise<Discovered> {
  const files = (await filesIn(root)).sort();
  const settings = new Set(files.filter((file) => /\.(ya?ml|json)$/i.test(file) && isFile(file)));
  const evident = [...settings].filter((file) => isWhitelist(file, settings));
  const claimed = new Set(evident.map(lockFileOf));
  const unclaimed = new Set([...settings].filter((file) => !claimed.has(file) && isOurLock(file)));
  // Whatever has become of its text, the file beside such a lock was its whitelist.
  const broken = [...settings].filter((file) => unclaimed.has(lockFileOf(file)) && !file.endsWith(".json"));
  for (const file of broken) unclaimed.delete(lockFileOf(file));
  return { root, whitelists: [...evident, ...broken].sort(), orphans: [...unclaimed], files };
}

/** Errors for the locks and tools that no whitelist has written as it is now. They may still run, and nothing checks them. */
export function leftovers({ root, orphans, files }: Discovered, agents: ProjectResult[]): Diagnostic[] {
  const outDirs = new Set(agents.map(({ outDir }) => outDir));
  const removed = new Set(agents.flatMap(({ changes }) => changes.map(({ file }) => file)));
  const failed = new Set(agents.filter(({ ok }) => !ok).map(({ whitelist }) => realPath(whitelist)));
  const strays = files
    .filter((file) => file.endsWith(".ts") && !outDirs.has(path.dirname(file)) && !removed.has(file) && isFile(file))
    .flatMap((file) => {
      const source = sourceOf(file);
      if (!source) return [];
      // A whitelist with errors may not have told its outDir, and one above `root` is not this run's to judge.
      const isUnknown = isFile(source) && (failed.has(realPath(source)) || isAbove(root, source));
      return isUnknown ? [] : [{ dir: path.dirname(file), name: path.basename(file), source }];
    });

  const ofLocks = orphans.map((lock): Diagnostic => {
    const hint = "If the agent is retired, remove its lock and its generated tools too.";
    return { severity: "error", message: `${displayPath(lock)} belongs to no whitelist.`, hint };
  });
  const ofTools = [...groupBy(strays, ({ dir }) => dir)].map(([dir, own]): Diagnostic => {
    const sources = [...new Set(own.map(({ source }) => displayPath(source)))].join(", ");
    return {
      severity: "error",
      message: `${displayPath(dir)} holds tools from ${sources}, and is the outDir of no whitelist in the repository.`,
      hint: `They can still be called. Remove ${own.map(({ name }) => name).join(", ")}.`,
    };
  });
  // Outside a repository, nothing tells a build's output from a file that would be committed.
  return [...ofLocks, ...ofTools, ...(repositoryRoot(root) ? files.flatMap(standIn) : [])];
}

/** Loaders try these before `.ts`. */
const TRIED_FIRST = /\.(m?js|mts|tsx)$/;

/** An error if this file would be imported where a generated one is meant, as `refund.js` is for `refund.ts`. */
function standIn(file: string): Diagnostic[] {
  const tool = file.replace(TRIED_FIRST, ".ts");
  if (tool === file || !isFile(tool) || !isFile(file) || !sourceOf(tool)) return [];
  const message = `${displayPath(file)} may be loaded in place of ${path.basename(tool)}, and nothing checks it.`;
  return [{ severity: "error", message, hint: "Remove it. If a build writes it, have git ignore it." }];
}

/** In the repository, and outside the folder that is searched. */
const isAbove = (root: string, file: string) => !isInside(root, file) && isInside(repositoryRoot(root) ?? root, file);
