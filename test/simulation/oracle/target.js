// "A write reaches only a record that its target has passed, as that record was when last read."
import { CONTEXTS } from "../model.js";
import { asWritten } from "./requests.js";
import { entryOf, filtered, isGuardRead, rulesOf, valueOfSource, valuesAt } from "./whitelist.js";

const DAY = 86400;

/** Whether what the API answered to a read meets a target. `cents` is the model's amount. */
function passes(whitelist, { where = {} }, { served, status }, context, cents) {
  const record = status === 200 ? filtered(entryOf(whitelist, "get_order"), served, context) : undefined;
  const meets = (value, rules) => {
    if (rules.input) return value >= cents;
    return rules.match ? value >= Date.now() / 1000 - DAY : value === valueOfSource(rules, context);
  };
  const isMet = ([path, rules]) => valuesAt(record, path.split(".")).some((value) => meets(value, rules));
  return record !== undefined && Object.entries(where).every(isMet);
}

/** `log` has every request that the API has had. */
export function* checkTarget({ whitelist }, call, log) {
  const context = CONTEXTS[call.caller];
  const own = log.filter((request) => request.call === call.id);
  const ofWorkflow = whitelist.workflows[call.tool]?.target;
  for (const write of own.filter(({ line }) => !line.startsWith("GET"))) {
    const entry = entryOf(whitelist, write.route) ?? {};
    const isItsRead = ({ line, isMergeRead }) =>
      !isMergeRead && line === `GET ${write.line.match(/ (\/orders\/[^/]+)/)[1]}`;
    const reads = own.slice(0, own.indexOf(write)).filter(isItsRead);
    if (ofWorkflow && !reads.some((read) => passes(whitelist, ofWorkflow, read, context)))
      yield ["a workflow writes to a record that fails its target", write.line];
    if (!entry.target) continue;

    // A hook's read comes after the target's, and a retry's before it.
    const last = entry.validate?.uses ? reads : reads.slice(-1);
    const cents = asWritten(write.json.cents, rulesOf(entry, "cents"));
    if (!last.some((read) => passes(whitelist, entry.target, read, context, cents)))
      yield ["a write reaches a record that fails its target", write.line];
    if (call.tool === write.route && call.isApproved && entry.approval === true && reads.length < 2)
      yield ["a record is not read again after an approval", write.line];
    const since = log.slice(log.indexOf(reads.at(-1)), log.indexOf(write));
    const isRival = (other) => other.call !== call.id && other.before && entryOf(whitelist, other.route).target;
    if (since.some((other) => other.value === write.value && isRival(other)))
      yield ["another call writes between a target's read and its write", write.line];
  }
  yield* checkRefusal(whitelist, call, own, context);
}

/** The other way round: a target that refuses a sound record has no reason. */
function* checkRefusal(whitelist, call, own, context) {
  const [entry, read] = [entryOf(whitelist, call.tool), entryOf(whitelist, "get_order")];
  const last = own.at(-1);
  if (call.refusedBy !== "target" || !/must be one whose/.test(call.result.text) || !isGuardRead(call, last)) return;
  const hasLabels = Object.values(read.output).some((rules) => rules?.labels);
  if (!last.fault && !hasLabels && passes(whitelist, entry.target, last, context, call.args.cents))
    yield ["a record that meets its target is refused", call.result.text];
}
