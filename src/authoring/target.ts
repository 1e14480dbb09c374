// The `target` that a first entry suggests for a write.

import { operationText } from "../runtime/descriptor.js";
import type { ListedOperation } from "../spec/listing.js";
import { tryRead } from "../spec/node.js";
import type { ToolEntry } from "../whitelist/schema.js";
import { type OpenApi, toolsByOperation, tryEntries } from "./apis.js";
import { claimToolName, selectorOf } from "./entry.js";
import { firstOutput, outputPaths } from "./offers.js";
import { inline, pair } from "./yaml-lines.js";

const PATHS_CONSIDERED = 50;

/** The GETs at a write's path and at the records above it, the nearest first. A POST's own path is a collection or an action. */
function readsAround({ spec }: OpenApi, { method, path }: ListedOperation): ListedOperation[] {
  const segments = path.split("/");
  const starts = segments.map((_, dropped) => segments.slice(0, segments.length - dropped).join("/"));
  return starts
    .filter((start) => start.endsWith("}") || (start === path && method !== "POST"))
    .flatMap((start) => spec.tryOperationsAt(start)?.filter((other) => other.method === "GET") ?? []);
}

/** The planner is asked, so that a suggestion generates once it is uncommented. */
function canBeTarget(api: OpenApi, name: string, entry: ToolEntry, tool: string, read: ToolEntry): boolean {
  const { tools } = tryEntries(api, { [tool]: read, [name]: { ...entry, target: tool } });
  const target = tools.find((each) => each.name === name)?.reach.target;
  return target !== undefined && !target.rows;
}

export function targetSuggestion(
  api: OpenApi,
  listed: ListedOperation,
  name: string,
  entry: ToolEntry,
  taken: Set<string>,
) {
  if (!/^(POST|PUT|PATCH|DELETE)$/.test(listed.method)) return [];
  const line = (target: string, first = "") =>
    `# ${pair("target", target, `Reads the record first, for conditions to judge and an approver to see.${first}`)}`;
  for (const get of readsAround(api, listed)) {
    for (const tool of toolsByOperation(api).get(get) ?? []) {
      if (canBeTarget(api, name, entry, tool, api.tools[tool] as ToolEntry)) return [line(tool)];
    }
    const operation = tryRead(() => api.spec.read(get));
    if (!operation) continue;
    const output = firstOutput(operation, outputPaths(operation, api.settings, PATHS_CONSIDERED));
    const tool = claimToolName(get, new Set([...taken, name]));
    if (canBeTarget(api, name, entry, tool, { operation: operationText(get), output }))
      return [line(tool, ` It needs a tool for ${inline(selectorOf(api.spec, get))}.`)];
  }
  return [];
}
