// Which commit a review is of.
import path from "node:path";
import type { Revision } from "../review/page/types.js";
import { git } from "./base-lock.js";

/** Undefined where git has no commit to name. A review needs none, so that is no error. */
export async function revisionOf(whitelistFile: string): Promise<Revision | undefined> {
  const { dir, base: name } = path.parse(whitelistFile);
  const answers = await Promise.all([
    git(dir, "rev-parse", "HEAD", "--show-prefix"),
    git(dir, "ls-tree", "HEAD", "--", name),
    // A spec may be anywhere in the checkout. Untracked files are left out, since the page itself may be one.
    git(dir, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no"),
  ]).catch(() => undefined);
  if (!answers) return undefined;
  const [head, committed, edits] = answers;
  const [commit = "", folder = ""] = head.split("\n");
  return { commit, path: folder + name, modified: committed === "" || edits !== "" };
}
