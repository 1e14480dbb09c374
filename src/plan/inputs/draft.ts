// What planning a tool's inputs builds up, before arguments have their final names.
import type { InputRule, Source, Target, TimeBound } from "../../runtime/descriptor.js";
import { mediaKindOf } from "../../runtime/media-types.js";
import type { InputRules } from "../../whitelist/schema.js";
import type { Keys } from "../reporter.js";
import type { ToolPlanning } from "../tool.js";
import type { ValueSchema } from "../types.js";
import type { Argument, ArgumentPath } from "./arguments.js";
import type { Offer, Slot } from "./offer.js";
import type { RuleNode } from "./rule-tree.js";

export type DraftPlacement = { to: Target; required?: true } & (
  | { argument: Argument }
  | { parts: (string | Argument)[] }
  | { supplied: Partial<Source & { sameAs: Target }> }
);

/** One source of a `from` or `linksFrom`, as the whitelist writes it. */
export interface NamedVoucher {
  rule: "from" | "linksFrom";
  source: string | { context: string };
  keys: Keys;
}

/** `keys` lead to the rules. */
export const namedVouchers = (rules: Pick<InputRules, NamedVoucher["rule"]>, keys: Keys): NamedVoucher[] =>
  (["from", "linksFrom"] as const).flatMap((rule) =>
    [rules[rule] ?? []].flat().map((source) => ({ rule, source, keys: [...keys, rule] })),
  );

export interface Draft extends ToolPlanning {
  offer: Offer;
  /** The names that the API binds in this tool. */
  boundNames: string[];
  arguments: Argument[];
  placements: DraftPlacement[];
  together: { given: ArgumentPath[]; needs: ArgumentPath[] }[];
  copies: { source: Target; isRequired: boolean; keys: Keys }[];
  from: ({ at: ArgumentPath } & NamedVoucher)[];
  timeBounds: ({ at: ArgumentPath } & Omit<TimeBound, "path">)[];
  conversions: ({ at: ArgumentPath } & Omit<InputRule, "arg">)[];
  context: Map<string, ValueSchema>;
}

/** One input, as the walk over the operation meets it. */
export interface InputField extends Pick<Slot, "name" | "target" | "schema" | "example"> {
  description?: string | undefined;
  rule: RuleNode | undefined;
  isRequiredBySpec: boolean;
  parentIsWhole: boolean;
  /** Its parent is in every request, or in every item of its list. */
  parentIsSent: boolean;
  /** The argument that holds its parent. Without one, it is an argument itself. */
  holder: ArgumentPath | undefined;
}

export interface Exposure {
  /** What stays of it inside its parent's argument. */
  schema?: ValueSchema | undefined;
  required?: boolean;
  /** The flat arguments that it makes. */
  lifted: Argument[];
  /** Those of them that must be given whenever its parent is sent. */
  needs: Argument[];
}

export const nothingExposed = (): Exposure => ({ lifted: [], needs: [] });

/** Whether the input travels in a style, where null and an empty list send nothing, and not as JSON. */
export function isInText({ offer }: Draft, { target: [location, name = "", inner] }: InputField): boolean {
  if (location !== "body") {
    const parameter = offer.parameters.find((slot) => slot.in === location && slot.name === name);
    return mediaKindOf(parameter?.contentType ?? "") !== "json";
  }
  // A form writes an object as JSON, unless it is given a style.
  return offer.body?.kind !== "json" && (inner === undefined || offer.body?.encoding?.get(name)?.style !== undefined);
}

export const whole = (argument: Argument): ArgumentPath => ({ argument, fields: [] });
