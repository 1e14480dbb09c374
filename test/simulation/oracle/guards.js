// "Guards fail closed", "Caps are exact" and "What vouching stops": one run's requests, against its history.
import { smallRefund } from "../hooks.js";
import { CONTEXTS, USER_TEXT } from "../model.js";
import { asWritten, inputsOf, meets, toolOf } from "./requests.js";
import { entryOf, filtered, hasGuardReads, listOf, rulesOf, valuesAt } from "./whitelist.js";

const WORDS = USER_TEXT.split(" ").map((word) => word.replace(/[.,]$/, ""));

const sameText = (a, b) => `${a}`.normalize() === `${b}`.normalize();
const sameWord = (word, value) =>
  typeof value === "number" ? Number(word) === value : sameText(word.toLowerCase(), value.toLowerCase());
const withPlainHost = (link) => `${link}`.replace(/^\w+:\/\/[^/]+/, (start) => start.toLowerCase());
const sameLink = (a, b) => withPlainHost(a) === withPlainHost(b);

/** What one caller's run has done. It outlives a restore and a new whitelist. */
export class History {
  #context;
  /** `{ tool, data, status }` for each success. */
  #successes = [];
  /** `{ tool, key, amount }` for each call that was sent while it had a cap. */
  #sent = [];
  /** By tool, the calls that no guard has refused. */
  #passed = {};
  /** The results of steps are not known from outside, and an earlier whitelist may have kept less. */
  isExact = true;

  constructor(caller) {
    this.#context = CONTEXTS[caller];
  }

  learn(whitelist, { tool, result, refusedBy }, requests) {
    if (!refusedBy) this.#passed[tool] = (this.#passed[tool] ?? 0) + 1;
    const { ok, data, status, fallback } = result;
    if (ok) this.#successes.push({ tool: fallback ?? tool, data, status });
    // A fallback opens `requires` for its primary too, and vouches only in its own name.
    if (fallback) this.#successes.push({ tool, status });
    // A guard's reads teach the run nothing, and count against their own tool's cap.
    if (hasGuardReads(whitelist, tool)) this.#passed.get_order = Infinity;
    if (!/^(peek|settle|lookup)$/.test(tool)) return;
    this.isExact = false;
    // A step may have had any earlier answer, from the cache.
    const read = entryOf(whitelist, "get_order");
    const answers = requests.filter(({ route }) => route === "get_order");
    this.#successes.push({
      tool: "get_order",
      data: read && answers.map(({ served }) => filtered(read, served, this.#context)),
    });
  }

