// The record of one call, for `onAudit`. An entry of `onRecord` extends it.

import type { Call } from "../call.js";
import { outcomeOf, statusOf } from "../failure.js";
import { isObject, setOwn } from "../json.js";
import { MASK, type Secrets } from "../secrets.js";
import { isSecretName } from "../sensitive.js";
import type { AuditRecord, GuardName } from "../types.js";
import type { Outcome } from "./execute.js";
import type { CallScope, ToolCore } from "./scope.js";

/** A listener that fails is reported, and does not fail the call. */
export function tell({ activity }: CallScope, report: (error: unknown) => void, listen: () => unknown): void {
  try {
    const returned = listen();
    if (typeof (returned as PromiseLike<unknown> | undefined)?.then !== "function") return;
    activity.begin();
    Promise.resolve(returned)
      .catch(report)
      .then(() => activity.end());
  } catch (error) {
    report(error);
  }
}

export function recordOf(call: Call, scope: CallScope, core: ToolCore | undefined, ended: Outcome): AuditRecord {
  const { result, secrets } = ended;
  return {
    time: timeText(Math.trunc(Date.now() - call.elapsedMs)),
    caller: call.caller,
    run: scope.run?.id,
    tool: call.name,
    id: call.id,
    parentId: (call.fallbackFor ?? call.parent)?.id,
    callId: call.options.callId,
    lockDigest: core?.descriptor.lockDigest,
    input: masked(call.input, secrets, core?.descriptor.secretNames) as AuditRecord["input"],
    refusedBy: refuserOf(ended),
    approval: call.guardResult?.approval,
    outcome: outcomeOf(result),
    status: statusOf(result),
    cached: result.ok && result.cached,
    durationMs: result.durationMs,
  };
}

let last = { ms: Number.NaN, text: "" };

/** Remembered, since writing a time costs as much as the rest of a record, and under load calls share theirs. */
function timeText(ms: number): string {
  if (ms !== last.ms) last = { ms, text: new Date(ms).toISOString() };
  return last.text;
}

export function refuserOf({ result, stoppedAt }: Outcome): GuardName | undefined {
  const outcome = outcomeOf(result);
  return outcome === "denied" || outcome === "invalid_input" || stoppedAt === "target" ? stoppedAt : undefined;
}

/** A copy without the call's credentials, and without the values of fields that are named like secrets. */
export function masked(value: unknown, secrets: Secrets | undefined, secretNames: string[] = []): unknown {
  if (Array.isArray(value)) return value.map((item) => masked(item, secrets, secretNames));
  if (!isObject(value)) return typeof value === "bigint" ? String(value) : (secrets?.maskScalar(value) ?? value);
  if (typeof value.toJSON === "function") return masked(value.toJSON(), secrets, secretNames);
  const copy = {};
  for (const key of Object.keys(value)) {
    const isSecret = isMaskedName(key) || secretNames.includes(key);
    setOwn(copy, secrets?.mask(key) ?? key, isSecret ? MASK : masked(value[key], secrets, secretNames));
  }
  return copy;
}

const MAX_NAMES = 1000;
const verdicts = new Map<string, boolean>();

/** Remembered, since judging a name costs more than the rest of a record. */
export function isMaskedName(name: string): boolean {
  const known = verdicts.get(name);
  if (known !== undefined) return known;
  const isSecret = isSecretName(name);
  if (verdicts.size < MAX_NAMES && name.length < 100) verdicts.set(name, isSecret);
  return isSecret;
}
