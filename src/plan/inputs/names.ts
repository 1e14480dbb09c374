// Finds the input that a name in the whitelist means.

import { EACH_ITEM, type Target } from "../../runtime/descriptor.js";
import { formatPath } from "../../runtime/paths.js";
import { declares, isListOnly } from "../../spec/schema.js";
import type { Schema } from "../../spec/types.js";
import { nonEmpty } from "../compact.js";
import { followPath, joinTokens, type PathStep, type PathToken, suggestPath, type Tree, tokenize } from "../paths.js";
import type { Keys, Reporter } from "../reporter.js";
import { specTree } from "../spec-tree.js";
import { isNamed, type Offer, type Slot, sameName } from "./offer.js";

export interface NamedInput {
  slot: Slot;
  /** The fields inside the slot. */
  steps: PathStep<Schema[]>[];
  /** The spec does not mention one of the fields: it is a key of a free-form map. */
  isUndeclared: boolean;
}

export function targetOf({ slot, steps }: NamedInput): Target {
  const parents = [[slot.schema], ...steps.map(({ node }) => node)];
  return [
    ...slot.target,
    ...steps.flatMap(({ key }, index) => (isListOnly(parents[index] ?? []) ? [EACH_ITEM, key] : [key])),
  ] as Target;
}

export const labelOf = (target: readonly string[]) => formatPath(target.filter((key) => key !== EACH_ITEM));

/** Without its location, unless it is the whole body. */
export const shortLabelOf = (target: Target) => labelOf(target.length > 1 ? target.slice(1) : target);

function inside(slot: Slot, path: PathToken[]): NamedInput[] {
  const steps = followPath(path, [slot.schema], specTree);
  if (!steps) return [];
  const isUndeclared = steps.some(({ key }, index) => !declares(steps[index - 1]?.node ?? [slot.schema], key));
  return [{ slot, steps, isUndeclared }];
}

function matches({ parameters, body }: Offer, path: PathToken[], location?: string): NamedInput[] {
  // A parameter's own name may hold dots, so it can be any start of the path.
  const heads = path.map((_, index) => joinTokens(path.slice(0, index + 1)));
  const found = parameters
    .filter((slot) => (location ?? slot.location) === slot.location)
    .flatMap((slot) =>
      heads.flatMap((head, index) => (isNamed(slot, head) ? inside(slot, path.slice(index + 1)) : [])),
    );
  const mayBeField = body && (location === "body" || (!location && !isListOnly([body.schema])));
  return mayBeField ? [...found, ...inside(body, path)] : found;
}

/** What the spec declares comes before a key of a free-form map, and a plain name before a qualified one. */
function bestReadings(offer: Offer, path: PathToken[]): NamedInput[] {
  const [plain, qualified] = [matches(offer, path), matches(offer, path.slice(1), path[0]?.text)];
  const declared = (list: NamedInput[]) => nonEmpty(list.filter(({ isUndeclared }) => !isUndeclared));
  return (
    declared(plain) ??
    declared(qualified) ??
    nonEmpty(qualified) ??
    nonEmpty(plain.filter(({ slot }) => slot.location !== "body")) ??
    (offer.body ? inside(offer.body, path) : [])
  );
}

export function findInput(offer: Offer, name: string, keys: Keys, report: Reporter): NamedInput | undefined {
  const found = bestReadings(offer, tokenize(name));
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    const choices = found.map((input) => labelOf(targetOf(input))).join(" or ");
    return report.error(keys, `The input ${name} is ambiguous.`, `Write ${choices}.`);
  }
  const unqualified = name.replace(/^(path|query|header|cookie|body)\./, "");
  if (offer.withheld.some((parameter) => sameName(parameter.name, unqualified))) {
    const message = `${name} is a credential or a header that the host sets, and never an input.`;
    return report.error(keys, message, "Set it under the API's auth or headers.");
  }
  return report.error(keys, `The operation has no input ${name}.`, suggestInput(offer, unqualified));
}

function suggestInput({ parameters, body }: Offer, name: string): string {
  const roots = new Map<string, Schema[]>(parameters.map((slot) => [slot.name, [slot.schema]]));
  for (const key of body ? specTree.keys([body.schema]) : [])
    roots.set(key, specTree.step([(body as Slot).schema], key) ?? []);
  if (body && roots.size === parameters.length) roots.set("body", [body.schema]);
  const tree: Tree<Schema[] | null> = {
    step: (node, key) => (node ? specTree.step(node, key) : roots.get(key)),
    keys: (node) => (node ? specTree.keys(node) : roots.keys()),
  };
  return suggestPath(tokenize(name), null, tree);
}
