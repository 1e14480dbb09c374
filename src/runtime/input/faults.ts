// Says, for each bad argument, what would be accepted. No value is repeated back.

import type { z } from "zod";
import { clip, keyText, oneLine } from "../escape.js";
import { formatPath } from "../paths.js";
import { realKey } from "./arguments.js";
import { definitionOf, finalizeIssue } from "./zod.js";

type Issue = z.core.$ZodIssue;

const MAX_FAULTS = 20;
const MAX_FAULT_CHARS = 600;
const MAX_LISTED = 30;

export function listOf(items: string[]): string {
  const more = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

const nameOf = (key: string) => keyText(realKey(key));
const namesOf = (keys: string[]) => listOf(keys.map(nameOf));

export const WITH_MESSAGES = { async: false, error: messageOf };

const ABSENCES = new Map<unknown, string>([
  [undefined, "required, "],
  [null, "cannot be null, "],
]);

/** zod's error map. Where it returns nothing, zod's own message stands. */
function messageOf(issue: z.core.$ZodRawIssue): string | undefined {
  const missing = ABSENCES.get(issue.input) ?? "";
  switch (issue.code) {
    case "unrecognized_keys": {
      const known = Object.keys(definitionOf(issue.inst as z.ZodType).shape ?? {});
      return `${namesOf(issue.keys)} ${issue.keys.length > 1 ? "are" : "is"} unknown; accepted: ${namesOf(known) || "none"}`;
    }
    case "invalid_type": {
      const { format } = issue.inst ? definitionOf(issue.inst as z.ZodType) : {};
      const type = format?.includes("int") || issue.expected === "int" ? "integer" : issue.expected;
      if (type === "nonoptional") return "required";
      return type === "never" ? "no value is accepted" : `${missing}expected ${type === "record" ? "object" : type}`;
    }
    case "invalid_value":
      return `${missing}expected one of ${listOf(issue.values.map((value) => JSON.stringify(value)))}`;
    default:
      return undefined;
  }
}

/** `forks` is how many unions below may still list several of their branches. */
function describeAll(issues: Issue[], parent: PropertyKey[], forks: number): string[] {
  return issues.slice(0, parent.length > 0 || forks < 1 ? 5 : MAX_FAULTS).flatMap((issue) => {
    const path = [...parent, ...issue.path];
    const hasBranches = issue.code === "invalid_union" && issue.errors.length > 0;
    return hasBranches ? describeUnion(issue.errors, path, forks) : labelled(path, issue.message);
  });
}

const labelled = (path: PropertyKey[], text: string) =>
  path.length > 0 ? `${formatPath(path as (string | number)[], nameOf)}: ${text}` : text;

/** Only the issues that are shown are put into words. */
export function faultsOf(issues: z.core.$ZodRawIssue[]): string[] {
  const shown = issues.slice(0, MAX_FAULTS).map((issue) => finalizeIssue(issue, WITH_MESSAGES));
  const faults = [...new Set(describeAll(shown, [], 1))].slice(0, MAX_FAULTS);
  const lines = faults.map((fault) => oneLine(clip(fault, MAX_FAULT_CHARS)));
  return issues.length > MAX_FAULTS ? [...lines, `and ${issues.length - MAX_FAULTS} more`] : lines;
}

/** How far a union's branch is from fitting. A wrong type or tag counts for more than a wrong field. */
function distance(branch: Issue[]): number {
  const weigh = ({ code, path }: Issue) => {
    if (path.length === 0 && (code === "invalid_type" || code === "invalid_value")) return 1e6;
    return code === "invalid_value" && path.length === 1 ? 1e3 : 1;
  };
  return branch.reduce((sum, issue) => sum + weigh(issue), 0);
}

/** The faults of the branches that come nearest to fitting. */
function describeUnion(branches: Issue[][], path: PropertyKey[], forks: number): string[] {
  const least = Math.min(...branches.map(distance));
  const nearest = branches.filter((branch) => distance(branch) === least).slice(0, forks > 0 ? 8 : 1);
  if (nearest.length === 1) return describeAll(nearest[0] as Issue[], path, forks);
  const ways = nearest.map((branch) => describeAll(branch, [], forks - 1).join(", and "));
  return [labelled(path, [...new Set(ways)].join("; or "))];
}
