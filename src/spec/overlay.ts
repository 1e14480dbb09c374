// OpenAPI Overlay 1.0 and 1.1: https://spec.openapis.org/overlay/v1.1.0.html

import fs from "node:fs";
import path from "node:path";
import { exec } from "jsonpath-rfc9535";
import { type Diagnostic, DiagnosticError, orFault } from "../diagnostics/diagnostic.js";
import { isObject } from "../runtime/json.js";
import type { SpecDocument } from "./document.js";
import { SpecError, SpecNode } from "./node.js";
import { type Container, deepCopy, faultsIn, setEntry, spellingAt } from "./parse/entries.js";
import type { References } from "./references.js";
import { readValue } from "./values.js";

/** A place in a document. The root has a container made for it. */
type EntryRef = { container: Container; key: string; isRoot?: boolean };

const ACTION_KEYS = ["target", "description", "update", "remove", "copy"];
const NEEDS_OBJECT = "The target is an object, so it needs an object to merge. To delete it, use remove: true.";
const valueAt = ({ container, key }: EntryRef) => (Object.hasOwn(container, key) ? container[key] : undefined);

/** Changes the spec in place, and returns the overlay's errors and warnings. */
export function applyOverlay(file: string, spec: SpecDocument, references: References): Diagnostic[] {
  const overlay = SpecNode.rootOf(references.open(file));
  const at = (node: SpecNode, severity: Diagnostic["severity"], message: string): Diagnostic => ({
    severity,
    message,
    place: node.document.placeOf(node.path),
  });
  try {
    // All of an overlay is used, so all of it is checked.
    readValue(overlay);
  } catch (error) {
    if (error instanceof SpecError)
      return [{ severity: "error", message: error.message, place: error.diagnostic.place }];
    throw error;
  }
  if (!Array.isArray(overlay.fields.actions)) return [at(overlay, "error", "An overlay needs a list of actions.")];

  // `extends` lets an overlay change one of a spec's other files.
  const extended = path.resolve(path.dirname(file), overlay.text("extends") ?? spec.file);
  const isPart = extended.startsWith(path.dirname(spec.file) + path.sep) && fs.existsSync(extended);
  const data = (isPart ? references.open(extended) : spec).editableData();

  return overlay
    .get("actions")
    .children()
    .flatMap((action) => {
      const outcome = orFault(() => applyAction(action, data));
      if (outcome instanceof DiagnosticError)
        return outcome.diagnostic.place ? outcome.diagnostic : at(action, "error", outcome.message);
      return outcome ? [] : at(action, "warning", `The target ${action.text("target")} matches nothing in the spec.`);
    });
}

/** Whether the target matched anything. */
function applyAction(action: SpecNode, data: unknown): boolean {
  const unknown = Object.keys(action.fields).find((key) => !ACTION_KEYS.includes(key) && !key.startsWith("x-"));
  if (unknown) throw new DiagnosticError(`An overlay action has no key ${unknown}; it has ${ACTION_KEYS.join(", ")}.`);
  const target = action.text("target");
  if (target === undefined) throw new DiagnosticError("An overlay action needs a target.");
  const targets = select(data, target);

  if (action.flag("remove")) {
    remove(targets);
    return targets.length > 0;
  }
  const source = sourceOf(action, data);
  // The source may lie inside a target, and must not change while it is copied.
  const update: EntryRef = { container: {}, key: "update" };
  replace(update, source);
  for (const entry of targets) {
    const value = valueAt(entry);
    if ((entry.isRoot || isObject(value)) && !isObject(valueAt(update))) throw new DiagnosticError(NEEDS_OBJECT);
    if (Array.isArray(value) && !Array.isArray(valueAt(update))) replace(endOf(value), update);
    else merge(entry, update);
  }
  return targets.length > 0;
}

function sourceOf(action: SpecNode, data: unknown): EntryRef {
  const copy = action.text("copy");
  const { update } = action.fields;
  if (copy === undefined) {
    if (update === undefined) throw new DiagnosticError("An overlay action needs update, copy or remove: true.");
    return { container: action.fields, key: "update" };
  }
  if (update !== undefined && update !== null)
    throw new DiagnosticError("An overlay action cannot have both update and copy.");
  const [source, ...others] = select(data, copy);
  if (source && others.length === 0) return source;
  throw new DiagnosticError(`copy must match one node, and ${copy} matches ${source ? others.length + 1 : "nothing"}.`);
}

/** Each matching node once, though JSONPath may select it several times. */
function select(data: unknown, query: string): EntryRef[] {
  const entries = new Map<string, EntryRef>();
  try {
    exec(data as Parameters<typeof exec>[0], query, (_, steps) => {
      const keys = steps.map((step) => (typeof step === "string" ? unescapeStep(step) : String(step)));
      const container = keys.slice(0, -1).reduce((parent, step) => parent[step] as Container, data as Container);
      const key = keys.at(-1);
      const entry = key === undefined ? { container: { data }, key: "data", isRoot: true } : { container, key };
      entries.set(JSON.stringify(keys), entry);
    });
  } catch (error) {
    if (error instanceof DiagnosticError) throw error;
    throw new DiagnosticError(`${query} is not valid JSONPath: ${(error as Error).message}`);
  }
  return [...entries.values()];
}

/** The library gives steps as a normalized path spells them. */
const unescapeStep = (step: string): string => JSON.parse(`"${step.replaceAll("\\'", "'").replaceAll('"', '\\"')}"`);

function remove(entries: EntryRef[]): void {
  if (entries.some(({ isRoot }) => isRoot)) throw new DiagnosticError("An overlay cannot remove the whole document.");
  // Items leave holes at first, so that the other indexes stay true.
  for (const { container, key } of entries) {
    delete container[key];
    faultsIn(container)?.delete(key);
  }
  for (const list of new Set(entries.map(({ container }) => container))) {
    if (!Array.isArray(list)) continue;
    const kept = Object.keys(list);
    for (const [index, key] of kept.entries()) setEntry(list, String(index), list[key], spellingAt(list, key));
    list.length = kept.length;
  }
}

const endOf = (list: unknown[]): EntryRef => ({ container: list as unknown as Container, key: String(list.length) });

function replace({ container, key }: EntryRef, source: EntryRef): void {
  setEntry(container, key, deepCopy(valueAt(source)), spellingAt(source.container, source.key));
  faultsIn(container)?.delete(key);
}

/** Objects merge, lists join, and any other value replaces the old one. */
function merge(target: EntryRef, source: EntryRef): void {
  const [old, update] = [valueAt(target), valueAt(source)];
  if (Array.isArray(old) && Array.isArray(update)) {
    for (const key of Object.keys(update)) replace(endOf(old), { container: update as unknown as Container, key });
  } else if (isObject(old) && isObject(update)) {
    for (const key of Object.keys(update)) merge({ container: old, key }, { container: update, key });
  } else if (update === null && typeof old === "object" && old !== null) {
    throw new DiagnosticError(`null cannot be merged into ${target.key}. To delete it, use remove: true.`);
  } else replace(target, source);
}
