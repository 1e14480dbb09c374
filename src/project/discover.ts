// Finds every whitelist of a repository. One that is missed is under no policy, so this goes by content as well as name.
import fs from "node:fs";
import path from "node:path";
import { decodeText } from "../diagnostics/read-text.js";
import { lockFileOf, repositoryRoot } from "../whitelist/locate.js";
import { git } from "./git.js";

const DEFAULT_NAME = /^toolmint\.ya?ml$/;
const WHITELIST_SHAPE = [/^["']?apis["']?[ \t]*:/m, /\b(spec|extends)["']?[ \t]*:/, /\btools["']?[ \t]*:/];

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

function isWhitelist(file: string, files: Set<string>): boolean {
  if (DEFAULT_NAME.test(path.basename(file))) return true;
  const hasLock = files.has(lockFileOf(file));
  if (!hasLock && file.endsWith(".json")) return false;
  const { text } = decodeText(fs.readFileSync(file));
  return hasLock ? /\bapis["']?\s*:/.test(text) : WHITELIST_SHAPE.every((mark) => mark.test(text));
}

/** `orphans` are locks whose whitelist is gone: their tools still run, and nothing checks them. */
export async function discover(root: string): Promise<{ whitelists: string[]; orphans: string[] }> {
  const settings = (await filesIn(root)).filter((file) => /\.(ya?ml|json)$/i.test(file));
  const files = new Set(settings.filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile()).sort());
  const whitelists = [...files].filter((file) => isWhitelist(file, files));
  const locks = new Set(whitelists.map(lockFileOf));
  const orphans = [...files].filter((file) => path.basename(file) === "toolmint.lock.json" && !locks.has(file));
  return { whitelists, orphans };
}
