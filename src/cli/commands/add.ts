import type { Command } from "commander";
import { type AddOptions, addOperations } from "../../authoring/add.js";
import { escapeInvisible } from "../../diagnostics/invisible.js";
import { displayPath } from "../../diagnostics/render.js";
import type { CommonOptions } from "../options.js";
import { report } from "../report.js";

/** Without quotes, `GET /path` arrives as two words. */
function selectorsIn(words: string[]): string[] {
  const selectors: string[] = [];
  for (const word of words) {
    const isPathOfLast = word.startsWith("/") && /^[A-Za-z]+$/.test(selectors.at(-1) ?? "");
    selectors.push(isPathOfLast ? `${selectors.pop()} ${word}` : word);
  }
  return selectors;
}

export async function run(words: string[], options: CommonOptions & AddOptions, command: Command) {
  const selectors = selectorsIn(words);
  if (options.name !== undefined && selectors.length > 1) command.error("error: --name takes a single operation");
  return report(
    await addOperations(selectors, options),
    { ...options, verbose: true },
    ({ file, added, diagnostics }) => {
      const next = diagnostics.length > 0 ? "Settle the warnings above" : "Trim to what the model needs";
      const entries = added.map(({ text }) => text).join("\n\n");
      return escapeInvisible(`${entries}\n\nAdded to ${displayPath(file)}. ${next}, then run \`toolmint generate\`.`);
    },
  );
}
