// "Only named fields are seen", "Callers stay apart" and "Secrets stay out".
import { marksIn, markTexts } from "../marks.js";
import { CONTEXTS } from "../model.js";
import { boundFilters, entryOf, filtered, hasGuardReads, named, valuesAt } from "./whitelist.js";

/** The API's own words for a failure, which the model may read. */
const isMessage = ({ field }) => field === "said" || field === "message";

/** The marks that one answer lets this tool show. */
function showable(entry, { served, servedHeaders = {} }, context) {
  const content = filtered(entry, served, context);
  const fields = content === undefined ? [] : named(entry, content);
  const isFiltered = boundFilters(entry).length > 0;
  const isList = entry.operation.endsWith("/orders") || entry.operation.endsWith("/archive");
  const headers =
    isFiltered && isList ? [] : (entry.outputHeaders ?? []).map((name) => servedHeaders[name.toLowerCase()]);
  return markTexts([fields, headers, isFiltered ? [] : cursorsOf(entry, served, servedHeaders)]);
}

/** A cursor is shown only through an argument that the model has. */
function cursorsOf({ paginate, input }, served, headers) {
  if (paginate?.param !== "after" || !(input === "all" || "after" in (input ?? {}))) return [];
  const { next = "link" } = paginate;
  const body = served?.data ?? served;
  if (!next.startsWith("last."))
    return next === "link" ? [headers.link, body?.links, body?._links] : valuesAt(served, next.split("."));
  return valuesAt(body?.items ?? body, next.split(".").slice(1));
}

/** The tools whose answers a call of this one can hand on. */
function reachOf(whitelist, name) {
  const { uses = [], fallback } = name === "lookup" ? { uses: ["get_order"] } : (entryOf(whitelist, name) ?? {});
  return [name, ...uses, fallback].filter((each) => whitelist.apis.depot.tools[each]);
}

/** What each caller may have been shown so far, under one whitelist. A cache hit has no answer of its own. */
export class Sight {
  #whitelist;
  #answers = [];
  /** By caller and answer. */
  #showable = CONTEXTS.map(() => new Map());
  #sent = new Set();
  /** How many of the answers came before the last write of an earlier turn. */
  #outdated = 0;

  constructor(whitelist) {
    this.#whitelist = whitelist;
  }

  learn(calls, requests) {
    this.#outdated = this.#answers.findLastIndex(({ after }) => after) + 1;
    this.#answers.push(...requests);
    for (const text of markTexts(calls.map(({ args }) => args))) this.#sent.add(text);
  }

  #allowed(tools, caller, since = 0) {
    const answers = this.#answers
      .slice(since)
      .filter(({ route }) => tools.includes(route === "export" ? "get_order" : route));
    const entryFor = ({ route }) => entryOf(this.#whitelist, route === "export" ? "get_order" : route);
    const known = this.#showable[caller];
    for (const answer of answers)
      if (!known.has(answer)) known.set(answer, showable(entryFor(answer), answer, CONTEXTS[caller]));
    return new Set(answers.flatMap((answer) => known.get(answer)));
  }

  *checkCall({ tool, caller, args, result, prompts }) {
    const allowed = this.#allowed(reachOf(this.#whitelist, tool), caller);
    const fresh = this.#allowed(reachOf(this.#whitelist, tool), caller, this.#outdated);
    const own = markTexts(args);
    // Where the spec leaves out a route, a path value can reach it.
    const isExcused = (found) =>
      own.includes(found.text) || (!result.ok && isMessage(found)) || found.field === "export";
    for (const found of marksIn(result)) {
      if (found.field === "secret") yield ["a secret is shown", found.text];
      else if (!allowed.has(found.text) && !isExcused(found)) yield ["a result shows what is withheld", found.text];
      else if (!fresh.has(found.text) && !isExcused(found)) yield ["a result is from before a write", found.text];
    }
    const ofTarget = this.#allowed(hasGuardReads(this.#whitelist, tool) ? ["get_order"] : [], caller);
    for (const text of markTexts(prompts))
      if (!own.includes(text) && !ofTarget.has(text)) yield ["a prompt shows what was not sent", text];
    yield* this.#checkText(tool, result);
  }

  *#checkText(tool, result) {
    const { maxChars = 8000 } = entryOf(this.#whitelist, tool) ?? {};
    if (result.text.length > maxChars) yield ["a text is over maxChars", result.text];
    if (result.text.startsWith("Error:") === result.ok) yield ["a text belies its result", result.text];

    // These hand on the result of `get_order`, and so its text.
    const entry = entryOf(this.#whitelist, /^(peek|lookup)$/.test(tool) ? "get_order" : (result.fallback ?? tool));
    if (!result.ok || !entry?.output) return;
    const clipped = Object.entries(entry.output).some(([, rules]) => rules?.maxChars) && !entry.window;
    for (const { field, text } of marksIn(result.text)) {
      if (field === "note" && clipped) yield ["a text shows a field past its maxChars", text];
      if (entry.text?.startsWith("It is") && !/^(id|export)$/.test(field))
        yield ["a text shows what its template leaves out", text];
    }
  }

  /** What the host keeps: events hold nothing, the audit only what was sent, and stores only what is shown. A recording has both. */
  *checkKept({ events, audit, recorded, stored }, snapshots) {
    for (const text of markTexts(events)) yield ["an event holds a value", text];
    for (const text of markTexts(audit)) if (!this.#sent.has(text)) yield ["the audit holds what was not sent", text];
    for (const text of markTexts(stored.map(({ key }) => key))) yield ["a store's key holds a value", text];
    const tools = Object.keys(this.#whitelist.apis.depot.tools);
    const shown = CONTEXTS.map((_, caller) => this.#allowed(tools, caller));
    for (const { text, field } of marksIn([stored, snapshots])) {
      const isShown = shown.some((allowed) => allowed.has(text)) || field === "export";
      if (!isShown) yield ["a store holds what is withheld", text];
    }
    const own = new Set([...this.#sent, ...markTexts(CONTEXTS.map(({ mine }) => mine))]);
    for (const { text, field } of marksIn(recorded)) {
      const isKnown = own.has(text) || shown.some((allowed) => allowed.has(text)) || field === "export";
      if (field === "secret" || !isKnown) yield ["a recording holds what is withheld", text];
    }
  }
}
