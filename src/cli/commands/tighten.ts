import { inline } from "../../authoring/yaml-lines.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { counted, displayPath } from "../../diagnostics/render.js";
import { type Proposal, type TightenResult, tighten } from "../../project/tighten.js";
import { codeSpans } from "../../review/wording.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import type { CommonOptions } from "../options.js";
import { errorCount, report } from "../report.js";
import { logToStderr, progress } from "../terminal.js";

function proposalLines({ input, rules, keys = {}, remove, evidence, left }: Proposal): string[] {
  const name = input && inline(formatPath(input));
  const pairs = Object.entries(keys).map(([key, value]) => `${key}: ${inline(value)}`);
  const change = remove
    ? [name ? `remove the input ${name}` : "remove the tool"]
    : rules
      ? [`${name}: ${inline(rules)}`]
      : [];
  return [`  ${[...change, ...pairs].join(", ")}`, `    ${evidence}`, ...(left ? [`    Left to you. ${left}`] : [])];
}

function closingLines({ proposals, written, whitelist = "", learnt, heldOut, enough, uncalled }: TightenResult) {
  const applied = proposals.filter(({ left }) => !left).length;
  const left = proposals.length - applied;
  const file = displayPath(whitelist);
  const done = written
    ? `Wrote ${counted(applied, "change")} to ${file}. Read the diff, then run \`toolmint generate\`.`
    : `--write makes ${counted(applied, "change")} in ${file}.`;
  return [
    uncalled.length > 0 && `No run called ${codeSpans(uncalled)}.`,
    `It takes ${enough.remove} runs to call a tool or an input unused, and ${enough.cap} runs of a write to cap it.`,
    applied > 0 &&
      `It learnt from ${counted(learnt.runs, "run")}, and would have interrupted ${learnt.interrupted} of them.`,
    heldOut &&
      `Of runs that it did not learn from, it would have interrupted ${heldOut.interrupted} of ${heldOut.runs}, holding out a quarter at a time.`,
    (applied > 0 ? done : "There is nothing to write.") +
      (left > 0 ? ` ${left} more ${left > 1 ? "are" : "is"} left to you.` : ""),
  ].filter(Boolean);
}

function summary(result: TightenResult): string {
  if (!result.ok) return `${errorCount(result.diagnostics)}. Nothing was written.`;
  const byTool = groupBy(result.proposals, ({ tool }) => tool);
  const blocks = Array.from(byTool, ([tool, own]) => [tool, ...own.flatMap(proposalLines)].join("\n"));
  return escapeInvisible([...blocks, closingLines(result).join("\n")].join("\n\n"));
}

export async function run(files: string[], options: CommonOptions & { write?: boolean }) {
  logToStderr();
  const { config, write } = options;
  return report(await tighten({ files, config, write, onProgress: progress }), options, summary);
}
