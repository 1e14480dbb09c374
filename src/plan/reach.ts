// A tool's reach: what it sends, what it shows, and what it does around its request.
import type { Credential, Effect } from "../runtime/descriptor.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";
import type { ApiSettings, ToolEntry } from "../whitelist/schema.js";
import { type Access, planSecurity } from "./access.js";
import { defined, nonEmpty } from "./compact.js";
import { orderDemand } from "./demands.js";
import { toolDescription } from "./descriptions.js";
import { findOperation } from "./find-operation.js";
import { hiddenDefaults } from "./inputs/hidden.js";
import { planInputs } from "./inputs/index.js";
import { offerOf } from "./inputs/offer.js";
import { planMerge } from "./merge.js";
import { planFilters } from "./outputs/filters.js";
import { planOutput } from "./outputs/index.js";
import { planListing } from "./outputs/listing.js";
import { planPagination } from "./outputs/paging.js";
import { structuredSchemas, successesOf } from "./outputs/response.js";
import type { Reporter } from "./reporter.js";
import { planRequest } from "./request.js";
import { effectOf, planSettings } from "./settings/index.js";
import type { Reach } from "./types.js";
import type { SchemaConverter } from "./values/convert.js";

/** What the tools of one API share. */
export interface ApiPlanning {
  name: string;
  spec: Spec;
  settings: ApiSettings;
  access: Access;
  converter: SchemaConverter;
}

export interface ToolPlanning {
  api: ApiPlanning;
  operation: Operation;
  entry: ToolEntry;
  report: Reporter;
}

type Sending = ReturnType<typeof planSending>;
type Showing = ReturnType<typeof planShowing>;

export function planReach(planning: ToolPlanning): { reach: Reach; sending: Sending; showing: Showing } {
  const { api, operation, entry, report } = planning;
  const { spec, settings, access, converter } = api;
  const effect = effectOf(operation.method, entry);
  const sending = planSending(planning);
  const showing = planShowing(planning, effect, sending);
  const { auth, security, inputs, keyNames } = sending;
  const { successes, responses, filters, paginate } = showing;
  const { input, where, window } = filters;
  const { output, data, rows, unwrap, outputRules, attach, unnamed } = showing.output;
  const moving = paginate?.params ?? [];
  const read = mergeReadOf(planning);

  const reach = defined<Reach>({
    api: api.name,
    description: entry.description ?? toolDescription(operation, orderDemand(entry.requires)),
    effect,
    baseUrl: access.baseUrl ?? (operation.server === undefined ? undefined : { value: operation.server }),
    auth,
    security,
    headers: access.headers,
    input,
    request: planRequest({ operation, inputs, keyNames, spec, converter, moving, accept: successes.accept }),
    inputRules: nonEmpty(inputs.inputRules),
    unbound: nonEmpty([...new Set(entry.unbound)].sort()),
    hiddenDefaults: hiddenDefaults(inputs, moving),
    scopes: nonEmpty([...new Set([operation, read].flatMap((each) => (each ? scopesOf(each, auth) : [])))].sort()),
    merge: read && planMerge({ operation, read, entry, settings, spec, converter, report, ...sending }),
    unwrap,
    outputRules,
    where,
    window,
    attach,
    output,
    data,
    ...unnamed,
    rows,
    listing: planListing({ operation, inputs, output: showing.output, paginate, responses }),
    outputHeaders: nonEmpty(entry.outputHeaders),
    paginate,
    ...planSettings({ entry, settings, effect, input, data, responses, shared: converter.shared, report }),
  });
  return { reach, sending, showing };
}

/** The credentials and the inputs. */
function planSending({ api: { spec, settings, access, converter }, operation, entry, report }: ToolPlanning) {
  const { auth, security, schemes } = planSecurity(spec, operation, access, report);
  const headers = [...Object.keys(access.headers ?? {}), ...(entry.idempotencyKey ? [entry.idempotencyKey] : [])];
  const offer = offerOf(operation, { contentType: entry.contentType, headers, schemes }, report);
  return {
    auth,
    security,
    keyNames: schemes.filter((scheme) => scheme.type === "apiKey"),
    inputs: planInputs({ operation, offer, entry, settings, converter, report }),
    offerOf: (other: Operation) => offerOf(other, { headers, schemes }, report),
  };
}

/** The fields, and the rows that are gathered and kept. */
function planShowing(
  { api: { spec, settings, converter }, operation, entry, report }: ToolPlanning,
  effect: Effect,
  { inputs }: Sending,
) {
  const { shared } = converter;
  const isRead = effect === "read";
  const successes = successesOf(operation);
  const responses = () => structuredSchemas(successes);
  const output = planOutput({ spec, operation, successes, entry, settings, converter, report });
  return {
    successes,
    responses,
    output,
    filters: planFilters({ entry, route: operation.path, isRead, input: inputs.input, output, shared, report }),
    paginate: planPagination({ entry, isRead, inputs, output, responses, shared, report }),
  };
}

function mergeReadOf({ api: { spec }, operation, entry: { merge }, report }: ToolPlanning): Operation | undefined {
  const listed = merge
    ? findOperation(spec, merge === true ? `GET ${operation.path}` : merge, "merge", report)
    : undefined;
  return listed && spec.read(listed);
}

/** The scopes of the security alternative that the tool uses, or else of the first. */
function scopesOf({ scopes }: Operation, auth: Credential[] = []): string[] {
  const used =
    scopes.find((schemes) => auth.length > 0 && auth.every(({ scheme }) => schemes.has(scheme))) ?? scopes[0];
  return [...(used?.values() ?? [])].flat();
}
