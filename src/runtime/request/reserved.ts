// A name made from a key that the model chose must not pass for a declared one.
import { EACH_ITEM, type RequestDescriptor } from "../descriptor.js";
import { foldCase, keyText } from "../escape.js";
import { getOwn } from "../json.js";
import { type Pair, Unsendable } from "./styles.js";

export type PairLocation = "query" | "cookie" | "body";

/** Servers read `A[b]`, `a.b` and `[a][b]` alike. */
function stepsOf(name: string): string {
  const steps = foldCase((name.split("\0")[0] as string).trim()).split(/[[\].]/);
  return `${steps.filter(Boolean).join(".")}.`;
}

/** PHP reads a dot, a space or an unclosed bracket in a name as `_`. */
const flattened = (steps: string) => steps.replace(/[. ]/g, "_");

/** The wire names of the values that are bound inside objects, such as `filter[team]`. */
function boundNames({ inputs = [], parameters, body }: RequestDescriptor, location: string) {
  return inputs.flatMap(({ to: [place, owner = "", ...keys], ...source }) => {
    if (place !== location || keys.length === 0 || keys.includes(EACH_ITEM) || "arg" in source) return [];
    const encoding =
      place === "body"
        ? getOwn(body?.fields, owner)
        : parameters?.find((one) => one.in === place && one.name === owner);
    const [first, ...rest] = getOwn(encoding, "style") === "deepObject" ? [owner, ...keys] : keys;
    return { owner, name: first + rest.map((key) => `[${key}]`).join("") };
  });
}

/** The check is given the pairs that one parameter or form field, their `owner`, would send. */
function createNameCheck(request: RequestDescriptor, location: string, declared: string[]) {
  const bound = boundNames(request, location);
  const taken = [...declared, ...bound.map(({ name }) => name)].map((name) => ({ name, steps: stepsOf(name) }));

  return (owner: string | undefined, pairs: Pair[]): void => {
    for (const name of new Set(pairs.map((pair) => pair[0]))) {
      const isBound = (own: string) => name === own || (own.includes("[") && name.startsWith(`${own}[`));
      if (name === owner || bound.some((one) => one.owner === owner && isBound(one.name))) continue;
      const steps = stepsOf(name);
      const collides = (other: string) =>
        steps.startsWith(other) || other.startsWith(steps) || flattened(steps) === flattened(other);
      if (taken.some((other) => other.name !== owner && collides(other.steps))) {
        throw new Unsendable(`the key ${keyText(name)} cannot be set`);
      }
    }
  };
}

export function reservedNames(
  request: RequestDescriptor,
): (location: PairLocation, name: string, pairs: Pair[]) => void {
  const { reserved = {} } = request;
  const checks = new Map(
    Object.entries(reserved).map(([location, names]) => [location, createNameCheck(request, location, names)]),
  );
  return (location, name, pairs) => {
    // A field of a free-form body is itself a key that the model chose.
    const isChosen = location === "body" && !reserved.body?.includes(name);
    checks.get(location)?.(isChosen ? undefined : name, pairs);
  };
}
