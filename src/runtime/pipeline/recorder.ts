// The entries of `onRecord`: an audit record, and what a replay needs beside it.

import { sha256 } from "#platform";
import type { Call } from "../call.js";
import type { Json, ToolDescriptor, ToolSettings } from "../descriptor.js";
import { contextKeysOf, wasReadByHook } from "../guards/context.js";
import { isValueFact } from "../guards/facts.js";
import type { Grant } from "../guards/grant.js";
import type { RunState } from "../guards/run.js";
import { ArgumentSize, copyArguments, parseJsonText, restoreArguments } from "../input/arguments.js";
import { asJson, isObject, type JsonObject, sameJson, setOwn } from "../json.js";
import { getOrInsert } from "../maps.js";
import { MASK, type Secrets } from "../secrets.js";
import type {
  AuditRecord,
  Context,
  RecordedCall,
  RecordedRestore,
  RecordedUserText,
  RunHistory,
  ToolSuccess,
} from "../types.js";
import { isMaskedName, masked, recordOf, tell } from "./audit.js";
import { makesNoCall } from "./core.js";
import type { Outcome } from "./execute.js";
import type { CallScope, ToolCore } from "./scope.js";

let lastOrder = 0;

/** Microseconds since 1970, raised so that no two events of this process share a number. */
function nextOrder(): number {
  lastOrder = Math.max(lastOrder + 1, Date.now() * 1000);
  return lastOrder;
}

/** Where a call stands among the events of its run. */
interface Position {
  order: number;
  parentOrder: number | undefined;
}

type RunScope = CallScope & { grant: Grant; run: RunState };
type Note = Pick<RecordedUserText, "type" | "text"> | Pick<RecordedRestore, "type" | "facts" | "counts">;
type Report = (error: unknown) => void;

export class Recorder {
  readonly #texts = new WeakMap<RunState, Set<string>>();
  /** By call, the `parentOrder` of those that it makes. */
  readonly #orders = new WeakMap<Call, number | undefined>();

  begin(call: Call, core: ToolCore | undefined, { forGuard }: CallScope): Position {
    const order = nextOrder();
    const parent = call.fallbackFor ?? call.parent;
    const parentOrder = parent && this.#orders.get(parent);
    if (core && !makesNoCall(core.descriptor)) this.#orders.set(call, forGuard ? parentOrder : order);
    return { order, parentOrder };
  }

  end(position: Position, scope: CallScope, ended: EndedCall): void {
    const report = (error: unknown) => ended.call.report(error);
    tell(scope, report, () => scope.options.onRecord?.(callEntry(position, scope, ended)));
  }

  /** Once for each handle of a run: an adapter gives all the user's messages again before every call. */
  userText(scope: RunScope, report: Report, text: string): void {
    const told = getOrInsert(this.#texts, scope.run, () => new Set<string>());
    if (told.has(text)) return;
    told.add(text);
    this.#note(scope, report, () => ({ type: "user", text: secretsIn(scope, scope.grant.context).mask(text) }));
  }

  restored(scope: RunScope, report: Report, { facts, counts, userText }: RunHistory): void {
    this.#note(scope, report, () => {
      const secrets = secretsIn(scope, scope.grant.context);
      // A snapshot's facts hold values as they came, so those of a field that is named like a secret are left out.
      const open = [...scope.runs.watched.values()].flat().filter(({ paths }) => !paths.flat().some(isMaskedName));
      const isKept = (fact: string) => !isValueFact(fact) || open.some(({ name }) => fact.startsWith(`${name} `));
      return { type: "restore", facts: facts.filter(isKept).map((fact) => secrets.mask(fact)), counts: { ...counts } };
    });
    for (const text of userText) this.userText(scope, report, text);
  }

  #note(scope: RunScope, report: Report, what: () => Note): void {
    const { grant, run } = scope;
    const where = { ...(grant.caller !== undefined && { caller: grant.caller }), run: run.id };
    const when = { time: new Date().toISOString(), order: nextOrder() };
    tell(scope, report, () => scope.options.onRecord?.({ recording: 1, ...what(), ...when, ...where }));
  }
}

interface EndedCall {
  call: Call;
  core: ToolCore | undefined;
  args: unknown;
  outcome: Outcome;
}

