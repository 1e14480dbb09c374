// The text of hooks and workflows, and of the project's files that they import, for the review page.
import fs from "node:fs";
import path from "node:path";
import { reasonOf } from "../diagnostics/failure.js";
import { filesOfHook } from "../review/code.js";
import type { SourceFile } from "../review/page/types.js";
import type { ToolCode } from "../review/reports/page-data.js";
import type { Whitelist } from "../whitelist/load.js";
import { repositoryRoot } from "../whitelist/locate.js";
import { codeText, readCode, SCRIPT } from "./code.js";
import { isInside, realPath } from "./files.js";
import { isIgnored } from "./git.js";
import { hooksOf } from "./hooks.js";

/** The whitelist's keys, where the descriptor has other names for them. */
const KEYS: Record<string, string> = { load: "run", when: "cache.when" };

/** The page is handed round, and a pull request can name or link any file of the machine that makes it. */
async function contentOf(file: string, root: string | undefined): Promise<Omit<SourceFile, "path">> {
  try {
    const real = fs.realpathSync(file);
    if (root && !isInside(root, real)) return { fault: "it is outside the repository" };
    if (!SCRIPT.test(real)) return { fault: "it is not JavaScript or TypeScript" };
    if (root && (await isIgnored(real))) return { fault: "git ignores it" };
    return { text: codeText(fs.readFileSync(real)) };
  } catch (error) {
    return { fault: reasonOf(error) };
  }
}

export async function codeOf(whitelist: Whitelist): Promise<ToolCode[]> {
  const hooks = hooksOf(whitelist);
  if (hooks.length === 0) return [];
  const dir = realPath(whitelist.dir);
  const { locked } = await readCode(whitelist, hooks);

  const sources = new Map<string, SourceFile>();
  for (const name of new Set(hooks.flatMap(({ reference }) => filesOfHook(reference, locked))))
    sources.set(name, { path: name, ...(await contentOf(path.resolve(dir, name), repositoryRoot(dir))) });
  return hooks.map(({ tool, key, exportName, reference }) => ({
    tool,
    key: KEYS[key] ?? key,
    exportName,
    files: filesOfHook(reference, locked).flatMap((name) => sources.get(name) ?? []),
  }));
}
