// Reads the lock that a diff starts from: a file, or the whitelist's lock as a git ref has it.
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { type Lock, parseLock } from "../review/lock.js";
import { lockFileOf } from "../whitelist/locate.js";

export async function git(cwd: string, ...args: string[]): Promise<string> {
  // A git hook may get GIT_DIR alone, and git would then take any folder for the top of the checkout.
  const env = process.env.GIT_WORK_TREE ? process.env : { ...process.env, GIT_DIR: undefined };
  const options = { cwd, env, maxBuffer: 2 ** 29 };
  return (await promisify(execFile)("git", ["--literal-pathspecs", ...args], options)).stdout;
}

function whyNoBase(base: string, error: unknown): string {
  const { stderr = "", code } = error as { stderr?: string; code?: unknown };
  if (base === "") return "It is empty. Is the variable that holds it set?";
  if (base.endsWith(".json") && !base.includes(":")) return `There is no file ${path.resolve(base)}.`;
  if (code === "ENOENT") return `Cannot run git: ${reasonOf(error)}.`;
  if (stderr.startsWith("fatal:")) return stderr.trim();
  return "Name one branch, tag or commit. A shallow clone has only its own: fetch the base first.";
}

async function treeOf(ref: string, dir: string): Promise<string> {
  const resolve = async (name: string) =>
    (await git(dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name)).trim();
  try {
    // `^main` resolves too, to a commit that is left out.
    return await resolve(`${/^\w*/.exec(await resolve(ref))?.[0]}^{tree}`);
  } catch (error) {
    throw new DiagnosticError(`The base "${ref}" is neither a lock file nor a git ref.`, {
      hint: whyNoBase(ref, error),
    });
  }
}

/** Undefined if the ref has no lock. A base that does not exist is an error, so that a typing slip cannot pass. */
export async function readBaseLock(base: string, whitelistFile: string): Promise<Lock | undefined> {
  const isReadable = fs.existsSync(base) && !fs.statSync(base).isDirectory();
  if (isReadable && /\.ya?ml$/i.test(base)) {
    throw new DiagnosticError(`The base ${base} is not a lock.`, {
      hint: `A whitelist's lock is ${lockFileOf(base)}.`,
    });
  }
  if (isReadable) return parseLock(fs.readFileSync(base, "utf8"), base);
  const { dir, base: name } = path.parse(lockFileOf(whitelistFile));
  const tree = await treeOf(base, dir);
  if (!(await git(dir, "ls-tree", tree, "--", name))) return undefined;
  return parseLock(await git(dir, "cat-file", "blob", `${tree}:./${name}`), `${base}:${name}`);
}
