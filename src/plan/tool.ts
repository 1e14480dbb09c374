// One entry of a whitelist → its plan: the reach, and what generated code and reviews need beside that.
import type { Credential, Effect } from "../runtime/descriptor.js";
import { once, tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";
import type { ApiSettings, ToolEntry } from "../whitelist/schema.js";
import { type Access, contextKeysOf, type OperationSecurity, planSecurity } from "./access.js";
import { defined, nonEmpty } from "./compact.js";
import { inputJsonSchema } from "./definition.js";
import { orderDemand } from "./demands.js";
import { toolDescription } from "./descriptions.js";
import { secretNamesOf } from "./inputs/arguments.js";
import { hiddenDefaults, offeredFields } from "./inputs/hidden.js";
import { type PlannedInputs, planInputs } from "./inputs/index.js";
import { asChanges, mergeReadOf, planMerge } from "./merge.js";
import { envelopeOf } from "./outputs/envelope.js";
import { type PlannedFilters, planFilters } from "./outputs/filters.js";
import { type PlannedOutput, planOutput } from "./outputs/index.js";
import { planListing } from "./outputs/listing.js";
import { planPagination } from "./outputs/paging.js";
import { responsesOf } from "./outputs/response.js";
import { planStub } from "./outputs/stub.js";
import type { Reporter } from "./reporter.js";
import { planRequest } from "./request.js";
import { effectOf, planSettings } from "./settings/index.js";
import { findOperation } from "./settings/names.js";
import { printedBy } from "./template-reads.js";
import type { Reach, SharedSchemas, ToolPlan, ValueSchema } from "./types.js";
import type { SchemaConverter } from "./values/convert.js";

/** What the tools of one API share. */
interface ApiPlanning {
  api: string;
  spec: Spec;
  settings: ApiSettings;
  access: Access;
  converter: SchemaConverter;
  shared: SharedSchemas;
}

/** What every step of planning a tool is given. */
export interface ToolPlanning extends ApiPlanning, OperationSecurity {
  operation: Operation;
  entry: ToolEntry;
  effect: Effect;
  report: Reporter;
}

/** The same for the later steps, which build on what the tool sends and shows. */
export interface LatePlanning extends ToolPlanning {
  inputs: PlannedInputs;
  output: PlannedOutput;
}

/** A plan whose references to other tools are still to be checked. */
export interface DraftTool {
  plan: ToolPlan;
  planning: LatePlanning;
}

/** With errors reported, the plan is only as good as it can be, or absent. */
export function planTool(api: ApiPlanning, name: string, entry: ToolEntry, report: Reporter): DraftTool | undefined {
  const { spec, access, shared } = api;
  const listed = findOperation(spec, entry.operation, "operation", report);
  if (!listed) return undefined;
  const operation = entry.merge ? asChanges(spec.read(listed)) : spec.read(listed);
  const security = planSecurity(spec, operation, access, report);
  const planned = operation.method === "HEAD" ? withoutBody(entry, report) : entry;
  const early = { ...api, ...security, operation, entry: planned, effect: effectOf(operation.method, entry), report };
  const inputs = planInputs(early);
  const output = planOutput(early);
  const planning = { ...early, inputs, output };
  const filters = planFilters(planning);
  const reach = planReach(planning, filters);

  const { id, method, path, deprecated } = operation;
  const hostKeys = contextKeysOf(access, reach.auth).map((key): [string, ValueSchema] => [key, { type: "string" }]);
  const inputSchema = once(() => inputJsonSchema(reach.input, shared));
  const plan: ToolPlan = {
    name,
    reach,
    entry,
    operation: defined({ id, method, path, deprecated }),
    context: Object.fromEntries([...filters.context, ...inputs.context, ...hostKeys]),
    ...planStub(planning, reach),
    response: output.response,
    events: output.events,
    forRuntime: {
      ownServer: (!access.baseUrl && operation.server !== spec.server) || undefined,
      unsentAuth: nonEmpty(
        [...access.credentials.values()].flatMap((one) => (!one || reach.auth?.includes(one) ? [] : one)),
      ),
      secretNames: secretNamesOf(reach, shared),
      printed: typeof reach.text === "string" ? nonEmpty(printedBy(reach.text)) : undefined,
    },
    envelope: () => tryRead(() => envelopeOf(responsesOf(operation))),
    get inputSchema() {
      return inputSchema();
    },
    placeOf: report.placeOf as ToolPlan["placeOf"],
    inputFields: () => offeredFields(inputs.offer, inputs.rules),
    outputFields: output.outputFields,
    removedFields: output.removedFields,
  };
  return { plan, planning };
}

/** A HEAD has no body to show, or to judge. */
function withoutBody(entry: ToolEntry, report: Reporter): ToolEntry {
  if (typeof entry.output === "object")
    report.warn(["output"], "A HEAD has no body, so these fields are never shown.", "Write output: none.");
  return { ...entry, output: "none" };
}

/** What a tool sends, what it shows, and what it does around its request. */
function planReach(planning: LatePlanning, { input, where, window }: PlannedFilters): Reach {
  const { api, access, operation, entry, effect, auth, security, inputs } = planning;
  const { output, data, rows, unwrap, outputRules, attach, unnamed } = planning.output;
  const paginate = planPagination(planning);
  const moving = paginate?.params ?? [];
  const read = mergeReadOf(planning);

  return defined<Reach>({
    api,
    description: entry.description ?? toolDescription(operation, orderDemand(entry.requires)),
    effect,
    baseUrl: access.baseUrl ?? (operation.server === undefined ? undefined : { value: operation.server }),
    auth,
    security,
    headers: access.headers,
    input,
    request: planRequest(planning, moving),
    inputRules: nonEmpty(inputs.inputRules),
    unbound: nonEmpty([...new Set(entry.unbound)].sort()),
    hiddenDefaults: hiddenDefaults(inputs, moving),
    scopes: nonEmpty([...new Set([operation, read].flatMap((each) => (each ? scopesOf(each, auth) : [])))].sort()),
    merge: read && planMerge(planning, read),
    unwrap,
    outputRules,
    where,
    window,
    attach,
    output,
    data,
    ...unnamed,
    rows,
    listing: planListing(planning, paginate),
    outputHeaders: nonEmpty(entry.outputHeaders),
    paginate,
    ...planSettings(planning, input),
  });
}

/** The scopes of the security alternative that the tool uses, or else of the first. */
function scopesOf({ scopes }: Operation, auth: Credential[] = []): string[] {
  const used =
    scopes.find((schemes) => auth.length > 0 && auth.every(({ scheme }) => schemes.has(scheme))) ?? scopes[0];
  return [...(used?.values() ?? [])].flat();
}
