// Tells at a server's start which context keys its calls would lack.
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import type { OperationDescriptor, ToolDescriptor } from "../runtime/descriptor.js";
import { clip } from "../runtime/escape.js";
import { contextKeysOf } from "../runtime/guards/context.js";
import { groupBy } from "../runtime/maps.js";
import { coreOf } from "../runtime/pipeline/core.js";
import { sourcesOf } from "../runtime/sources.js";
import type { AnyTool, ToolsetOptions } from "../runtime/types.js";

/** A tool's or a workflow's. */
type Descriptor = ToolDescriptor & Partial<Omit<OperationDescriptor, keyof ToolDescriptor>> & { context?: string[] };

/** The host's own base URL and credentials stand in for the whitelist's. */
function keysNeededBy(descriptor: Descriptor, { apis }: ToolsetOptions): Set<string> {
  const { api, baseUrl, auth, merge, context = [] } = descriptor;
  const own = apis?.[api];
  const sources = [
    ...sourcesOf({ ...descriptor, baseUrl: own?.baseUrl ? undefined : baseUrl, auth: own?.credentials ? [] : auth }),
    ...sourcesOf({ request: merge?.request }),
  ];
  const sent = sources.flatMap((source) => ("context" in source ? source.context : []));
  return new Set([...sent, ...contextKeysOf(descriptor), ...context]);
}

export function missingContext(tools: AnyTool[], given: string[], setup: ToolsetOptions): Diagnostic[] {
  const needs = tools.flatMap((tool) =>
    Array.from(keysNeededBy(coreOf(tool).descriptor, setup), (key) => ({ key, name: tool.name })),
  );
  const missing = needs.filter(({ key }) => !given.includes(key));
  return Array.from(
    groupBy(missing, ({ key }) => key),
    ([key, own]) => ({
      severity: "warning",
      message: `The context key ${key} is not given, and is needed by ${clip(own.map(({ name }) => name).join(", "), 200)}.`,
      hint: `Add --context ${key}=<value> or, with --issuer, --claim ${key}=<claim>.`,
    }),
  );
}
