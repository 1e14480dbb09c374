// Differences between a response and its spec. A report holds names and types, never a value.
import type { Call } from "../call.js";
import type { Kept } from "../descriptor.js";
import { isObject, largeDigitsOf } from "../json.js";
import type { Shape } from "./project.js";

const MAX_REPORTS = 20;

type Report = (shape: Shape, expected: string, received: string) => void;

/** Raises an event for each kind of difference in one response, once. */
export function driftEvents(call: Call): DriftWatch {
  const reported = new Set<string>();
  return new DriftWatch(({ path }, expected, received) => {
    if (reported.size >= MAX_REPORTS || reported.has(`${received} ${path}`)) return;
    reported.add(`${received} ${path}`);
    call.emit({ type: "drift", path, expected, received });
  });
}

/** Watches the projection of one response. */
export class DriftWatch {
  readonly report: Report;
  /** For each place where objects have come, the named fields that none of them has had. */
  readonly #lacking = new Map<Shape, NonNullable<Shape["fields"]>>();

  constructor(report: Report) {
    this.report = report;
  }

  /** Sees each scalar and object, beside what the spec promised there. */
  inspect(shape: Shape, value: unknown): void {
    if (shape.fields && isObject(value)) {
      const before = this.#lacking.get(shape) ?? shape.fields;
      if (before.length === 0) return;
      const lacking = before.filter(({ key }) => !Object.hasOwn(value, key));
      this.#lacking.set(shape, lacking);
    } else if (!isPromised(shape.options, value)) {
      this.report(shape, kindsOf(shape), value === null ? "null" : typeof value);
    }
  }

  reportMissing(): void {
    for (const { shape } of [...this.#lacking.values()].flat()) this.report(shape, kindsOf(shape), "missing");
  }
}

function kindOf(option: Kept): string {
  if (typeof option === "object") return "object";
  return option.startsWith("=") ? "enum" : option;
}

const kindsOf = ({ options }: Shape) => [...new Set(options.map(kindOf))].join(" or ");

function isPromised(options: Kept[], value: unknown): boolean {
  if (value === null) return options.includes("null") || options.includes("scalar");
  if (typeof value === "object") return false;
  if (options.includes(typeof value as Kept) || options.includes("scalar")) return true;
  if (typeof value !== "string") return Number.isInteger(value) && options.includes("integer");
  const isLargeInteger = options.some((option) => option === "integer" || option === "number") && largeDigitsOf(value);
  return options.includes(`=${value}`) || Boolean(isLargeInteger);
}
