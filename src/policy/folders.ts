// The globs under a rule's `for`.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { isLiteral, stepsInclude } from "../review/matching/globs.js";
import { repositoryPath, repositoryRoot } from "../whitelist/locate.js";

export const isExclusion = (glob: string) => glob.startsWith("!");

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

/** Whether a rule's `for` covers this whitelist. */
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

/** Git tracks what a sparse checkout has left off the disk too, and tags it `S`. */
function trackedFiles(dir: string): { file: string; isLeftOut: boolean }[] {
  const root = repositoryRoot(dir);
  if (!root) return [];
  const { stdout } = spawnSync("git", ["ls-files", "-z", "-t"], { cwd: root, encoding: "utf8", maxBuffer: 2 ** 29 });
  const entries = (stdout ?? "").split("\0");
  return entries.map((entry) => ({ file: path.join(root, entry.slice(2)), isLeftOut: entry.startsWith("S") }));
}

/** Whether a sparse checkout has left out an agent, whose specs are then unknown. */
export const lacksAgents = (dir: string) =>
  trackedFiles(dir).some(({ file, isLeftOut }) => isLeftOut && file.endsWith(".lock.json") && !fs.existsSync(file));

export function matchesAnyFolder(glob: string, policyFile: string): boolean {
  const dir = path.dirname(policyFile);
  const matches = matcherOf(glob, dir);
  for (const file of onDisk(path.join(dir, picomatch.scan(normalised(glob)).base))) if (matches(file)) return true;
  return trackedFiles(dir).some(({ file }) => matches(file));
}

/** The same glob from the repository's root, so that those of two policies can be compared. */
export const fromRoot = (glob: string, policyFile: string) =>
  normalised(path.posix.join(path.posix.dirname(repositoryPath(policyFile)), normalised(glob)));

/** A whitelist's own name is a step too, so `agents`, `agents/*` and `agents/**` cover the same ones. */
function stepsOf(glob: string): string[] {
  const steps = glob === "." ? [] : glob.split("/");
  if (!/^\*+$/.test(steps.at(-1) ?? "")) return steps;
  const parent = steps.slice(0, -1);
  return isLiteral(parent.at(-1) ?? "") ? parent : [...parent, "*"];
}

/** Whether one glob from the root covers every folder that another does. False where that cannot be told. */
export const folderGlobIncludes = (wide: string, narrow: string) =>
  stepsInclude([...stepsOf(wide), "**"], stepsOf(narrow));

/** Whether a glob from the root names one folder outright, and the whitelist is not in it. */
export const isFolderWithout = (glob: string, whitelistFile: string) =>
  !picomatch.scan(glob).isGlob && !folderGlobIncludes(glob, repositoryPath(whitelistFile));

/** Whether no folder is under both, since they spell out different names at one depth. */
export function foldersAreApart(first: string, second: string): boolean {
  const [a, b] = [first, second].map((glob) => picomatch.scan(glob.toLowerCase()).base.split("/"));
  const isName = (step: string | undefined) => Boolean(step) && step !== ".";
  return a?.some((step, depth) => isName(step) && isName(b?.[depth]) && step !== b?.[depth]) ?? false;
}

/** The folders beside the first one that a glob names and that does not exist, in its place. */
export function foldersNear(glob: string, policyFile: string): string[] {
  const steps = normalised(glob).split("/");
  const folderAt = (depth: number) => path.join(path.dirname(policyFile), ...steps.slice(0, depth));
  const depth = steps.findIndex((_, at) => !fs.existsSync(`${folderAt(at + 1)}/.`));
  if (depth === -1) return [];
  const siblings = fs.readdirSync(folderAt(depth), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return siblings.map(({ name }) => steps.with(depth, name).join("/"));
}
