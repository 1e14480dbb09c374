// What the parts of a request share: how each value is encoded, which names are taken, and whose
// fault it is if one cannot be sent.

import { EACH_ITEM, type Parameter, type Placement, type RequestDescriptor, type Target } from "../descriptor.js";
import { foldCase, keyText } from "../escape.js";
import { invalidInput, misconfigured } from "../failure.js";
import { getOwn } from "../json.js";
import { formatPath } from "../paths.js";
import { type Pair, Unsendable, wellFormed } from "./styles.js";

export class RequestWriter {
  readonly request: RequestDescriptor;
  readonly #placements: Placement[];
  readonly #nameChecks = new Map<string, NameCheck>();

  constructor(request: RequestDescriptor) {
    this.request = request;
    this.#placements = request.inputs ?? [];
    for (const [location, names] of Object.entries(request.reserved ?? {})) {
      this.#nameChecks.set(location, createNameCheck(request, location, names));
    }
  }

  encodingOf(location: string, name: string): Partial<Parameter> {
    return this.request.parameters?.find((one) => one.in === location && one.name === name) ?? {};
  }

  /** A value that cannot be sent is `invalid_input` if the model can correct it, and else `misconfigured`. */
  writing<T>(target: Target, write: () => T): T {
    try {
      return write();
    } catch (error) {
      if (!(error instanceof URIError || error instanceof Unsendable)) throw error;
      const fault = error instanceof Unsendable ? error.message : "must be valid Unicode, with no lone surrogate";
      const names = [...new Set(argumentsAt(this.#placements, target))];
      if (names.length > 0) throw invalidInput(`${names.join(", ")}: ${fault}`);
      throw misconfigured(`the value bound to ${formatPath(target)} ${fault}`);
    }
  }

  /** Called when a parameter or form field puts nothing on the wire. */
  checkOptional(location: string, name: string): void {
    const here = this.#placements.filter(({ to }) => to[0] === location && to[1] === name);
    // A value from the host sets a scope, which must not lapse by writing nothing.
    if (here.some((input) => input.required || "env" in input || "context" in input)) {
      throw new Unsendable("cannot be null or empty");
    }
  }

  /** Writes one parameter's or form field's pairs, and checks their names. */
  checkedPairs(location: "query" | "cookie" | "body", name: string, write: () => Pair[]): Pair[] {
    return this.writing([location, name], () => {
      const pairs = write();
      if (pairs.length === 0) this.checkOptional(location, name);
      this.#nameChecks.get(location)?.(name, pairs);
      for (const [key] of pairs) wellFormed(key);
      return pairs;
    });
  }
}

const overlaps = (a: string[], b: string[]) => a.every((step, at) => at >= b.length || step === b[at]);

function argumentsAt(placements: Placement[], target: Target): string[] {
  return placements.flatMap((placement, at) => {
    if (!overlaps(placement.to, target)) return [];
    if ("sameAs" in placement) return argumentsAt(placements.slice(0, at), placement.sameAs);
    const parts = "template" in placement ? placement.template : [placement];
    return parts.flatMap((part) => (getOwn(part, "arg") as string | undefined) ?? []);
  });
}

/** It is given the pairs that one parameter or form field would send. */
type NameCheck = (field: string, pairs: Pair[]) => void;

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

/** A name made from a key that the model chose must not pass for a declared one. */
function createNameCheck(request: RequestDescriptor, location: string, declared: string[]): NameCheck {
  const bound = boundNames(request, location);
  const taken = [...declared, ...bound.map(({ name }) => name)].map((name) => ({ name, steps: stepsOf(name) }));

  return (field, pairs) => {
    // A field of a free-form body is itself a key that the model chose.
    const owner = location === "body" && !declared.includes(field) ? undefined : field;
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
