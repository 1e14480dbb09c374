// Reads policies, and keeps of each the rules whose `for` covers one whitelist.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { type Diagnostic, hasErrors, type Place } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import type { ReviewPolicy } from "../review/findings/catalogue.js";
import { isObject } from "../runtime/json.js";
import { isAnchorHolder, parseYaml, readSettings } from "../whitelist/document.js";
import { validate } from "../whitelist/faults.js";
import { repositoryPath, repositoryRoot } from "../whitelist/locate.js";
import { operationGlob } from "./operations.js";
import { type PolicyData, type PolicyRule, policySchema } from "./schema.js";

export interface Policy extends ReviewPolicy {
  file: string;
  /** Those that cover the whitelist, and those of the whole file. */
  rules: [name: string, rule: PolicyRule][];
  allRules: Policy["rules"];
  reads: string[];
  placeOf(...keys: (string | number)[]): Place;
}

interface ParsedPolicy {
  /** Absent if any part of it is at fault. */
  policy?: Policy;
  diagnostics: Diagnostic[];
}

function policyOf(file: string, data: PolicyData, placeOf: Policy["placeOf"]): Policy {
  const rules = Object.entries(data.rules ?? {});
  const reads = data.reads ?? [];
  const readGlobs = reads.map(operationGlob);
  return {
    file,
    name: repositoryPath(file),
    rules,
    allRules: rules,
    reads,
    listsAsRead: (tool) => readGlobs.some((matches) => matches(tool.operation, tool)),
    findings: (data.findings ?? {}) as Policy["findings"],
    personal: data.personal ?? [],
    secret: data.secret ?? [],
    placeOf,
  };
}

export function parsePolicy(file: string, text: string): ParsedPolicy {
  const document = parseYaml(file, text);
  const diagnostics = [...document.diagnostics];
  if (hasErrors(diagnostics)) return { diagnostics };
  const placeOf = (...keys: (string | number)[]) => document.placeOf(keys);
  const tell = (severity: Diagnostic["severity"], message: string) =>
    diagnostics.push({ severity, message, place: placeOf() });

  if (document.value === null) tell("warning", "This policy is empty, so it forbids nothing.");
  const value = document.value ?? {};
  if (!isObject(value)) {
    tell("error", "A policy must be a map, with keys such as rules.");
    return { diagnostics };
  }
  for (const key of Object.keys(value)) if (isAnchorHolder(document, key)) delete value[key];
  const { data, faults } = validate(policySchema, value);
  for (const { path, message, hint } of faults)
    diagnostics.push({ severity: "error", message, hint, place: placeOf(...path) });
  return { policy: data && policyOf(file, data, placeOf), diagnostics };
}

/** The policy with only the rules that cover this whitelist. */
export const policyOver = (whitelistFile: string, policy: Policy): Policy => ({
  ...policy,
  rules: policy.rules.filter(([, rule]) => !rule.for || coversWhitelist(rule.for, policy.file, whitelistFile)),
});

/** The whitelists of a repository share their policies, so a file is parsed again only if its text differs. */
const lastParsed = new Map<string, ParsedPolicy & { text: string }>();

function readPolicy(file: string): ParsedPolicy {
  const text = readSettings(file);
  const known = lastParsed.get(file);
  const parsed = known?.text === text ? known : { text, ...parsePolicy(file, text) };
  lastParsed.set(file, parsed);
  return parsed;
}

export function loadPolicies(files: string[], whitelistFile: string, diagnostics: Diagnostic[]): Policy[] {
  return files.flatMap((file) => {
    try {
      const { policy, diagnostics: faults } = readPolicy(file);
      diagnostics.push(...faults);
      return policy ? policyOver(whitelistFile, policy) : [];
    } catch (error) {
      diagnostics.push(diagnosticOf(error));
      return [];
    }
  });
}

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

/** Whether a rule's `for` covers this whitelist. */
function coversWhitelist(globs: string[], policyFile: string, whitelistFile: string): boolean {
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