function callEntry(
  { order, parentOrder }: Position,
  scope: CallScope,
  { call, core, args: given, outcome }: EndedCall,
): RecordedCall {
  const { result } = outcome;
  // A hand-written tool knows of no secret, and its code can return any.
  const secrets = outcome.secrets ?? secretsIn(scope, call.context);
  const record = recordOf(call, scope, core, { ...outcome, secrets });
  const entry = { recording: 1, type: "call", order, endOrder: nextOrder() } as RecordedCall & JsonObject;
  if (parentOrder !== undefined) entry.parentOrder = parentOrder;
  for (const key in record) {
    const value = record[key as keyof AuditRecord];
    if (value !== undefined) entry[key] = value;
  }
  if (record.parentId !== undefined) entry.role = call.fallbackFor ? "fallback" : scope.forGuard ? "guard" : "step";
  if (outcome.stoppedAt && !record.refusedBy) entry.stoppedAt = outcome.stoppedAt;

  const tool = core?.descriptor;
  const args = call.input && sameJson(call.input, given) ? undefined : plainArguments(given);
  if (args && !(call.input && sameJson(call.input, args)))
    entry.args = masked(args, secrets, tool?.secretNames) as JsonObject;
  if (!tool) return entry;

  if (scope.run) addUserWrote(entry, call, scope.run);
  addContext(entry, scope, call, tool);
  if (result.ok) addAnswer(entry, tool, result, outcome.secrets ? undefined : secrets);
  if (outcome.isPartial) entry.partial = true;
  return entry;
}

/** Undefined for what no tool would accept. Text that is no JSON is not kept, since nothing in it can be masked by name. */
function plainArguments(args: unknown): unknown {
  try {
    const value = typeof args === "string" ? parseJsonText(args.trim() || "{}") : (args ?? {});
    return isObject(value) ? restoreArguments(copyArguments(value, new ArgumentSize()), String) : undefined;
  } catch {
    return undefined;
  }
}

/** Only now can this be told. With it, `from: $user` can be learnt and replayed for a password. */
function addUserWrote(entry: RecordedCall, { input }: Call, run: RunState): void {
  for (const name in input) {
    const value = input[name];
    if (typeof value !== "string" || entry.input?.[name] !== MASK) continue;
    const wrote = run.history.userWords.has(value);
    // A store may hold words that this process has not read.
    if (wrote || !run.stored) entry.userWrote = { ...entry.userWrote, [name]: wrote };
  }
}

/** `secrets` are those that the data may still hold. */
function addAnswer(entry: RecordedCall, tool: ToolDescriptor, { data, fallback }: ToolSuccess, secrets?: Secrets) {
  if (fallback) entry.fallback = fallback;
  if ("request" in tool) entry.outputDigest = outputDigestOf(tool);
  if (data instanceof Uint8Array) entry.bytes = data.length;
  else {
    const json = "request" in tool && !fallback ? data : plainData(data);
    if (json !== undefined) entry.data = masked(json, secrets) as Json;
  }
}

/** Undefined for what has a circle in it. */
function plainData(data: unknown): unknown {
  try {
    return asJson(data, (part) => (part instanceof Uint8Array ? null : part));
  } catch {
    return undefined;
  }
}

function addContext(entry: RecordedCall, scope: CallScope, call: Call, tool: ToolDescriptor): void {
  const keys = Object.keys(call.context);
  if (keys.length === 0) return;
  const read: JsonObject = {};
  const unread: string[] = [];
  for (const key of keys) {
    const given = call.context[key];
    const isRead = wasReadByHook(call, key) ? survivesJson(given) : contextKeysOf(tool).includes(key);
    const value = isRead ? plainContext(given) : undefined;
    if (value !== undefined) setOwn(read, key, value);
    else if (given !== undefined) unread.push(key);
  }
  if (Object.keys(read).length > 0)
    entry.context = masked(read, secretsIn(scope, call.context)) as Record<string, Json>;
  if (unread.length > 0) entry.unreadContext = unread;
}

/** A hook must get back just what it had, and a set or a bigint would come back as something else. */
const survivesJson = (value: unknown) =>
  !(value instanceof Set) && [value].flat().every((item) => typeof item !== "bigint");

/** Only scalars and lists of them. An object may be a session or a client, of which a hook reads one field. */
function plainContext(value: unknown): unknown {
  const isScalar = (item: unknown) => item === null || ["string", "number", "boolean", "bigint"].includes(typeof item);
  const items = value instanceof Set ? [...value] : value;
  return isScalar(items) || (Array.isArray(items) && items.every(isScalar)) ? items : undefined;
}

/** Those of all the toolset's tools, and what a `credentials` provider is likely to take from the context. */
function secretsIn({ http }: CallScope, context: Context): Secrets {
  const secrets = http.credentials.everySecret(context);
  for (const key of Object.keys(context)) if (isMaskedName(key)) secrets.addValue(plainContext(context[key]));
  return secrets;
}

const digests = new WeakMap<ToolDescriptor, string>();

/** While it stays the same, a field that a recorded answer lacks is one that the API did not send. */
export const outputDigestOf = (tool: ToolDescriptor) =>
  getOrInsert(digests, tool, () => {
    const { output, outputRules, unwrap } = tool as Partial<ToolSettings> & ToolDescriptor;
    return sha256(JSON.stringify([output, outputRules, unwrap])).slice(0, 8);
  });
