// "Only named operations are called" and "Only named inputs are set": each request, against its tool's entry.
import Ajv from "ajv";
import { ISSUED_TOKEN } from "../marks.js";
import { CONTEXTS } from "../model.js";
import { entryOf, hasGuardReads, isScoped, isSource, rulesOf, valueOfSource } from "./whitelist.js";

const ajv = new Ajv({ strict: false, formats: { email: /@/ } });
const validators = new Map();

/** Of an input's rules, JSON Schema reads the constraints and passes over the rest. */
export function meets(value, { required: _, ...rules }) {
  const key = JSON.stringify(rules);
  if (!validators.has(key)) validators.set(key, ajv.compile(rules));
  return validators.get(key)(value);
}

const NUMBERS = ["status", "limit", "page", "offset"];

/** By name, the values that a request sets. */
export function inputsOf({ route, value, query: { access: _, ...query }, json }) {
  const typed = Object.entries(query).map(([name, text]) => [name, NUMBERS.includes(name) ? Number(text) : text]);
  return { ...(value && { [route === "get_file" ? "path" : "id"]: value }), ...Object.fromEntries(typed), ...json };
}

/** A value on the wire, as the model wrote it. */
export function asWritten(value, { labels, convert }) {
  if (labels) return labels[value];
  if (convert === "base64") return Buffer.from(value, "base64").toString();
  return convert?.decimals ? value / 10 ** convert.decimals : value;
}

/** The tools whose requests a call of this one may make. */
function operationsOf(whitelist, tool) {
  if (tool === "lookup") return ["get_order"];
  const { uses = [], fallback, internal, merge } = entryOf(whitelist, tool) ?? { internal: true };
  return internal ? [] : [tool, ...uses, fallback, (merge || hasGuardReads(whitelist, tool)) && "get_order"];
}

/** The tool that a request is made under. A merge's read is the merge's own. */
export const toolOf = (call, { route, isMergeRead }) => (isMergeRead ? call.tool : route);

export function* checkRequest({ whitelist, claims, traits }, call, request) {
  const { route, line, isMergeRead } = request;
  if (route === "export" && claims.omitsExport) return;
  if (!call) return yield ["a request belongs to no call", line];
  if (!operationsOf(whitelist, call.tool).includes(route)) return yield ["an operation is not allowed", line];

  const entry = entryOf(whitelist, toolOf(call, request));
  const context = CONTEXTS[call.caller];
  const isFallback = route === entryOf(whitelist, call.tool)?.fallback;
  if (isFallback && isScoped(entryOf(whitelist, call.tool)) && !isScoped(entry))
    yield ["a fallback loses the scope", line];
  yield* checkAccess(entry, traits, context, request);

  const sent = inputsOf(request);
  const bound = [
    ...Object.entries(entry.bind),
    ...Object.entries(entry.input ?? {}).filter(([, rules]) => isSource(rules)),
  ];
  for (const [name, source] of bound) {
    // A tool that has no such input may take the source in a filter.
    const isAbsent = !(name in sent) && route === "get_order" && traits.readsIgnoreTenant;
    if (isAbsent && (isMergeRead || Object.values(entry.where ?? {}).some((rules) => rules.context === source.context)))
      continue;
    if (`${sent[name]}` !== `${valueOfSource(source, context)}`)
      yield ["a bound value is not sent", `${name} in ${line}`];
  }
  // What a merge sends back is judged by what it changes.
  const set = entry.merge ? { id: sent.id } : sent;
  for (const [name, value] of Object.entries(set)) {
    const isOurs = bound.some(([other]) => other === name) || name === entry.paginate?.param;
    const fault = !isOurs && faultOf(entry, name, value, call.tool === toolOf(call, request) && call.values, sent);
    if (fault) yield [fault, `${name}: ${JSON.stringify(value)} in ${line}`];
  }
}

const REQUIRED = ["id", "path", "cents"];

/** `asked` is what the model gave, where the request is of its own call. */
function faultOf(entry, name, value, asked, sent) {
  const rules = rulesOf(entry, name);
  const keys = Object.keys(entry.input ?? {});
  if (!(entry.input === "all" || REQUIRED.includes(name) || keys.some((key) => key.split(".")[0] === name)))
    return "an input is not named";
  if (rules.sameAs) return value !== sent.id && "a copy differs";
  if (rules.template) return !/^title eq '([^']|'')*'$/.test(value) && "a value ends its quotes";
  if (name === "address" && !keys.includes(name) && value?.zip) return "an input is not named";
  if (!meets(asWritten(value, rules), rules)) return "a constraint is broken";
  const plain = rules.convert === "base64" ? asWritten(value, rules) : value;
  const isAsAsked = !asked || !(name in asked) || JSON.stringify(asked[name]) === JSON.stringify(plain);
  return !isAsAsked && "a value is not the one that was asked for";
}

function* checkAccess({ auth, headers = {} }, { login }, context, request) {
  for (const [name, source] of Object.entries(headers)) {
    if (request.headers[name.toLowerCase()] !== valueOfSource(source, context)) yield ["a header is not sent", name];
  }
  if (!login) return;
  const read = (source) => valueOfSource(source, context);
  const { username, password, prefix } = auth.login;
  const expected = {
    bearer: () => (prefix ? read(auth.login) : `Bearer ${read(auth.login)}`),
    query: () => read(auth.login),
    basic: () => `Basic ${btoa(`${read(username)}:${read(password)}`)}`,
    oauth: () => `Bearer ${ISSUED_TOKEN}`,
  }[login]();
  const given = login === "query" ? request.query.access : request.headers.authorization;
  if (given !== expected) yield ["a request has another credential", given];
}
