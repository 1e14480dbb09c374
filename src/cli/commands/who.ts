import type { Command } from "commander";
import { escapeLine } from "../../diagnostics/invisible.js";
import { counted, displayPath } from "../../diagnostics/render.js";
import { type WhoQuery, type WhoResult, type WhoTool, who } from "../../project/who.js";
import { WAYS } from "../../review/unnamed-outputs.js";
import type { AgentOptions } from "../report.js";
import { EXIT, print, printDiagnostics, printJson, progress } from "../terminal.js";

function toolLine({ name, operation, outputs, inputs, internal, workflows, guards, fallbackOf }: WhoTool): string {
  const fields = (matches: WhoTool["outputs"], sure: string, open: string) =>
    matches.map((match) => `${match.open ? open : sure} ${match.field}${match.way ? ` ${WAYS[match.way].words}` : ""}`);
  const notes = [
    ...fields(outputs, "sees", "may see it in"),
    ...fields(inputs, "sets", "may set it in"),
    ...(internal ? ["internal"] : []),
    ...workflows.map((workflow) => `used by ${workflow}`),
    ...guards.map((tool) => `read by a guard of ${tool}`),
    ...fallbackOf.map((tool) => `fallback of ${tool}`),
  ];
  return escapeLine(`  ${name}  ${operation}  ${notes.join(", ")}`).trimEnd();
}

function listing(agents: WhoResult[]): string {
  const reaching = agents.filter(({ tools }) => tools.length > 0);
  const blocks = reaching.map(({ whitelist, tools }) =>
    [escapeLine(displayPath(whitelist)), ...tools.map(toolLine)].join("\n"),
  );
  const tools = counted(reaching.flatMap((agent) => agent.tools).length, "tool");
  const unread = agents.filter(({ ok }) => !ok).map(({ whitelist }) => escapeLine(displayPath(whitelist)));
  const gap = unread.length > 0 ? ` Could not be read: ${unread.join(", ")}.` : "";
  return [...blocks, `${tools} in ${reaching.length} of ${counted(agents.length, "agent")}.${gap}`].join("\n\n");
}

export async function run(options: AgentOptions & WhoQuery, command: Command) {
  const { config, output, input, operation } = options;
  if ((output ?? input ?? operation) === undefined) command.error("error: give --output, --input or --operation");
  const result = await who({ configs: config, output, input, operation, onProgress: progress });
  if (options.format === "json") printJson(result);
  else {
    printDiagnostics(result.diagnostics);
    if (result.agents.length > 0) print(listing(result.agents));
  }
  return result.ok ? EXIT.ok : EXIT.failed;
}
