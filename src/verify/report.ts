// The result of `verify` as text. Repeats are grouped and lists shortened, so that it fits on a screen.
import path from "node:path";
import { escapeLine } from "../diagnostics/invisible.js";
import { counted, displayPath } from "../diagnostics/render.js";
import { groupBy } from "../runtime/maps.js";
import type { VerifyResult } from "./types.js";

const NAMES_SHOWN = 4;
const LINES_SHOWN = 5;

interface Options {
  verbose?: boolean;
  /** The file that was asked for. */
  overlay?: string;
}

/** A name from a spec or an answer cannot begin a line of its own. */
export const reportText = (result: VerifyResult, options: Options) =>
  reportLines(result, options).map(escapeLine).join("\n");

function reportLines(result: VerifyResult, options: Options): string[] {
  const { answered, differences, untried, empty, unseen } = result;
  const most = (count: number) => (options.verbose ? Number.POSITIVE_INFINITY : count);
  const names = (all: string[], count = NAMES_SHOWN) =>
    all.slice(0, most(count)).join(", ") + (all.length > most(count) ? ` and ${all.length - count} more` : "");
  const section = (title: string, lines: string[], count = LINES_SHOWN) => {
    const rest = lines.length > most(count) ? [`and ${lines.length - count} more; --verbose shows all`] : [];
    return lines.length > 0 ? [title, ...[...lines.slice(0, most(count)), ...rest].map((line) => `  ${line}`), ""] : [];
  };
  const byTool = (list: { tool?: string; message: string }[]) =>
    [...groupBy(list, ({ tool = "the overlay" }) => tool)].map(
      ([tool, own]) =>
        `${tool}: ${names(
          own.map(({ message }) => message.replace(/\.$/, "")),
          1,
        )}`,
    );
  const reads = new Set([
    ...answered,
    ...untried.map(({ tool }) => tool),
    ...differences.flatMap(({ tools }) => tools),
  ]);
  if (reads.size === 0) return result.ok ? ["The whitelist has no read to verify."] : [];

  const nulls = differences.filter(({ kind }) => kind === "null").map(({ subject }) => subject);
  const differing = differences
    .filter(({ kind }) => kind !== "null")
    .flatMap(({ subject, tools, message, hint }) => [
      `${subject} (${names(tools)}): ${message}`,
      ...(hint ? [`  ${hint}`] : []),
    ]);
  if (nulls.length > 0) differing.push(`Null, which the spec does not allow: ${names(nulls, 12)}`);

  const reasons = [...groupBy(untried, ({ reason }) => reason)].sort(([, a], [, b]) => b.length - a.length);
  const unchecked = [
    ...(empty.length > 0 ? [`no rows came: ${names(empty)}`] : []),
    ...(unseen.length > 0
      ? [
          `optional, and in no answer: ${names(unseen.flatMap(({ tool, fields }) => fields.map((field) => `${tool}.${field}`)))}`,
        ]
      : []),
  ];
  const verdict = differences.length > 0 ? counted(differences.length, "difference") : "no difference";
  return [
    ...section("Differences from the spec:", differing, Number.POSITIVE_INFINITY),
    ...section(
      `Could not try ${counted(untried.length, "read")}:`,
      reasons.map(([reason, own]) => `${reason}: ${names(own.map(({ tool }) => tool))}`),
    ),
    ...section("Not checked:", unchecked),
    ...section("With the overlay, these entries need an edit, and then generate --accept:", byTool(result.unfit)),
    ...section("The overlay widens these tools, so generate will ask for --accept:", byTool(result.widenings)),
    `${answered.length} of ${counted(reads.size, "read")} answered, with ${verdict}.`,
    ...nextSteps(result, options),
  ];
}

function nextSteps({ whitelist, differences, overlays }: VerifyResult, { overlay }: Options): string[] {
  const correctable = differences.filter((each) => each.correctable).length;
  if (correctable === 0)
    return overlay === undefined ? [] : ["There is nothing for an overlay to correct, so none was written."];
  if (overlay === undefined) return [`--overlay <file> writes corrections for ${correctable}.`];
  const folder = path.dirname(whitelist as string);
  return overlays.map(({ api, file }) => {
    const count = counted(differences.filter((each) => each.correctable && each.api === api).length, "correction");
    const listed = path.relative(folder, file).replaceAll(path.sep, "/");
    return `Wrote ${count} to ${displayPath(file)}. Read it, add ${listed} to apis.${api}.overlays, and generate.`;
  });
}