  #returned(source) {
    const [tool, ...path] = source.split(".");
    return this.#successes.filter((success) => success.tool === tool).flatMap(({ data }) => valuesAt(data, path));
  }

  #vouches(sources, value, isSame) {
    return listOf(sources).some((source) => {
      if (source === "$user") return WORDS.some((word) => (isSame ?? sameWord)(word, value));
      const known = source.context ? this.#context[source.context] : this.#returned(source);
      return known.some((each) => (isSame ?? sameText)(each, value));
    });
  }

  /** The first input that nothing vouches for. `values` are as the model writes them. */
  unvouched(entry, values) {
    const lacks = ([name, value]) => {
      const { from, linksFrom, default: fixed } = rulesOf(entry, name);
      const links = linksFrom ? value.split(" ").filter((word) => word.includes(":")) : [];
      if (links.some((link) => !this.#vouches(linksFrom, link, sameLink))) return true;
      return from && value !== fixed && !this.#vouches(from, value);
    };
    return Object.entries(values).find(lacks)?.[0] ?? this.#notOneRow(entry, values);
  }

  #notOneRow(entry, { id, to }) {
    if (!entry.sameRow || to === undefined) return undefined;
    const rows = this.#returned(rulesOf(entry, "id").from.replace(/\.id$/, ""));
    return rows.some((row) => row.id === id && listOf(row.owner).some(({ email }) => email === to))
      ? undefined
      : "sameRow";
  }

  #total(tool) {
    return this.#sent.filter((sent) => sent.tool === tool).reduce((sum, { amount }) => sum + Math.abs(amount), 0);
  }

  /** Judges what a call has sent, under the entry of each tool that it went through. */
  *checkSent(whitelist, call, requests) {
    const { workflows } = whitelist;
    // A workflow's own target is read before it is let through.
    const hasBegun = requests.some(
      ({ line }) => !line.startsWith("GET") || !(workflows[call.tool]?.target && call.refusedBy),
    );
    if (hasBegun && workflows[call.tool]) {
      yield* this.#checkUse(call, call.tool, entryOf(whitelist, call.tool), call.args, call.id);
    }
    for (const request of requests) {
      const tool = toolOf(call, request);
      const entry = entryOf(whitelist, tool);
      if (!entry || (entry.merge && request.route === "get_order")) continue;
      const sent = Object.entries(inputsOf(request)).map(([name, value]) => [
        name,
        asWritten(value, rulesOf(entry, name)),
      ]);
      yield* this.#checkUse(call, tool, entry, Object.fromEntries(sent), `${call.id} ${request.json.cents}`);
    }
  }

  /** Retries and pages have one `key`, and count once. */
  *#checkUse(call, tool, entry, values, key) {
    const { maxCalls, maxTotal, approval, requires = [], validate } = entry;
    const args = Object.fromEntries(
      Object.entries(values).map(([name, value]) => [rulesOf(entry, name).as ?? name, value]),
    );
    const [limit] = Object.values(maxTotal ?? {});
    const total = Object.values(approval?.unless ?? {})[0]?.total;
    if (!this.#sent.some((sent) => sent.tool === tool && sent.key === key)) {
      this.#sent.push({ tool, key, isCapped: Boolean(maxCalls), amount: (limit ?? total) ? values.cents : 0 });
    }
    const about = `${tool} ${JSON.stringify(values)}`;
    if (this.#sent.filter((sent) => sent.tool === tool && sent.isCapped).length > maxCalls)
      yield ["maxCalls is passed", about];
    if (this.#total(tool) > limit) yield ["maxTotal is passed", about];
    if (validate && smallRefund(args)) yield ["validate is skipped", about];
    const isDone = (name) => this.#successes.some((success) => success.tool === name && success.status !== 202);
    if (!requires.every(isDone)) yield ["requires is skipped", about];

    const unvouched = this.unvouched(entry, values);
    if (unvouched && !(entry.unvouched === "ask" && call.isApproved)) yield [`nothing vouches for ${unvouched}`, about];
    if (approval && !call.isApproved && !this.#isExempt(approval, tool, args, call))
      yield ["nobody has approved", about];
  }

  #isExempt({ unless }, tool, args, { isParallel }) {
    return Object.entries(unless ?? { "": {} }).every(([name, { total, ...rules }]) => {
      const isUnsigned = rules.minimum === undefined && rules.exclusiveMinimum === undefined;
      const value = typeof args[name] === "number" && isUnsigned ? Math.abs(args[name]) : args[name];
      // Parallel calls may arrive in another order than they were counted in.
      return value !== undefined && meets(value, rules) && (isParallel || !(this.#total(tool) > total));
    });
  }

  /** The other way round: a guard that refuses must have its reason. It is asked before the call is learnt. */
  *checkRefusal(whitelist, { tool, args, refusedBy, isParallel }) {
    const entry = entryOf(whitelist, tool);
    if (!entry?.operation || !this.isExact || isParallel) return;
    const inputs = Object.keys(entry.input ?? {}).map((name) => [name, args[rulesOf(entry, name).as ?? name]]);
    const values = Object.fromEntries(inputs.filter(([, value]) => value !== undefined));
    const about = `${tool} ${JSON.stringify(args)}`;
    if (/^(from|linksFrom|sameRow)$/.test(refusedBy) && !this.unvouched(entry, values))
      yield ["an honest value is refused", about];
    const asFallback = tool === "list_archive" ? (this.#passed.list_orders ?? 0) : 0;
    if (refusedBy === "maxCalls" && (this.#passed[tool] ?? 0) + asFallback < entry.maxCalls)
      yield ["a cap refuses early", about];
  }
}
