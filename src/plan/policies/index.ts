// What a tool may do around its request: approval, caching, retries, failure and text.

import type { Effect, RateLimit } from "../../runtime/descriptor.js";
import type { Schema } from "../../spec/types.js";
import { type ApiSettings, durationMs, type ToolEntry } from "../../whitelist/schema.js";
import { nonEmpty } from "../compact.js";
import type { Reporter } from "../reporter.js";
import type { Reach, SharedSchemas, ValueSchema } from "../types.js";
import { planApproval } from "./approval.js";
import { planCache, planConditions } from "./conditions.js";
import { planTexts } from "./texts.js";

export interface PolicyPlanning {
  entry: ToolEntry;
  settings: ApiSettings;
  effect: Effect;
  input: ValueSchema;
  data: ValueSchema | undefined;
  /** The response's schemas, before projection. */
  responses(): Schema[];
  shared: SharedSchemas;
  report: Reporter;
}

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

export function planPolicies(planning: PolicyPlanning) {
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
    approval: planApproval(planning),
    timeout: durationMs(entry.timeout ?? settings.timeout ?? DEFAULT_TIMEOUT),
    retry: canRepeat ? (entry.retry ?? settings.retry) : undefined,
    idempotencyKey: entry.idempotencyKey,
    validate: entry.validate === undefined ? undefined : { hook: entry.validate },
    cache: planCache(planning),
    failWhen: planConditions("failWhen", planning),
    okWhen: planConditions("okWhen", planning),
    ...planTexts(planning),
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
