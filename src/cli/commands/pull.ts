import { pull } from "../../authoring/pull.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { displayPath } from "../../diagnostics/render.js";
import type { CommonOptions } from "../options.js";
import { errorCount, report } from "../report.js";
import { progress } from "../terminal.js";

export async function run(options: CommonOptions & { api?: string }) {
  return report(await pull({ ...options, onProgress: progress }), options, ({ ok, diagnostics, specs }) => {
    const lines = specs.map(({ file, changed }) => `${displayPath(file)}: ${changed ? "updated" : "unchanged"}`);
    if (!ok) lines.push(`${errorCount(diagnostics)}.`);
    else if (specs.some(({ changed }) => changed)) lines.push("Run `toolmint generate` to bring the tools in line.");
    return escapeInvisible(lines.join("\n"));
  });
}
