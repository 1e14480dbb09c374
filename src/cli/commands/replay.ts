import { escapeInvisible } from "../../diagnostics/invisible.js";
import { type ReplayResult, replay } from "../../project/replay.js";
import { changeCountText, interrupts, kindOfChange, replayVerdict } from "../../review/replayed.js";
import { clip } from "../../runtime/escape.js";
import type { VerdictChange } from "../../runtime/replay/replayer.js";
import type { CommonOptions } from "../options.js";
import { EXIT, jsonText, logToStderr, print, printDiagnostics, progress } from "../terminal.js";

const EXAMPLES = 3;
const LONGEST_LINE = 300;

interface Printer {
  onChange(change: VerdictChange): void;
  end(result: ReplayResult): void;
}

/** Writes each change as it comes, since there may be more of them than memory holds. */
function jsonPrinter(): Printer {
  let held: string | undefined;
  return {
    onChange(change) {
      print(held === undefined ? '{\n  "changes": [' : `${held},`);
      held = `    ${jsonText(change, 0)}`;
    },
    end(result) {
      const { changes: _, ...rest } = result;
      print(held === undefined ? jsonText(result) : `${held}\n  ],${jsonText(rest).slice(1)}`);
    },
  };
}

function exampleText({ run, call, message }: VerdictChange): string {
  const where = run === null ? "no run" : `run ${JSON.stringify(run)}`;
  const text = `${where}, call ${call}: ${message}`.replace(/\s+/g, " ");
  return `    ${escapeInvisible(clip(text, LONGEST_LINE))}`;
}

function textPrinter(): Printer {
  const examples = new Map<string, string[]>();
  return {
    onChange(change) {
      const lines = examples.get(kindOfChange(change)) ?? [];
      if (lines.length < EXAMPLES) examples.set(kindOfChange(change), [...lines, exampleText(change)]);
    },
    end(result) {
      printDiagnostics(result.diagnostics);
      if (!result.ok) return;
      for (const each of result.counts) {
        const more = each.count > EXAMPLES ? [`    and ${each.count - EXAMPLES} more, which --format json lists`] : [];
        print([changeCountText(each), ...(examples.get(kindOfChange(each)) ?? []), ...more, "\n"].join("\n"));
      }
      print(replayVerdict(result));
    },
  };
}

export async function run(files: string[], options: CommonOptions & { failOn?: "asks" | "refused" }) {
  const { config, format, failOn } = options;
  logToStderr();
  const { onChange, end } = format === "json" ? jsonPrinter() : textPrinter();
  const result = await replay({ files, config, onChange, onProgress: progress });
  end(result);
  const fails = result.counts.some((each) => (failOn === "asks" ? interrupts(each) : each.now === failOn));
  return result.ok && !fails ? EXIT.ok : EXIT.failed;
}
