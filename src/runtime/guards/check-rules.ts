import type { ToolDescriptor } from "../descriptor.js";
import { getOwn } from "../json.js";
import { MAX_ROW_ARGUMENTS, rowSourcesOf } from "./same-row.js";

/** For a hand-written tool, whose rules no plan has checked. A rule that names no argument would guard nothing. */
export function checkRules(tool: ToolDescriptor): void {
  const { name, inputSchema, from = [], linksFrom = [], sameRow = [], maxTotal = [] } = tool;
  const paths = [...[...from, ...linksFrom].map(({ arg }) => arg), ...sameRow, ...maxTotal.map(({ path }) => path)];
  const isOpen = inputSchema.additionalProperties !== false;
  const unknown = paths.find(
    (path) => !Array.isArray(path) || !(isOpen || getOwn(inputSchema.properties, path[0] ?? "")),
  );
  if (unknown)
    throw new TypeError(`${name} has a guard on ${JSON.stringify(unknown)}, which is not the path of an argument.`);
  if (linksFrom.length > 0 && !tool.findLinks) {
    throw new TypeError(`${name} has linksFrom, so it needs findLinks from "toolmint/runtime/links".`);
  }
  if (sameRow.length > MAX_ROW_ARGUMENTS) throw new TypeError(`sameRow takes at most ${MAX_ROW_ARGUMENTS} arguments.`);
  if (sameRow.length > 0 && !rowSourcesOf(tool).some(({ args }) => args.length === sameRow.length)) {
    throw new TypeError(`The sameRow arguments of ${name} each need a from that names one and the same tool.`);
  }
}
