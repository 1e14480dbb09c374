// Runs git, and asks it which commit a review is of.

import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import type { Revision } from "../review/page/types.js";
import { repositoryRoot } from "../whitelist/locate.js";

export async function gitBytes(cwd: string, args: string[], input?: string): Promise<Buffer> {
  // A git hook may get GIT_DIR alone, and git would then take any folder for the top of the checkout.
  const env = process.env.GIT_WORK_TREE ? process.env : { ...process.env, GIT_DIR: undefined };
  const options = { cwd, env, maxBuffer: 2 ** 29, encoding: "buffer" } as const;
  const running = promisify(execFile)("git", ["--literal-pathspecs", ...args], options);
  // If git has failed, its exit says so.
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}

export const git = async (cwd: string, ...args: string[]) => (await gitBytes(cwd, args)).toString();

/** False outside a repository. */
export async function isIgnored(file: string): Promise<boolean> {
  const args = ["ls-files", "--others", "--ignored", "--exclude-standard", "--", path.basename(file)];
  return (await git(path.dirname(file), ...args).catch(() => "")) !== "";
}

/** Undefined where git has no commit to name. A review needs none, so that is no error. */
export async function revisionsOf(whitelistFiles: string[]): Promise<(Revision | undefined)[]> {
  const edits = new Map<string, Promise<string>>();
  const revisions: (Revision | undefined)[] = [];
  for (const file of whitelistFiles) {
    const { dir, base: name } = path.parse(file);
    const root = repositoryRoot(dir) ?? dir;
    // A spec may be anywhere in the checkout. Untracked files are left out, since the page itself may be one.
    if (!edits.has(root) && fs.existsSync(root))
      edits.set(root, git(root, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"));
    const answers = await Promise.all([
      git(dir, "rev-parse", "HEAD", "--show-prefix"),
      git(dir, "ls-tree", "HEAD", "--", name),
      edits.get(root),
    ]).catch(() => undefined);
    const [commit = "", folder = ""] = answers?.[0].split("\n") ?? [];
    revisions.push(answers && { commit, path: folder + name, modified: answers[1] === "" || answers[2] !== "" });
  }
  return revisions;
}
