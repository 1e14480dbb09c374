// What a tool may do around its request: approval, caching, retries, failure and text.

import type { Effect, FieldCondition, RateLimit } from "../../runtime/descriptor.js";
import { durationMs } from "../../runtime/duration.js";
import { HOOK, type ToolEntry } from "../../whitelist/schema.js";
import { defined, nonEmpty } from "../compact.js";
import { responsesOf } from "../outputs/response.js";
import { findOutput } from "../outputs/selection.js";
import { tokenize } from "../paths.js";
import type { LatePlanning } from "../tool.js";
import type { Reach, ValueSchema } from "../types.js";
import { planApproval } from "./guards.js";
import { findScalar, warnOfImpossibleValues } from "./names.js";
import { planTexts } from "./texts.js";

const DEFAULT_TIMEOUT = "10s";

export function effectOf(method: string, entry: ToolEntry): Effect {
  if (entry.effect) return entry.effect;
  if (/^(GET|HEAD|QUERY)$/.test(method)) return "read";
  return method === "DELETE" ? "destructive" : "write";
}

function rateOf(text: string | undefined): RateLimit | undefined {
  const [calls, unit] = text?.split("/") ?? [];
  return unit === undefined ? undefined : { calls: Number(calls), perMs: durationMs(`1${unit.trim()}`) };
}

/** `input` has the arguments of the filters too. */
export function planSettings(planning: LatePlanning, input: ValueSchema) {
  const { entry, settings, effect, report } = planning;
  const canRepeat = effect === "read" || entry.idempotencyKey !== undefined;
  if (entry.retry && !canRepeat) {
    report.error(
      ["retry"],
      "A write is never repeated without an idempotency key.",
      "Name its header with idempotencyKey, or set effect: read if it changes nothing.",
    );
  }
  return {
    approval: planApproval(planning, input),
    timeout: durationMs(entry.timeout ?? settings.timeout ?? DEFAULT_TIMEOUT),
    retry: canRepeat ? (entry.retry ?? settings.retry) : undefined,
    idempotencyKey: entry.idempotencyKey,
    validate: planValidate(entry),
    timeBounds: nonEmpty(planning.inputs.timeBounds),
    cache: planCache(planning),
    failWhen: planConditions("failWhen", planning),
    okWhen: planConditions("okWhen", planning),
    ...planTexts(planning, input),
    maxChars: entry.maxChars ?? settings.maxChars,
    maxResponseBytes: entry.maxResponseBytes ?? settings.maxResponseBytes,
    display: entry.display,
    requires: nonEmpty(entry.requires),
    maxCalls: entry.maxCalls,
    unvouched: (entry.unvouched ?? settings.unvouched) === "ask" ? ("ask" as const) : undefined,
    fallback: entry.fallback,
    internal: entry.internal || undefined,
    concurrency: settings.concurrency,
    apiRateLimit: rateOf(settings.rateLimit),
    rateLimit: rateOf(entry.rateLimit),
  } satisfies Partial<Reach>;
}

function planValidate({ validate }: ToolEntry): Reach["validate"] {
  if (typeof validate !== "object") return validate === undefined ? undefined : { hook: validate };
  return defined({ hook: validate.run, uses: nonEmpty([...new Set(validate.uses)].sort()) });
}

function planCache({ entry, effect, output, shared, report }: LatePlanning): Reach["cache"] {
  if (!entry.cache) return undefined;
  if (effect !== "read")
    return report.error(
      ["cache"],
      "Only a read can have a cache.",
      "Remove cache, or set effect: read if the operation changes nothing.",
    );
  const { when } = entry.cache;
  const ttl = durationMs(entry.cache.ttl);
  if (when === undefined) return { ttl };
  if (when === "nonEmpty") return { ttl, when };
  if (typeof when === "string") {
    if (HOOK.test(when)) return { ttl, when: { hook: when } };
    return report.error(
      ["cache", "when"],
      `${when} is not a cache predicate.`,
      "Write nonEmpty, a map of output field to values, or a hook such as ./hooks.ts#isFinal.",
    );
  }
  const conditions = Object.entries(when).flatMap(([path, given]) => {
    const keys = ["cache", "when", path];
    const found = findScalar(path, output.data, "this tool's outputs", shared, keys, report);
    if (!found) return [];
    const values = [given].flat();
    const stated = values.filter((value) => value !== null);
    warnOfImpossibleValues(path, stated, found.leaves, shared, keys, report);
    return { path: found.path, values };
  });
  return { ttl, when: conditions };
}

/** An API's conditions are taken on trust, since specs rarely describe failures inside a 200. A tool's own are checked. */
function planConditions(key: "failWhen" | "okWhen", planning: LatePlanning): FieldCondition[] | undefined {
  const { entry, settings, operation, report } = planning;
  if (operation.method === "HEAD") return undefined;
  // A tool's `okWhen` takes the place of the API's, whose field its answers may lack.
  const conditions = Object.entries({
    ...(key === "okWhen" && entry.okWhen ? {} : settings[key]),
    ...entry[key],
  }).flatMap(([name, values]) => {
    const isOwn = Object.hasOwn(entry[key] ?? {}, name);
    const path = isOwn
      ? findOutput(name, responsesOf(operation), [key, name], report)?.map((step) => step.key)
      : tokenize(name).map(({ text }) => text);
    return path ? [{ path, values: [values].flat() }] : [];
  });
  return nonEmpty(conditions);
}
