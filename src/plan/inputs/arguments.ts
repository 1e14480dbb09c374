// The flat arguments of a tool, and their names.

import type { Location } from "../../runtime/descriptor.js";
import { isSecretName } from "../../runtime/sensitive.js";
import { nonEmpty } from "../compact.js";
import { memoised } from "../memoised.js";
import type { Keys, Reporter } from "../reporter.js";
import type { Reach, SharedSchemas, ValueSchema } from "../types.js";
import { alternativesOf, schemasWithin } from "../values/alternatives.js";

export interface Argument {
  /** The wire name, until `nameArguments` settles it. */
  name: string;
  /** The whitelist chose the name. */
  isChosen: boolean;
  location: Location;
  keys: Keys;
  schema: ValueSchema;
  required: boolean;
}

/** An argument, or a field inside one. */
export interface ArgumentPath {
  argument: Argument;
  fields: string[];
}

const MAX_LENGTH = 64;
const LOCATIONS: Location[] = ["path", "query", "querystring", "header", "cookie", "body"];

/** Filters such as `sent<` and `sent>` differ only in these. */
const OPERATORS: Record<string, string> = { "<": "lt", "<=": "lte", ">": "gt", ">=": "gte", "!": "not", "!=": "not" };

export const identifierOf = memoised((wireName) => {
  const name = wireName
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[<>!]=?$/, (operator) => ` ${OPERATORS[operator]}`)
    .replace(/^\W+|\W+$/g, "")
    .replace(/\W+/g, "_")
    .replace(/^\d/, "_$&");
  return (name === "__proto__" ? "proto" : name).slice(0, MAX_LENGTH);
});

export function nameArguments(list: Argument[], report: Reporter): void {
  const taken = new Map<string, Argument>();
  // Whoever has the better right to a name comes first: a chosen name, then a parameter, then an unchanged spelling.
  const rank = ({ isChosen, location, name }: Argument) =>
    isChosen ? 0 : (location === "body" ? 3 : 1) + (identifierOf(name) === name ? 0 : 1);
  // Ties go by spelling, so that reordering a spec never swaps two arguments.
  const spelling = ({ name, location }: Argument) => `${name} ${LOCATIONS.indexOf(location)}`;
  const ranked = list.toSorted((a, b) => rank(a) - rank(b) || (spelling(a) < spelling(b) ? -1 : 1));
  const clashing = ranked.filter((argument) => {
    const name = identifierOf(argument.name);
    const holder = taken.get(name);
    if (holder?.isChosen)
      report.error(holder.keys, `Two arguments would be named ${name}.`, "Give one of them another name, with as.");
    if (holder || name === "") return true;
    taken.set(name, Object.assign(argument, { name }));
    return false;
  });
  for (const argument of clashing) {
    const identifier = identifierOf(argument.name);
    const base = [argument.location, identifier]
      .filter(Boolean)
      .join("_")
      .slice(0, MAX_LENGTH - 4);
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}_${count}`;
    // Nothing of the wire name is left, so the description has to carry it.
    if (identifier === "")
      argument.schema = {
        ...argument.schema,
        description: `${argument.name}. ${argument.schema.description ?? ""}`.trim(),
      };
    taken.set(name, Object.assign(argument, { name }));
  }
}

/** Inputs that hold a secret though their names do not say so: the spec marks them, or `as` has renamed them. */
export function secretNamesOf({ input, request }: Reach, shared: SharedSchemas): string[] | undefined {
  const isMarked = (schema: ValueSchema) =>
    schema.sensitive || alternativesOf(schema, shared).some(({ sensitive }) => sensitive);
  const marked = [...schemasWithin(input, shared)].flatMap(({ properties = {} }) =>
    Object.keys(properties).filter((name) => isMarked(properties[name] as ValueSchema)),
  );
  const renamed = (request.inputs ?? []).flatMap((placement) => {
    const sentAs = String(placement.to.at(-1));
    return "arg" in placement && placement.arg !== sentAs && isSecretName(sentAs) ? placement.arg : [];
  });
  return nonEmpty([...new Set([...marked, ...renamed])].filter((name) => !isSecretName(name)));
}
