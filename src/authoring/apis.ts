// A whitelist's APIs and their operations, as the authoring commands find them.
import { type Diagnostic, DiagnosticError, throwFirst } from "../diagnostics/diagnostic.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { type ApiRequest, planApis } from "../plan/planner.js";
import { openSpec } from "../project/load.js";
import { operationText } from "../runtime/descriptor.js";
import { getOrInsert } from "../runtime/maps.js";
import type { ListedOperation } from "../spec/listing.js";
import { tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import type { Whitelist } from "../whitelist/load.js";
import type { ToolEntry } from "../whitelist/schema.js";

export type OpenApi = Omit<ApiRequest, "placeOf">;

/** A tool that is half written is no reason not to look for the next one. */
export const apiFaults = ({ diagnostics }: Whitelist): Diagnostic[] => diagnostics.filter(({ tool }) => !tool);

export function chooseApis({ data }: Whitelist, only: string | undefined) {
  const apis = Object.entries(data.apis).filter(([name]) => only === undefined || name === only);
  if (only === undefined || apis.length > 0) return apis;
  const names = Object.keys(data.apis);
  const hint = didYouMean(only, names) ?? `It has ${names.join(", ") || "none"}.`;
  throw new DiagnosticError(`The whitelist has no API named "${only}".`, { hint });
}

export async function openApis(whitelist: Whitelist, only: string | undefined): Promise<OpenApi[]> {
  throwFirst(apiFaults(whitelist));
  const opening = chooseApis(whitelist, only).map(async ([name, { tools, ...settings }]) => {
    const { spec, faults } = await openSpec(whitelist, name, settings);
    throwFirst(faults);
    return { name, spec: spec as Spec, settings, tools: tools ?? {} };
  });
  return Promise.all(opening);
}

/** Operation → the tools that allow it. */
export function toolsByOperation({ spec, tools }: OpenApi): Map<ListedOperation, string[]> {
  const allowing = new Map<ListedOperation, string[]>();
  for (const [name, { operation }] of Object.entries(tools)) {
    for (const listed of tryRead(() => spec.find(operation)) ?? []) getOrInsert(allowing, listed, () => []).push(name);
  }
  return allowing;
}

export function findOperation(apis: OpenApi[], selector: string): { api: OpenApi; listed: ListedOperation } {
  const found = apis.flatMap((api) => api.spec.find(selector).map((listed) => ({ api, listed })));
  const [first, second] = found;
  if (first && !second) return first;
  if (first) {
    const choices = found.map(
      ({ api, listed }) => `"${operationText(listed)}"${apis.length > 1 ? ` --api ${api.name}` : ""}`,
    );
    throw new DiagnosticError(`Several operations match ${selector}.`, { hint: `Write ${choices.join(" or ")}.` });
  }
  const spelt = (listed: ListedOperation) => (selector.includes("/") ? undefined : listed.id) ?? operationText(listed);
  const known = apis.flatMap(({ spec }) => spec.operations().map(spelt));
  const hint = didYouMean(selector, known) ?? "`toolmint list <words>` searches the operations.";
  throw new DiagnosticError(`There is no operation ${selector}.`, { hint });
}

/** Plans entries that are not in the whitelist yet. */
export function tryEntries(api: Omit<OpenApi, "tools">, tools: Record<string, ToolEntry>) {
  const { plan, diagnostics } = planApis([{ ...api, tools }]);
  return { tools: plan.tools, errors: diagnostics.filter(({ severity }) => severity === "error") };
}
