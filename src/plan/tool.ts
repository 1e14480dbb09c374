import { didYouMean } from "../diagnostics/suggest.js";
import type { Credential } from "../runtime/descriptor.js";
import { type ListedOperation, routeOf } from "../spec/listing.js";
import { SpecError, tryRead } from "../spec/node.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";
import type { ApiSettings, ToolEntry } from "../whitelist/schema.js";
import { type Access, contextKeysOf, planSecurity } from "./access.js";
import { defined, nonEmpty } from "./compact.js";
import { inputJsonSchema } from "./definition.js";
import { toolDescription } from "./descriptions.js";
import { hiddenDefaults } from "./inputs/hidden-defaults.js";
import { type PlannedInputs, planInputs } from "./inputs/index.js";
import { offerOf } from "./inputs/offer.js";
import { offeredFields } from "./inputs/offered-fields.js";
import { secretNamesOf } from "./inputs/secret-names.js";
import { memoisedByObject } from "./memoised.js";
import { asChanges, planMerge } from "./merge.js";
import { envelopeOf } from "./outputs/envelope.js";
import { planFilters } from "./outputs/filters.js";
import { planOutput } from "./outputs/index.js";
import { structuredSchemas, successesOf } from "./outputs/response.js";
import { planStub } from "./outputs/stub.js";
import { effectOf, planPolicies } from "./policies/index.js";
import { planPagination } from "./policies/paging.js";
import { listNames, type Reporter } from "./reporter.js";
import { planRequest } from "./request.js";
import type { Reach, ToolPlan, ValueSchema } from "./types.js";
import type { SchemaConverter } from "./values/convert.js";

/** What the tools of one API share. */
export interface ApiScope {
  name: string;
  spec: Spec;
  settings: ApiSettings;
  access: Access;

  converter: SchemaConverter;
}

/** A plan whose references to other tools are still to be checked. */
export interface DraftTool {
  plan: ToolPlan;
  from: PlannedInputs["from"];
  report: Reporter;
}

const descriptionOf = memoisedByObject(toolDescription);

/** With errors reported, the plan is only as good as it can be, or absent. */
export function planTool(api: ApiScope, name: string, entry: ToolEntry, report: Reporter): DraftTool | undefined {
  try {
    const listed = findOperation(api.spec, entry.operation, report);
    return listed && planOperation(api, listed, name, entry, report);
  } catch (error) {
    if (!(error instanceof SpecError)) throw error;
    report.add(error.toDiagnostic(name));
    return undefined;
  }
}

function findOperation(spec: Spec, selector: string, report: Reporter, key = "operation"): ListedOperation | undefined {
  const found = spec.find(selector);
  if (found.length === 1) return found[0];
  if (found.length > 1)
    return report.error(
      [key],
      `Several operations have the id ${selector}.`,
      `Write one of ${listNames(found.map(routeOf))}.`,
    );
  const known = spec.operations().flatMap((listed) => [...(listed.id ? [listed.id] : []), routeOf(listed)]);
  const samePath = known.filter((other) => other.endsWith(` ${selector.replace(/^\S+\s+/, "")}`));
  const hint =
    samePath.length > 0
      ? `Did you mean ${samePath.join(" or ")}?`
      : (didYouMean(selector, known) ?? "toolmint list shows its operations.");
  return report.error([key], `The spec has no operation ${selector}.`, hint);
}

function planOperation(
  api: ApiScope,
  listed: ListedOperation,
  name: string,
  entry: ToolEntry,
  report: Reporter,
): DraftTool {
  const { spec, settings, access, converter } = api;
  const { shared } = converter;
  const operation = entry.merge ? asChanges(spec.read(listed)) : spec.read(listed);
  const effect = effectOf(operation.method, entry);
  const baseUrl = access.baseUrl ?? (operation.server === undefined ? undefined : { value: operation.server });

  const { auth, security, schemes } = planSecurity(spec, operation, access, report);
  const headers = [...Object.keys(access.headers ?? {}), ...(entry.idempotencyKey ? [entry.idempotencyKey] : [])];
  const offer = offerOf(operation, { contentType: entry.contentType, headers, schemes }, report);
  const inputs = planInputs({ operation, offer, entry, settings, converter, report });

  const successes = successesOf(operation);
  const responses = () => structuredSchemas(successes);
  const planned = planOutput({ operation, successes, entry, settings, converter, report });
  const { output, data, rows, unwrap, outputRules, attach } = planned;
  const filters = planFilters({
    entry,
    isRead: effect === "read",
    input: inputs.input,
    output: planned,
    shared,
    report,
  });
  const { input, where, window } = filters;
  const paginate = planPagination({
    entry,
    isRead: effect === "read",
    inputs,
    output: planned,
    responses,
    shared,
    report,
  });
  const keyNames = schemes.filter((scheme) => scheme.type === "apiKey");
  const requesting = { operation, inputs, keyNames, spec, converter };
  const readSelector = entry.merge === true ? `GET ${operation.path}` : entry.merge;
  const listedRead = readSelector ? findOperation(spec, readSelector, report, "merge") : undefined;
  const read = listedRead && spec.read(listedRead);

  const reach = defined<Reach>({
    api: api.name,
    description: entry.description ?? descriptionOf(operation),
    effect,
    baseUrl,
    auth,
    security,
    headers: access.headers,
    input,
    request: planRequest({ ...requesting, moving: paginate?.params ?? [], accept: successes.accept }),
    inputRules: nonEmpty(inputs.inputRules),
    hiddenDefaults: hiddenDefaults(inputs, paginate?.params ?? []),
    scopes: nonEmpty([...new Set([operation, read].flatMap((each) => (each ? scopesOf(each, auth) : [])))].sort()),
    merge:
      read &&
      planMerge({
        ...requesting,
        read,
        entry,
        settings,
        offerOf: (other) => offerOf(other, { headers, schemes }, report),
        report,
      }),
    unwrap,
    outputRules,
    where,
    window,
    attach,
    output,
    data,
    rows,
    outputHeaders: nonEmpty(entry.outputHeaders),
    paginate,
    ...planPolicies({ entry, settings, effect, input, data, responses, shared, report }),
  });
  const hostKeys = contextKeysOf(access, auth).map((key): [string, ValueSchema] => [key, { type: "string" }]);
  let inputSchema: ToolPlan["inputSchema"] | undefined;

  const plan: ToolPlan = {
    name,
    reach,
    entry,
    operation: defined({
      id: operation.id,
      method: operation.method,
      path: operation.path,
      deprecated: operation.deprecated,
    }),
    context: Object.fromEntries([...filters.context, ...inputs.context, ...hostKeys]),
    ...planStub(successes, planned, reach, converter),
    response: planned.response,
    events: planned.events,
    ownServer: (!access.baseUrl && operation.server !== spec.server) || undefined,
    secretNames: secretNamesOf(reach, shared),
    envelope: () => tryRead(() => envelopeOf(responses())),
    get inputSchema() {
      inputSchema ??= inputJsonSchema(input, shared);
      return inputSchema;
    },
    placeOf: report.placeOf as ToolPlan["placeOf"],
    inputFields: () => offeredFields(offer, inputs.rules),
    outputFields: planned.outputFields,
  };
  return { plan, from: inputs.from, report };
}

/** The scopes of the security alternative that the tool uses, or else of the first. */
function scopesOf({ scopes }: Operation, auth: Credential[] = []): string[] {
  const used =
    scopes.find((schemes) => auth.length > 0 && auth.every(({ scheme }) => schemes.has(scheme))) ?? scopes[0];
  return [...(used?.values() ?? [])].flat();
}
