// Reads policies, and keeps of each the rules whose `for` covers one whitelist.

import { type Diagnostic, hasErrors, type Place } from "../diagnostics/diagnostic.js";
import { diagnosticOf } from "../diagnostics/failure.js";
import type { ReviewPolicy } from "../review/findings/catalogue.js";
import { operationGlob } from "../review/matching/operations.js";
import { ownCall } from "../review/matching/reached.js";
import { isObject } from "../runtime/json.js";
import { isAnchorHolder, parseYaml, readSettings } from "../whitelist/document.js";
import { validate } from "../whitelist/faults.js";
import { repositoryPath } from "../whitelist/locate.js";
import { coversWhitelist } from "./folders.js";
import { type PolicyData, type PolicyRule, policySchema } from "./schema.js";
import { slipsIn } from "./slips.js";

export interface Policy extends ReviewPolicy {
  file: string;
  /** Those that cover the whitelist, and those of the whole file. */
  rules: [name: string, rule: PolicyRule][];
  allRules: Policy["rules"];
  reads: string[];
  placeOf(...keys: (string | number)[]): Place;
}

interface ParsedPolicy {
  /** Absent if its shape is at fault. A slip in a glob leaves it readable, as a base to compare with. */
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
    listsAsRead: (tool) => readGlobs.some((matches) => matches(ownCall(tool))),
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
  for (const { path, message, hint } of data ? slipsIn(data) : faults)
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
