import type { Command } from "commander";
import { type FoundOperation, type ListOptions, listOperations, showOperation } from "../../authoring/list.js";
import { oneLine } from "../../authoring/yaml-lines.js";
import { counted } from "../../diagnostics/render.js";
import { operationText } from "../../runtime/descriptor.js";
import type { CommonOptions } from "../options.js";
import { print, printJson, printNote } from "../terminal.js";

/** One long cell does not push every row across the screen. */
const WIDEST_COLUMN = 50;
const SUMMARY_LENGTH = 100;

/** On a terminal, the prose that ends a row gives way, so that the row does not wrap. */
function fitted(line: string, prose: string): string {
  const { columns } = process.stdout;
  if (!columns || line.length <= columns || !prose) return line;
  return `${line.slice(0, Math.max(columns - 1, line.length - prose.length))}…`;
}

function table(given: string[][], indent = ""): string[] {
  const rows = given.map((row) => row.map(oneLine));
  const widthOf = (column: number) =>
    Math.min(
      WIDEST_COLUMN,
      rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
    );
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const cells = (row: string[]) => row.flatMap((cell, column) => (widths[column] ? cell.padEnd(widths[column]) : []));
  return rows.map((row) => fitted((indent + cells(row).join("  ")).trimEnd(), row.at(-1) ?? ""));
}

const notesOn = ({ deprecated, tools }: FoundOperation) =>
  `${tools.length > 0 ? `[allowed as ${tools.join(", ")}]` : ""} ${deprecated ? "[deprecated]" : ""}`;

function printDetails(operation: Awaited<ReturnType<typeof showOperation>>) {
  const { id = "", summary, inputs, moreInputs, outputs, moreOutputs } = operation;
  const inputRows = inputs.map((input) => [input.name, input.in, input.type, input.state, input.description ?? ""]);
  const outputRows = outputs.map(({ path, type, sensitive }) => [path, type, sensitive ? "sensitive" : "", ""]);
  const lines = [
    oneLine(`${operationText(operation)} ${id} ${notesOn(operation)}`),
    oneLine(summary),
    inputs.length > 0 ? "\nInputs" : "\nIt takes no input.",
    ...table(inputRows, "  "),
    ...(moreInputs ? ["  and deeper ones"] : []),
    outputs.length > 0 ? "\nOutput paths" : "\nThe spec names no output fields.",
    ...table(outputRows, "  "),
    ...(moreOutputs ? ["  and deeper ones"] : []),
  ];
  print(lines.join("\n"));
}

export async function run(
  words: string[],
  options: CommonOptions & ListOptions & { show?: boolean },
  command: Command,
) {
  if (options.show) {
    if (words.length === 0) command.error("error: --show needs an operationId, or METHOD /path");
    return (options.format === "json" ? printJson : printDetails)(await showOperation(words.join(" "), options));
  }
  const { operations, total } = await listOperations(words, options);
  if (options.format === "json") return printJson({ operations, total });
  const hasSeveralApis = new Set(operations.map(({ api }) => api)).size > 1;
  const rows = operations.map((operation) => {
    const { api, method, path, id = "", summary = "" } = operation;
    return [hasSeveralApis ? api : "", method, path, id, `${notesOn(operation)} ${summary.slice(0, SUMMARY_LENGTH)}`];
  });
  if (rows.length > 0) print(table(rows).join("\n"));
  const ifNone = words.length > 0 ? " An operation must have every word: try fewer, or shorter ones." : "";
  const next = rows.length > 0 ? " `toolmint list --show <operation>` shows one's inputs and outputs." : ifNone;
  printNote(`${rows.length} of ${counted(total, "operation")}.${next}`);
}
