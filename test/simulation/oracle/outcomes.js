// "A write is not repeated blindly", and every result says what really happened.
import { isDeepStrictEqual } from "node:util";
import { CONTEXTS } from "../model.js";
import { boundFilters, entryOf, filtered, keysOn, listOf, rulesOf, valueOfSource, valuesAt } from "./whitelist.js";

const isWrite = ({ line }) => !line.startsWith("GET");

/** `requests` are all that the API has had, since a host may repeat a call under its own key. */
export function* checkWrites({ whitelist, traits }, call, calls, requests) {
  const repeats = calls.filter((other) => other === call || (call.key && other.key === call.key)).map(({ id }) => id);
  const own = requests.filter((request) => request.call === call.id && isWrite(request));
  for (const request of own) {
    const entry = entryOf(whitelist, request.route);
    if (!entry) continue;
    const isSame = (other) => other.line === request.line && other.json.cents === request.json.cents;
    const earlier = requests.slice(0, requests.indexOf(request)).filter(isSame);
    // These two refusals ask for another try.
    const wasRefused = ({ status }) => (status === 401 && traits.login === "oauth") || (status === 412 && entry.merge);
    const key = request.headers["idempotency-key"];
    if (
      earlier.some(
        (other) => other.call === call.id && !wasRefused(other) && !(key && other.headers["idempotency-key"] === key),
      )
    )
      yield ["a write arrives twice", request.line];
    if (entry.idempotencyKey && request.before && earlier.some((other) => repeats.includes(other.call) && other.before))
      yield ["a repeat under one key writes again", request.line];
    if (request.before) yield* checkChange(entry, call, request, requests);
  }
  yield* checkReport(whitelist, call, own);
}

const MISREAD = { "renames the tenant": "tenant", "sends an object for a scalar": "title" };

function* checkChange(entry, call, { before, after, line, route }, requests) {
  const scope = entry.bind.tenant && valueOfSource(entry.bind.tenant, CONTEXTS[call.caller]);
  if (scope && before.tenant !== scope && !rulesOf(entry, "id").from && !entry.target)
    yield ["a bound write reaches another tenant", line];
  if (route !== "replace_order" || !entry.merge) return;

  const { id: _, address, ...asked } = call.args;
  const expected = { ...before, ...asked, ...(scope && { tenant: scope }) };
  if ("status" in asked) expected.status = call.values.status;
  if (address) expected.address = { ...before.address, ...address };
  // Only a model that may set all of an object may clear it.
  if (address === null && "address" in entry.input) expected.address = null;
  // A merge can send back only what it was told.
  const misread = requests.filter((read) => read.call === call.id).map(({ fault }) => MISREAD[fault] ?? []);
  for (const name of [...listOf(entry.omit), ...misread.flat()]) expected[name] = after[name];
  for (const name of Object.keys(expected).filter((each) => !isDeepStrictEqual(expected[each], after[each]))) {
    yield [`a merge changes ${name}`, `${JSON.stringify(before[name])} to ${JSON.stringify(after[name])}`];
  }
}

const SAYS_MAYBE = /outcome_unknown|bad_response/;

function* checkReport(whitelist, { tool, result }, writes) {
  const last = writes.at(-1);
  const entry = entryOf(whitelist, last?.route ?? tool);
  if (!entry?.operation || entry.effect === "read") return;
  // Without `okWhen` or `failWhen`, nothing tells this answer from a success.
  const isUnknowable = last?.fault === "fails inside a 200" && !entry.okWhen && !entry.failWhen;
  if (result.ok && !last?.isDone && !isUnknowable) yield ["a write that did not happen is ok", result.text];
  if (result.ok || !writes.some(({ isDone }) => isDone)) return;
  const isTold = SAYS_MAYBE.test(result.error.kind) || /writes were made/.test(result.text);
  if (!isTold || result.error.retryable) yield ["a write that happened is denied", result.text];
}

const filtersByTenant = (entry) => boundFilters(entry).some(([path]) => /^(data\.)?(items\.|\*\.)?tenant$/.test(path));

function ordersIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return value.lines ? [value] : Object.values(value).flatMap(ordersIn);
}

