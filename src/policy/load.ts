// Reads policies, and keeps of each the rules that cover one whitelist.
import fs from "node:fs";
import path from "node:path";
import picomatch from "picomatch";
import { type Diagnostic, hasErrors, type Place } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import type { Severity } from "../review/findings/catalogue.js";
import { validate } from "../whitelist/faults.js";
import { repositoryPath } from "../whitelist/locate.js";
import { isAnchorHolder, isEntries, parseYaml, readSettings } from "../whitelist/read.js";
import { type PolicyData, policySchema, type Rule } from "./schema.js";

export interface Policy extends Omit<PolicyData, "rules" | "findings"> {
  file: string;
  /** Its path as reports give it. */
  name: string;
  findings: Record<string, Severity>;
  /** Those that cover the whitelist. */
  rules: [name: string, rule: Rule][];
  placeOf(...keys: (string | number)[]): Place;
}

const folderGlob = (glob: string) =>
  path.posix.normalize(glob.replaceAll("\\", "/").replace(/^!?\/*/, "")).replace(/\/$/, "");

/** A folder covers all that is below it. A glob that starts with `!` leaves folders out. */
function covers(globs: string[], policyFile: string, whitelistFile: string): boolean {
  const dir = path.dirname(policyFile);
  const isInside = whitelistFile.startsWith(path.join(dir, path.sep));
  const steps = path.relative(dir, isInside ? whitelistFile : fs.realpathSync(whitelistFile)).split(path.sep);
  const paths = steps.map((_, depth) => steps.slice(0, depth + 1).join("/"));
  const matches = (glob: string) => {
    const isMatch = picomatch(folderGlob(glob), { dot: true, nocase: true });
    return folderGlob(glob) === "." || paths.some((each) => isMatch(each));
  };
  const [included, excluded] = [globs.filter((glob) => glob[0] !== "!"), globs.filter((glob) => glob[0] === "!")];
  return (included.length === 0 || included.some(matches)) && !excluded.some(matches);
}

/** Undefined, with errors in `diagnostics`, if any part of it is at fault. */
export function parsePolicy(
  file: string,
  text: string,
  whitelistFile: string,
  diagnostics: Diagnostic[],
): Policy | undefined {
  const document = parseYaml(file, text);
  diagnostics.push(...document.diagnostics);
  if (hasErrors(document.diagnostics)) return undefined;
  const placeOf = (...keys: (string | number)[]) => document.placeOf(keys);
  if (document.value === null)
    diagnostics.push({
      severity: "warning",
      message: "This policy is empty, so it forbids nothing.",
      place: placeOf(),
    });
  const value = document.value ?? {};
  if (!isEntries(value)) {
    diagnostics.push({
      severity: "error",
      message: "A policy must be a map, with keys such as rules.",
      place: placeOf(),
    });
    return undefined;
  }
  for (const key of Object.keys(value)) if (isAnchorHolder(document, key)) delete value[key];
  const { data, faults } = validate(policySchema, value);
  for (const { path: at, message, hint } of faults)
    diagnostics.push({ severity: "error", message, hint, place: placeOf(...at) });
  if (!data) return undefined;

  const rules = Object.entries(data.rules ?? {});
  for (const [name, rule] of rules) {
    for (const [index, glob] of (rule.for ?? []).entries()) {
      const { base } = picomatch.scan(folderGlob(glob));
      if (fs.existsSync(path.join(path.dirname(file), base))) continue;
      const message = `There is no folder ${base}, so this part of the rule "${name}" covers nothing.`;
      const hint = "A folder is named from the policy's own.";
      diagnostics.push({ severity: "warning", message, hint, place: placeOf("rules", name, "for", index) });
    }
  }
  const findings = (data.findings ?? {}) as Policy["findings"];
  const covering = rules.filter(([, rule]) => !rule.for || covers(rule.for, file, whitelistFile));
  return { ...data, file, name: repositoryPath(file), rules: covering, findings, placeOf };
}

export function loadPolicies(files: string[], whitelistFile: string, diagnostics: Diagnostic[]): Policy[] {
  return files.flatMap((file) => {
    try {
      return parsePolicy(file, readSettings(file), whitelistFile, diagnostics) ?? [];
    } catch (error) {
      diagnostics.push(diagnosticOf(error));
      return [];
    }
  });
}
