// Rules about what an operation does, and whether anyone is asked first.

import type { SpecField, ToolPlan } from "../../plan/types.js";
import { looksLikeSearch, operationNames } from "../../plan/vocabulary.js";
import { type ApprovalCondition, operationText } from "../../runtime/descriptor.js";
import { formatPath, isSamePath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { isDestructive } from "../facts.js";
import type { ValueReader } from "../values.js";
import { codeSpan, codeSpans } from "../wording.js";
import type { AnyReach } from "../workflows.js";
import type { RawFinding } from "./catalogue.js";
import { endingIn } from "./free-text.js";
import { type Judged, type JudgedTool, type Surroundings, wirePath } from "./judged.js";

const SAFE_METHOD = /^(GET|HEAD|QUERY|OPTIONS|TRACE|PROPFIND|REPORT|SEARCH)$/;

function* checkLoweredEffect(tool: ToolPlan, { policies: [outermost] }: Surroundings): Iterable<RawFinding> {
  const { method } = tool.operation;
  // A nearer policy can only add to the outermost, so it cannot excuse what that one does not.
  if (tool.reach.effect !== "read" || SAFE_METHOD.test(method) || outermost?.listsAsRead(tool)) return;
  const minor = looksLikeSearch(tool.operation);
  yield {
    rule: "lowered-effect",
    minor,
    place: tool.placeOf("effect"),
    message: `${codeSpan(operationText(tool.operation))} counts as a read, so it is repeated on failure and hosts do not ask.${minor ? " It looks like a search." : ""}`,
    fix: "Remove `effect` unless it changes nothing. If so, list it under a policy's `reads`, or waive this.",
  };
}

/** Kubernetes serves these by GET, below the pod or service that they enter. */
const ENTERS = /\}\/(exec|attach|portforward|proxy)(\/\{[^/]+\})?$/i;
const RUNS = /(^| )(exec|eval|shell|(run|execute) (command|script|sql))\b/;
const ERASES =
  /(^| )(purge|wipe|destroy|erase|truncate|prune|flush|factory reset|empty (trash|bin)|trash empty|(delete|remove|clear) all|(bulk|batch|force) delete)\b/;

/** A Secret's `data` is a map of values. An envelope's has fields of its own, and no `metadata` beside it. */
const showsStoredSecrets = (fields: SpecField[]): boolean =>
  fields.some(({ name, state, fields: below }) => {
    if (state !== "shown") return false;
    const isMap = !below || fields.some((other) => other.name === "metadata");
    return (/^(string)?data$/i.test(name) && isMap) || showsStoredSecrets(below ?? []);
  });

function dangerOf({ plan: tool, response }: JudgedTool): string | undefined {
  const { method, path } = tool.operation;
  const entered = ENTERS.exec(path)?.[1]?.toLowerCase();
  if (entered === "proxy" || entered === "portforward") return "relays requests to whatever is behind it";
  if (entered === "exec" || (entered && /\/(pods|containers)\//.test(path))) return "runs commands";
  if (/\/secrets(\/\{[^/]+\})?$/i.test(path) && showsStoredSecrets(response)) return "shows stored secrets";
  if (SAFE_METHOD.test(method)) return undefined;
  const names = [...operationNames(tool.operation), wordsOf(path.split("/").slice(-2).join(" "))];
  if (names.some((name) => RUNS.test(name))) return "runs commands";
  return names.some((name) => ERASES.test(name)) ? "erases data" : undefined;
}

/** An internal tool is approved through all that call it: workflows, and tools that fall back on it. */
function isApproved({ name, reach }: ToolPlan, { callers, reaches }: Surroundings): boolean {
  if (reach.approval) return true;
  const through = callers.approving(name);
  return through.length > 0 && through.every((caller) => reaches.get(caller)?.approval);
}

function callerOf({ name, reach }: ToolPlan, { callers }: Surroundings): string {
  if (!reach.internal) return "The model";
  const names = [...new Set([...callers.all(name), ...callers.fallingBack(name)])];
  return names.length > 0 ? codeSpans(names) : "Your own code";
}

export function* checkEffect(judged: JudgedTool, around: Surroundings): Iterable<RawFinding> {
  const tool = judged.plan;
  yield* checkLoweredEffect(tool, around);
  if (isApproved(tool, around)) return;
  const operation = codeSpan(operationText(tool.operation));
  const fix = "Set `approval: true`, or exempt only harmless calls with `approval.unless`.";
  const danger = dangerOf(judged);
  if (isDestructive({ effect: tool.reach.effect, operation: tool.operation })) {
    const place = tool.placeOf(tool.entry.approval === undefined ? "effect" : "approval");
    const message = `${callerOf(tool, around)} can call ${operation}, which is destructive, with no approval.`;
    yield { rule: "unapproved-destructive", place, message, fix };
  } else if (danger) {
    const message = `${callerOf(tool, around)} can call ${operation}, which ${danger}, with no approval.`;
    yield { rule: "dangerous-operation", place: tool.placeOf("operation"), message, fix };
  }
}

const isAmount = endingIn("amount, total, sum, price, cost, fee, cent, credit, quantity, qty");

/** Whether one call can hold any number of values at the condition's path. */
function isInOpenList({ input }: AnyReach, { path, maxItems }: ApprovalCondition, read: ValueReader): boolean {
  const steps = maxItems === undefined ? path : path.slice(0, -1);
  const schemas = steps.flatMap((_, depth) => read.at([input], path.slice(0, depth + 1)));
  return read.alternatives(schemas).some(({ type, maxItems: most }) => type === "array" && most === undefined);
}

/** Whether, under `approval.unless`, many small amounts can do what one large one may not. */
export function* checkExemptions({ plan, reach }: Judged, { read }: Surroundings): Iterable<RawFinding> {
  const { approval, effect, maxTotal = [], maxCalls } = reach;
  if (typeof approval !== "object" || effect === "read") return;
  for (const condition of approval.unless) {
    const { path, total, maximum = condition.exclusiveMaximum } = condition;
    if (maximum === undefined || total !== undefined || maxTotal.some((cap) => isSamePath(cap.path, path))) continue;
    const inOneCall = isInOpenList(reach, condition, read);
    if (!inOneCall && (maxCalls !== undefined || ![path, wirePath(reach, path)].some(isAmount))) continue;
    const subject = formatPath(path);
    const [each, many] = inOneCall
      ? ["item of a list", "one call with many small items"]
      : ["call", "many small calls"];
    yield {
      rule: "uncapped-exemption",
      subject,
      minor: !inOneCall,
      place: plan.placeOf("approval", "unless", subject),
      message: `The bound on ${codeSpan(subject)} holds for each ${each}, so ${many} can add up to any sum with nobody asked.`,
      fix: `Bound the sum too: ${codeSpan(`${subject}: { maximum: ${maximum}, total: … }`)}.`,
    };
  }
}
