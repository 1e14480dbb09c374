// `init --all`: an entry for each operation that can be generated.
import { DiagnosticError, orFault, throwFirst } from "../diagnostics/diagnostic.js";
import { operationText } from "../runtime/descriptor.js";
import type { ListedOperation } from "../spec/listing.js";
import type { ToolEntry } from "../whitelist/schema.js";
import { type OpenApi, tryEntries } from "./apis.js";
import { claimToolName, type Draft, selectorOf } from "./entry.js";
import { envelopeKeys } from "./envelopes.js";
import { firstOutput, outputPaths } from "./offers.js";
import { comment } from "./yaml-lines.js";

const PATHS_CONSIDERED = 80;

function draftOf({ spec, settings }: Omit<OpenApi, "tools">, listed: ListedOperation, name: string): Draft {
  const output = orFault(() => {
    const operation = spec.read(listed);
    const paths = outputPaths(operation, settings, PATHS_CONSIDERED);
    return { output: firstOutput(operation, paths), ...envelopeKeys(operation, settings) };
  });
  const entry: ToolEntry = { operation: selectorOf(spec, listed), input: "all", output: "none" };
  if (!(output instanceof DiagnosticError)) return { name, entry: { ...entry, ...output } };
  // The call may still work. If the fault is not in the response, planning finds it again.
  return { name, entry, comments: { output: comment(`The response cannot be read: ${output.message}`) } };
}

export function draftEveryOperation(api: Omit<OpenApi, "tools">) {
  const { spec } = api;
  const taken = new Set<string>();
  const tried = spec
    .operations()
    .map((listed) => ({ listed, draft: draftOf(api, listed, claimToolName(listed, taken)) }));
  const { errors } = tryEntries(api, Object.fromEntries(tried.map(({ draft }) => [draft.name, draft.entry])));
  throwFirst(errors.filter(({ tool }) => !tool));
  const reasons = new Map(errors.toReversed().map(({ tool, message }) => [tool, message]));

  const unreadable = spec.paths.flatMap((route) => {
    const found = orFault(() => spec.find(`GET ${route}`));
    return found instanceof DiagnosticError ? { operation: route, reason: found.message } : [];
  });
  const refused = tried.flatMap(({ listed, draft }) => {
    const reason = reasons.get(draft.name);
    return reason ? { operation: operationText(listed), reason } : [];
  });
  return {
    drafts: tried.map(({ draft }) => draft).filter(({ name }) => !reasons.has(name)),
    leftOut: [...unreadable, ...refused],
  };
}