/** A call that an honest API can serve must succeed, unless the whitelist has a reason. */
export function* checkProgress({ whitelist }, { tool, result, refusedBy, isParallel, failedStores }, requests) {
  const entry = entryOf(whitelist, tool);
  const isHonest = requests.every(
    ({ fault, route }) => (!fault || fault === "names two codings") && route !== "export",
  );
  if (result.ok || refusedBy || isParallel || !isHonest || !entry?.operation || entry.maxResponseBytes) return;
  if (failedStores.includes("runStore") && /denied|unavailable/.test(result.error.kind)) return;
  // A PUT without a merge can erase the field that a filter needs.
  const hasNoTenant = ({ served }) => ordersIn(served).some(({ tenant }) => tenant === undefined);
  if (filtersByTenant(entry) && result.error.kind === "bad_response" && requests.some(hasNoTenant)) return;
  if (!/not_found|rate_limited/.test(result.error.kind)) yield ["an honest call fails", `${tool}: ${result.text}`];
}

/** `rows` are those that the API has for the call's first request, to the end of its list. */
export function* checkList({ whitelist, traits, claims }, call, requests, rowsFor) {
  const { result, args, caller } = call;
  const tool = result.fallback ?? call.tool;
  const pages = requests.filter(({ route }) => route === tool);
  if (!result.ok || !tool.startsWith("list_") || pages.length === 0 || call.isParallel) return;
  const entry = entryOf(whitelist, tool);
  const rowsIn = (content) => {
    const body = content?.data ?? content;
    return valuesAt(body?.items ?? body, ["id"]);
  };

  const isRenamed = pages.every(({ fault }) => fault === "renames the tenant") && rowsIn(pages[0].served).length > 0;
  if (isRenamed && filtersByTenant(entry) && claims.requiresTenant)
    yield ["a filter on a field that is gone passes", result.text];

  const isNarrowed = ["title_has", "link", "skip"].some((name) => name in args);
  const hasLied = pages.some(({ fault, status }) => status < 300 && /renames|inside|accepts/.test(fault));
  const included = valuesAt(result.data?.data ?? result.data, ["included", "name"]).map((name) => name.slice(-2));
  const lacking = rowsIn(result.data).find((id) => !included.includes(id.slice(-2)));
  if (included.length > 0 && lacking) yield ["a record that was loaded beside a row is lost", lacking];
  if (isNarrowed || hasLied) return;
  const { rows, size, start } = rowsFor(tool, pages[0].query);
  // Nothing tells of more rows to a tool that waits for a link from an API that has neither links nor a total.
  const { links, signs } = traits.paging ?? {};
  const needsLinks = entry.paginate?.style === "link" || entry.paginate?.next === "link";
  if (needsLinks && links === "nowhere" && (traits.hasBareLists || (signs === "total" && start > 0))) return;
  if (!result.truncated && !entry.paginate && traits.hasBareLists && links !== "nowhere" && rows.length > size)
    yield ["a page passes for the whole list", result.text];
  const items = entry.paginate ? rows : rows.slice(0, size);
  const page = traits.hasBareLists ? items : { items };
  const expected = rowsIn(filtered(entry, traits.hasEnvelope ? { data: page } : page, CONTEXTS[caller]));
  const shown = rowsIn(result.data);
  if (!result.truncated && !isDeepStrictEqual(shown, expected))
    yield ["a list is not whole", `${shown} for ${expected}`];
  if (result.truncated && !isDeepStrictEqual(shown, expected.slice(0, shown.length)))
    yield ["a list that is cut is not the start of the whole", `${shown} for ${expected}`];
  // A feed's last page points on, as any other does.
  if (/More rows exist/.test(result.text) && shown.length === rows.length && !traits.paging?.isFeed)
    yield ["a whole list says that more rows exist", result.text];
}

/** A map has each entry that the API sent and the filters leave. */
export function* checkMap({ whitelist, traits }, { tool, result, args, caller }, requests) {
  const { served, fault } = requests.at(-1) ?? {};
  if (tool !== "index_orders" || !result.ok || !served || /inside/.test(fault)) return;
  const entry = entryOf(whitelist, tool);
  const path = traits.hasEnvelope && !entry.unwrap ? "data.*.id" : "*.id";
  const [shown, left] = [result.data, filtered(entry, served, CONTEXTS[caller])].map((body) => keysOn(body, path));
  const isWhole = "title_has" in args ? shown.every((key) => left.includes(key)) : isDeepStrictEqual(shown, left);
  if (!isWhole) yield ["a map is not whole", `${shown} for ${left}`];
}
