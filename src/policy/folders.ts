// A rule's `for`: which whitelists it covers, and whether it names any folder at all.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { repositoryRoot } from "../whitelist/locate.js";
import type { PolicyRule } from "./schema.js";

const isExclusion = (glob: string) => glob.startsWith("!");

const normalised = (glob: string) =>
  path.posix.normalize(glob.replaceAll("\\", "/").replace(/^!?\/*/, "")).replace(/\/$/, "");

/** Tests a file below `dir`. A folder includes all that is below it. */
function matcherOf(glob: string, dir: string): (file: string) => boolean {
  if (normalised(glob) === ".") return () => true;
  const isMatch = picomatch(normalised(glob), { dot: true, nocase: true });
  return (file) => {
    const steps = path.relative(dir, file).split(path.sep);
    return steps[0] !== ".." && steps.some((_, depth) => isMatch(steps.slice(0, depth + 1).join("/")));
  };
}

export function coversWhitelist(globs: string[], policyFile: string, whitelistFile: string): boolean {
  const dir = path.dirname(policyFile);
  const file = whitelistFile.startsWith(path.join(dir, path.sep)) ? whitelistFile : fs.realpathSync(whitelistFile);
  const matches = (glob: string) => matcherOf(glob, dir)(file);
  const included = globs.filter((glob) => !isExclusion(glob));
  return (included.length === 0 || included.some(matches)) && !globs.filter(isExclusion).some(matches);
}

/** `start` and what is below it, nearest first. */
function* onDisk(start: string): Iterable<string> {
  const folders = fs.existsSync(start) ? [start] : [];
  yield* folders;
  for (const folder of folders) {
    for (const entry of fs.statSync(folder).isDirectory() ? fs.readdirSync(folder, { withFileTypes: true }) : []) {
      if (entry.name === "node_modules" || entry.name === ".git") continue;
      const file = path.join(folder, entry.name);
      yield file;
      if (entry.isDirectory()) folders.push(file);
    }
  }
}

/** These include what a sparse checkout has left off the disk. */
function trackedFiles(dir: string): string[] {
  const root = repositoryRoot(dir);
  if (!root) return [];
  const { stdout } = spawnSync("git", ["ls-files", "-z"], { cwd: root, encoding: "utf8", maxBuffer: 2 ** 29 });
  return (stdout ?? "").split("\0").map((name) => path.join(root, name));
}

function matchesAnyFolder(glob: string, policyFile: string): boolean {
  const dir = path.dirname(policyFile);
  const matches = matcherOf(glob, dir);
  for (const file of onDisk(path.join(dir, picomatch.scan(normalised(glob)).base))) if (matches(file)) return true;
  return trackedFiles(dir).some(matches);
}

/** A slip in a folder's name would leave its agents unguarded. One in an exclusion only guards more. */
export function unmatchedFolders(file: string, rules: [string, PolicyRule][]) {
  return rules.flatMap(([name, { for: globs = [], allowUnmatched }]) =>
    globs.flatMap((glob, index) =>
      allowUnmatched || isExclusion(glob) || matchesAnyFolder(glob, file) ? [] : { name, glob, index },
    ),
  );
}
