// The `target` that a first entry suggests for a write.

import type { Reach } from "../plan/types.js";
import { operationText } from "../runtime/descriptor.js";
import { getOwn } from "../runtime/json.js";
import { isSamePath } from "../runtime/paths.js";
import type { ListedOperation } from "../spec/listing.js";
import { tryRead } from "../spec/node.js";
import type { TargetEntry, ToolEntry } from "../whitelist/schema.js";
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

/** The read's argument → the write's, for each variable of the path that they name differently. */
function renamedIn(read: Reach, write: Reach): [string, string][] {
  return (read.request.inputs ?? []).flatMap((placement): [string, string][] => {
    if (placement.to[0] !== "path" || !("arg" in placement)) return [];
    const own = write.request.inputs?.find(({ to }) => isSamePath(to, placement.to));
    const name = getOwn(own, "arg");
    return typeof name === "string" && name !== placement.arg ? [[placement.arg, name]] : [];
  });
}

/** The planner is asked, so that a suggestion generates once it is uncommented. */
function targetOn(api: OpenApi, name: string, entry: ToolEntry, tool: string, read: ToolEntry) {
  const planned = (target?: TargetEntry) => {
    const { tools } = tryEntries(api, { [tool]: read, [name]: { ...entry, target } });
    return [tool, name].map((wanted) => tools.find((each) => each.name === wanted)?.reach);
  };
  const [ofRead, ofWrite] = planned();
  if (!ofRead || !ofWrite) return undefined;
  const args = renamedIn(ofRead, ofWrite);
  const written = args.length > 0 ? { tool, args: Object.fromEntries(args) } : tool;
  const target = planned(written)[1]?.target;
  return target && !target.rows ? written : undefined;
}

export function targetSuggestion(
  api: OpenApi,
  listed: ListedOperation,
  name: string,
  entry: ToolEntry,
  taken: Set<string>,
) {
  if (!/^(POST|PUT|PATCH|DELETE)$/.test(listed.method)) return [];
  const line = (target: TargetEntry, first = "") =>
    `# ${pair("target", target, `Reads the record first, for conditions to judge and an approver to see.${first}`)}`;
  for (const get of readsAround(api, listed)) {
    for (const tool of toolsByOperation(api).get(get) ?? []) {
      const target = targetOn(api, name, entry, tool, api.tools[tool] as ToolEntry);
      if (target) return [line(target)];
    }
    const operation = tryRead(() => api.spec.read(get));
    if (!operation) continue;
    const output = firstOutput(operation, outputPaths(operation, api.settings, PATHS_CONSIDERED));
    const tool = claimToolName(get, new Set([...taken, name]));
    const target = targetOn(api, name, entry, tool, { operation: operationText(get), output });
    if (target) return [line(target, ` It needs a tool for ${inline(selectorOf(api.spec, get))}.`)];
  }
  return [];
}
