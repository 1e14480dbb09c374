// What the parts of a request share: how each value is encoded, and whose fault it is if one cannot be sent.
import type { Parameter, Placement, RequestDescriptor, Target } from "../descriptor.js";
import { invalidInput, misconfigured } from "../failure.js";
import { getOwn } from "../json.js";
import { formatPath } from "../paths.js";
import { type PairLocation, reservedNames } from "./reserved.js";
import { type Pair, Unsendable, wellFormed } from "./styles.js";

export class RequestWriter {
  readonly request: RequestDescriptor;
  readonly #placements: Placement[];
  readonly #checkNames: ReturnType<typeof reservedNames> | undefined;

  constructor(request: RequestDescriptor) {
    this.request = request;
    this.#placements = request.inputs ?? [];
    this.#checkNames = request.reserved && reservedNames(request);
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
  checkedPairs(location: PairLocation, name: string, write: () => Pair[]): Pair[] {
    return this.writing([location, name], () => {
      const pairs = write();
      if (pairs.length === 0) this.checkOptional(location, name);
      this.#checkNames?.(location, name, pairs);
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
