// The whitelist's output paths, checked against the spec and gathered into a tree.

import { didYouMean } from "../../diagnostics/suggest.js";
import type { FieldPath } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { ANY_SCHEMA, declares, throughLists } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { namedRules } from "../../whitelist/named-rules.js";
import type { OutputRules, ToolEntry } from "../../whitelist/schema.js";
import { followPath, type Step, suggestPath, tokenize } from "../paths.js";
import { type Keys, listNames, type Reporter } from "../reporter.js";
import { specTree } from "../spec-tree.js";

export interface Selection {
  /** Its scalar form is kept. */
  isLeaf: boolean;
  /** Everything inside it is kept. */
  isSubtree: boolean;
  children: Map<string, Selection>;
}

/** A path of `output` that the spec has. */
export interface FoundOutput {
  path: FieldPath;
  isSubtree: boolean;
  schemas: Schema[];
  rules: OutputRules;
  keys: Keys;
}

export function selectionOf(outputs: Pick<FoundOutput, "path" | "isSubtree">[]): Selection {
  const root = emptySelection();
  for (const { path, isSubtree } of outputs) path.reduce(childOf, root)[isSubtree ? "isSubtree" : "isLeaf"] = true;
  return root;
}

const emptySelection = (): Selection => ({ isLeaf: false, isSubtree: false, children: new Map() });

export const schemasAt = (roots: Schema[], path: FieldPath) =>
  path.reduce((schemas, key) => specTree.step(schemas, key) ?? [], roots);

/** Follows a path in the response, or says why it cannot. */
export function findOutput(path: string, roots: Schema[], keys: Keys, report: Reporter): Step<Schema[]>[] | undefined {
  const tokens = tokenize(path);
  const from = roots.length > 0 ? roots : [ANY_SCHEMA];
  const isMalformed = tokens.some(({ text, quoted }) => !quoted && (text === "" || text === "*"));
  if (isMalformed)
    return report.error(
      keys,
      `${path} is not a field path.`,
      "Write names joined by dots. Only an output's last name can be *.",
    );
  return (
    followPath(tokens, from, specTree) ??
    report.error(keys, `The response has no field ${path}.`, suggestPath(tokens, from, specTree))
  );
}

export function findOutputs(output: ToolEntry["output"], roots: Schema[], report: Reporter): FoundOutput[] {
  const found: FoundOutput[] = [];
  const trusted: string[] = [];
  for (const { name: path, rules, keys: inside } of namedRules<OutputRules>(output)) {
    const keys = ["output", ...inside];
    const isSubtree = /(?<=.)\.\*$/s.test(path);
    const steps =
      path === "*"
        ? report.error(keys, "* is not a field path.", "To keep the whole body, write output: all.")
        : findOutput(isSubtree ? path.slice(0, -2) : path, roots, keys, report);
    if (!steps) continue;
    const [followed, schemas] = [steps.map(({ key }) => key), steps.at(-1)?.node ?? []];
    const label = formatPath(followed);
    checkEnd(label, schemas, isSubtree, keys, report);

    const guess = firstGuess(steps, roots);
    const similar = guess && didYouMean(guess.key, specTree.keys(guess.parent));
    if (similar) report.warn(keys, `The spec does not describe ${label}, so it is taken on trust.`, similar);
    else if (guess) trusted.push(label);
    found.push({ path: followed, isSubtree, schemas, rules, keys });
  }
  if (trusted.length > 0) {
    const subject = trusted.length > 1 ? "they are" : "it is";
    report.warn(["output"], `The spec has no schema for ${listNames(trusted)}, so ${subject} taken on trust.`);
  }
  return found;
}

function childOf({ children }: Selection, key: string): Selection {
  const child = children.get(key) ?? emptySelection();
  children.set(key, child);
  return child;
}

/** A path ends at a scalar, or with `*` at an object. */
function checkEnd(label: string, schemas: Schema[], isSubtree: boolean, keys: Keys, report: Reporter): void {
  const types = throughLists(schemas)
    .map(({ type }) => type)
    .filter((type) => type !== "null");
  if (isSubtree && !types.some((type = "object") => type === "object")) {
    report.error(keys, `${label} is not an object, so it has no fields for * to keep.`, `Write ${label}.`);
  } else if (!isSubtree && types.length > 0 && types.every((type) => type === "object")) {
    const fields = listNames(specTree.keys(schemas));
    const hint = `${fields ? `Name fields of it: ${fields}. ` : ""}${label}.* keeps all of it.`;
    report.error(keys, `${label} is an object, and an output path must end at a scalar.`, hint);
  }
}

/** The first step of a path that the spec says nothing about. */
function firstGuess(steps: Step<Schema[]>[], roots: Schema[]) {
  return steps
    .map(({ key, node }, depth) => ({ key, node, parent: steps[depth - 1]?.node ?? roots }))
    .find(({ key, node, parent }) => !declares(parent, key) && throughLists(node).some(({ type }) => !type));
}
