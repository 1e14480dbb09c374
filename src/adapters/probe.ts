// Calls reads for `verify` through the real pipeline, and keeps what the runtime has made of their responses.
// It is no public entry point.

import { INSPECTOR, type Inspector } from "../runtime/call.js";
import type { OperationDescriptor } from "../runtime/descriptor.js";
import { GUARDS, guardsOf } from "../runtime/guards/table.js";
import { operationOf, operationTool } from "../runtime/operation/tool.js";
import { coreOf } from "../runtime/pipeline/core.js";
import { createToolset } from "../runtime/toolset.js";
import type { AnyTool, Context, ToolResult, ToolsetOptions } from "../runtime/types.js";

/** The third shows whether a page that was pointed to points on. */
const MAX_PAGES = 3;

/** One call. */
export interface Sample {
  result: ToolResult;
  /** Of each 2xx that was JSON. */
  bodies: { json: string; isStream: boolean }[];
  unconfirmed?: string;
  stuck?: string;
}

export interface Probe {
  /** By name. There is no way to any other tool. */
  reads: Map<string, OperationDescriptor>;
  call(name: string, args: object): Promise<Sample>;
  close(): Promise<void>;
}

/**
 * A copy whose every call reaches its own API. It lacks the guards that hold a model to its run's history, since
 * neither is here. The others stay: approval, `validate` and the host's `beforeCall`.
 */
function probing(tool: OperationDescriptor): AnyTool {
  const { cache, fallback, internal, unvouched, ...copy } = tool;
  for (const key of guardsOf(tool)) {
    if (GUARDS[key].claims || GUARDS[key].history(tool) === "needed") delete copy[key as keyof typeof copy];
  }
  return operationTool(copy);
}

export function openProbe(tools: AnyTool[], options: ToolsetOptions, context: Context): Probe {
  const operations = tools.flatMap((tool) => operationOf(tool) ?? []).filter(({ effect }) => effect === "read");
  // The options may name an API that has only writes.
  const isUnread = (api: string) =>
    !operations.some((tool) => tool.api === api) && tools.some((tool) => coreOf(tool).descriptor.api === api);
  const apis = Object.fromEntries(Object.entries(options.apis ?? {}).filter(([api]) => !isUnread(api)));
  const toolset = createToolset(operations.map(probing), { ...options, apis });
  return {
    reads: new Map(operations.map((tool) => [tool.name, tool])),
    async call(name, args) {
      const heard: Omit<Sample, "result"> = { bodies: [] };
      const inspector: Inspector = {
        maxPages: MAX_PAGES,
        body: (json, isStream) => heard.bodies.push({ json, isStream }),
        unconfirmed: (cause) => Object.assign(heard, { unconfirmed: cause }),
        stuck: (cause) => Object.assign(heard, { stuck: cause }),
      };
      const result = await toolset.call(name, args, { context, ...{ [INSPECTOR]: inspector } });
      return { ...heard, result };
    },
    close: () => toolset.close(),
  };
}
