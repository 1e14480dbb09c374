// What a diff starts from: one lock file, or the files of a git ref, whose whitelists may have moved since.
import fs from "node:fs";
import path from "node:path";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { decodeText, readText } from "../diagnostics/read-text.js";
import type { Lock } from "../review/lock.js";
import { bestPairs } from "../review/pairing.js";
import { parseLock } from "../review/parse-lock.js";
import { operationText } from "../runtime/descriptor.js";
import { getOrInsert } from "../runtime/maps.js";
import { lockFileOf } from "../whitelist/locate.js";
import { isInside, relativePath } from "./files.js";
import { git, gitBytes } from "./git.js";

/** A repository at one ref. Files are named by the real, absolute paths that a checkout would give them. */
export interface Snapshot {
  files: Set<string>;
  read(file: string): Promise<string>;
  /** Of any file, and not only those in `files`. Undefined if the ref has none. */
  bytesOf(file: string): Promise<Buffer | undefined>;
  /** Undefined if the ref has none. */
  lockOf(whitelistFile: string): Promise<Lock | undefined>;
}

/** Undefined if the base is no file, and so must be a ref. */
export async function readBaseFile(base: string): Promise<Lock | undefined> {
  if (!fs.existsSync(base) || fs.statSync(base).isDirectory()) return undefined;
  // A pull request could add a file named `origin/main`, and be compared with that.
  if (await treeOf(base, process.cwd()).catch(() => undefined)) {
    const hint = `Remove the file, or write ./${base} to compare with it.`;
    throw new DiagnosticError(`The base "${base}" is both a file and a git ref.`, { hint });
  }
  if (!/\.ya?ml$/i.test(base)) return parseLock(readText(base), base);
  throw new DiagnosticError(`The base ${base} is not a lock.`, { hint: `A whitelist's lock is ${lockFileOf(base)}.` });
}

function whyNoBase(base: string, error: unknown): string {
  const { stderr = "", code } = error as { stderr?: Buffer; code?: unknown };
  if (base === "") return "It is empty. Is the variable that holds it set?";
  if (base.endsWith(".json") && !base.includes(":")) return `There is no file ${path.resolve(base)}.`;
  if (code === "ENOENT") return `Cannot run git: ${reasonOf(error)}.`;
  if (String(stderr).startsWith("fatal:")) return String(stderr).trim();
  return "Name one branch, tag or commit. A shallow clone has only its own: fetch the base first.";
}

async function treeOf(ref: string, dir: string): Promise<{ tree: string; top: string }> {
  const resolve = async (name: string) =>
    (await git(dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name)).trim();
  try {
    // `^main` resolves too, to a commit that is left out.
    const tree = await resolve(`${/^\w*/.exec(await resolve(ref))?.[0]}^{tree}`);
    return { tree, top: fs.realpathSync((await git(dir, "rev-parse", "--show-toplevel")).replace(/\n$/, "")) };
  } catch (error) {
    throw new DiagnosticError(`The base "${ref}" is neither a lock file nor a git ref.`, {
      hint: whyNoBase(ref, error),
    });
  }
}

/** A ref that does not exist is an error, so that a typing slip cannot pass. */
export async function openSnapshot(ref: string, dir: string): Promise<Snapshot> {
  const { tree, top } = await treeOf(ref, dir);
  const listing = await git(top, "ls-tree", "-r", "-z", "--name-only", tree);
  const settings = listing.split("\0").filter((name) => /\.(json|ya?ml)$/i.test(name));
  const files = new Set(settings.map((name) => path.join(top, name)));
  const label = (file: string) => `${ref}:${relativePath(top, file)}`;
  const texts = new Map<string, Promise<string>>();
  const read = (file: string) => getOrInsert(texts, file, readBlob);

  async function bytesOf(file: string): Promise<Buffer | undefined> {
    if (!isInside(top, file)) return undefined;
    const request = `${tree}:${relativePath(top, file)}\n`;
    const answer = await gitBytes(top, ["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], request);
    const start = answer.indexOf("\n") + 1;
    return answer.toString("utf8", 0, start) === "blob\n" ? answer.subarray(start, -1) : undefined;
  }

  async function readBlob(file: string): Promise<string> {
    const bytes = await bytesOf(file);
    if (!bytes) throw new DiagnosticError(`${label(file)} is not a file of the repository.`);
    return decodeText(bytes).text;
  }

  async function lockOf(whitelistFile: string) {
    const file = lockFileOf(whitelistFile);
    return files.has(file) ? parseLock(await read(file), label(file)) : undefined;
  }
  return { files, read, bytesOf, lockOf };
}

export interface Locked {
  /** The whitelist. */
  file: string;
  lock: Lock;
}

/** The ref's whitelists that have a lock: all of them, or those that have since been deleted. */
export async function lockedIn({ files, lockOf }: Snapshot, which: "all" | "gone"): Promise<Locked[]> {
  const found: Locked[] = [];
  for (const lockFile of [...files].filter((file) => file.endsWith(".lock.json"))) {
    const names = [".yaml", ".yml", ".json"].map((extension) => lockFile.replace(/\.lock\.json$/, extension));
    const file = names.find((name) => files.has(name));
    if (!file || (which === "gone" && names.some((name) => fs.existsSync(name)))) continue;
    const lock = await lockOf(file).catch((error) => {
      // Other programs have locks too.
      if (!(error instanceof DiagnosticError) || path.basename(lockFile) === "toolmint.lock.json") throw error;
    });
    if (lock) found.push({ file, lock });
  }
  return found;
}

/** Less alike than this, a whitelist is new, and all its tools are reported as such. */
const LEAST_LIKENESS = 0.5;

const toolsOf = ({ lock }: Locked) =>
  new Set(Object.entries(lock.tools).map(([name, { reach }]) => `${name} ${operationText(reach.request)}`));

/** New whitelist → the one that it was. The most alike are paired first, and then those whose paths share most. */
export function pairMoves(gone: Locked[], fresh: Locked[]): Map<string, Locked> {
  const pairs = fresh.flatMap((now) => {
    const [tools, steps] = [toolsOf(now), now.file.split(path.sep)];
    return gone.map((old) => {
      const before = [...toolsOf(old)];
      const likeness = before.filter((tool) => tools.has(tool)).length / Math.max(before.length, tools.size, 1);
      return { now, old, likeness, nearness: old.file.split(path.sep).filter((step) => steps.includes(step)).length };
    });
  });
  const ranked = pairs
    .filter(({ likeness }) => likeness >= LEAST_LIKENESS)
    .sort((a, b) => b.likeness - a.likeness || b.nearness - a.nearness);
  return new Map(bestPairs(ranked).map(({ now, old }) => [now.file, old]));
}
