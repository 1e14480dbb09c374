// What the terminal's and Markdown's templates are given.
import { counted } from "../../diagnostics/render.js";
import { type Change, DIRECTIONS } from "../diff/rules.js";
import { FACT_LISTS, type FactList, operationText } from "../facts.js";
import { SEVERITIES } from "../findings/catalogue.js";
import { groupBy } from "../group-by.js";
import type { Review } from "../review.js";
import type { ToolReview } from "../summary.js";
import { codeSpan, codeSpans, shownText } from "../wording.js";

export interface Comparison {
  base: string;
  /** If not, every tool is new. */
  baseHasLock: boolean;
  /** The widenings first. */
  changes: Change[];
}

export const comparisonIn = ({ base, baseHasLock = false, changes = [] }: Partial<Comparison>) =>
  base === undefined ? undefined : { base, baseHasLock, changes };

const HEADINGS = { wider: "Wider", narrower: "Narrower", neutral: "Neutral" };

export function verdictOf({ base, baseHasLock, changes }: Comparison): string {
  if (changes.length === 0) return `No change since ${codeSpan(base)}.`;
  const byDirection = groupBy(changes, ({ direction }) => direction);
  const counts = DIRECTIONS.flatMap((key) => (byDirection.has(key) ? `${byDirection.get(key)?.length} ${key}` : []));
  const answer = byDirection.has("wider") ? "The agent can do more than" : "The agent can do nothing new since";
  if (!baseHasLock) return `${codeSpan(base)} has no lock, so everything is new: ${counted(changes.length, "tool")}.`;
  return `${answer}${byDirection.has("wider") ? " at" : ""} ${codeSpan(base)}: ${counts.join(", ")}.`;
}

/** By direction, then by tool. */
export const sectionsOf = (changes: Change[]) =>
  [...groupBy(changes, ({ direction }) => direction)].map(([direction, own]) => ({
    direction,
    heading: HEADINGS[direction],
    tools: [...groupBy(own, ({ tool }) => tool)].map(([name, each]) => ({
      name: codeSpan(name),
      messages: each.map(({ message }) => message),
    })),
  }));

export function reviewSummary({ apis, tools, tokens, findings, waived }: Review): string {
  const sum = (key: "allowed" | "available") => apis.reduce((total, api) => total + api[key], 0);
  const bySeverity = groupBy(findings, ({ severity }) => severity);
  const counts = SEVERITIES.flatMap((key) =>
    bySeverity.has(key) ? counted(bySeverity.get(key)?.length ?? 0, key) : [],
  );
  const reach = `${counted(tools.length, "tool")} on ${sum("allowed")} of ${counted(sum("available"), "operation")}`;
  const waivers = waived.length > 0 ? `; ${waived.length} waived` : "";
  return `${reach}, ${counted(tokens, "token")} of definitions. ${counts.join(", ") || "No findings"}${waivers}.`;
}

export function toolView(tool: ToolReview) {
  const all = (items: string[]) => codeSpans(items, Number.POSITIVE_INFINITY);
  const takes = tool.arguments.map(({ name, required, sentAs, limits, fields }) => {
    const notes = [...(required ? ["required"] : []), ...limits.map(codeSpan)];
    const renamed = sentAs.filter((target) => target !== name && !target.endsWith(`.${name}`));
    if (renamed.length > 0) notes.push(`sent as ${all(renamed)}`);
    if (fields.length > 0) notes.push(`with ${codeSpans(fields)}`);
    return codeSpan(name) + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
  });
  const bound = (places: ToolReview["bound"]) =>
    places.map(({ target, source }) => `${codeSpan(target)} ← ${codeSpan(source)}`).join(", ");
  const lists = Object.keys(FACT_LISTS) as FactList[];
  const facts = {
    approval: tool.approval,
    sets: takes.join(", ") || "nothing",
    fills: bound(tool.bound.filter((each) => each.arguments)),
    bound: bound(tool.bound.filter((each) => !each.arguments)),
    sees: shownText(tool.shown),
    withheld: tool.withheld.length > 0 && codeSpans(tool.withheld),
    cache: tool.cache && codeSpan(tool.cache),
    url: tool.baseUrl && codeSpan(tool.baseUrl),
    ...Object.fromEntries(lists.map((list) => [list, tool[list].length > 0 && all(tool[list])])),
    texts: Object.entries(tool.texts)
      .map(([key, text]) => codeSpan(`${key}: ${text}`))
      .join(", "),
  };
  return {
    name: codeSpan(tool.name),
    operation: codeSpan(operationText(tool.operation)),
    effect: tool.effect,
    tokens: counted(tool.tokens, "token"),
    facts: Object.entries(facts).flatMap(([label, text]) => (text ? [{ label, text }] : [])),
  };
}
