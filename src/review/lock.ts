// The lock: what every tool can reach, and the whitelist entry that allowed it.
import * as z from "zod";
import { DiagnosticError, placeAt } from "../diagnostics/diagnostic.js";
import type { Plan, Reach, SharedSchemas, WorkflowReach } from "../plan/types.js";
import { schemasWithin } from "../plan/values/alternatives.js";
import type { ApiSettings, ToolEntry, WhitelistData, WorkflowEntry } from "../whitelist/schema.js";
import { orderedReach, orderedSchemas } from "./lock-order.js";
import { digest, mapEntrySecrets, mapSettingsSecrets, reachWithoutSecrets } from "./secrets.js";
import { sameJson, stableJson } from "./stable-json.js";

/** Raised whenever an older release would misread a lock. Every earlier format must still open. */
const LOCK_FORMAT = 2;

export interface LockedTool {
  /** Kept so that it can be planned again, against a later spec. Its description is in `reach`. */
  entry: Omit<ToolEntry, "description" | "waive">;
  reach: Reach;
}

export interface LockedWorkflow {
  entry: Omit<WorkflowEntry, "description" | "waive">;
  reach: WorkflowReach;
}

/** What the whitelist does to its own review. Of a waiver only the key is kept, so a reason can be reworded freely. */
export interface LockedReview extends Omit<NonNullable<WhitelistData["review"]>, "waive"> {
  waived?: string[];
  waivedInApis?: Record<string, string[]>;
  waivedInTools?: Record<string, string[]>;
}

export interface Lock {
  /** As it was read. diff/format-1.ts brings an older lock up to date as it is compared. */
  format: number;
  review?: LockedReview;
  apis: Record<string, ApiSettings>;
  tools: Record<string, LockedTool>;
  workflows?: Record<string, LockedWorkflow>;
  schemas: SharedSchemas;
}

export const EMPTY_LOCK: Lock = { format: LOCK_FORMAT, apis: {}, tools: {}, schemas: {} };

/** `otherPaths` and `reserved` follow parts of the spec that the tool does not reach, so they stay out. */
const lockedRequest = ({ otherPaths: _paths, reserved: _names, ...request }: Reach["request"]) => request;

export function lockedReach(reach: Reach): Reach {
  const merge = reach.merge && { ...reach.merge, request: lockedRequest(reach.merge.request) };
  return reachWithoutSecrets({ ...reach, request: lockedRequest(reach.request), merge });
}

export const lockedSettings = ({ source: _url, waive: _waivers, ...settings }: ApiSettings) =>
  mapSettingsSecrets(settings, digest);

export const lockedEntry = ({ description: _text, waive: _waivers, ...entry }: ToolEntry) =>
  mapEntrySecrets(entry, digest);

export const lockedWorkflowEntry = ({ description: _text, waive: _waivers, ...entry }: WorkflowEntry) => entry;

type Waivers = ToolEntry["waive"];

const unlessEmpty = <Value extends object>(value: Value) => (Object.values(value).some(Boolean) ? value : undefined);
const keysOf = (waive: Waivers) => unlessEmpty(Object.keys(waive ?? {}).sort());
const keysByName = (scopes: [string, Waivers][]) =>
  unlessEmpty(
    Object.fromEntries(scopes.flatMap(([name, waive]) => (keysOf(waive) ? [[name, keysOf(waive) as string[]]] : []))),
  );

function lockedReview(
  { apis, tools, workflows }: Plan,
  { waive, rules = {}, ...budgets }: WhitelistData["review"] = {},
) {
  return unlessEmpty<LockedReview>({
    ...budgets,
    rules: unlessEmpty(rules),
    waived: keysOf(waive),
    waivedInApis: keysByName(apis.map(({ name, settings }) => [name, settings.waive])),
    waivedInTools: keysByName([...tools, ...workflows].map(({ name, entry }) => [name, entry.waive])),
  });
}

/** Tools stand in the whitelist's order, so two branches add theirs at one place only if they do so there too. */
export function lockOf(plan: Plan, whitelist?: WhitelistData): Lock {
  const apis = plan.apis.map(({ name, settings }) => [name, lockedSettings(settings)]);
  const written = [...Object.values(whitelist?.apis ?? {}).map(({ tools }) => tools), whitelist?.workflows];
  const positions = new Map(written.flatMap((each) => Object.keys(each ?? {})).map((name, index) => [name, index]));
  const inOrder = <Named extends { name: string }>(all: Named[]) =>
    all.toSorted((a, b) => (positions.get(a.name) ?? 0) - (positions.get(b.name) ?? 0));
  const tools = inOrder(plan.tools).map(({ name, reach, entry }) => [
    name,
    { entry: lockedEntry(entry), reach: orderedReach(lockedReach(reach)) },
  ]);
  const workflows = inOrder(plan.workflows).map(({ name, reach, entry }) => [
    name,
    { entry: lockedWorkflowEntry(entry), reach },
  ]);
  return {
    format: LOCK_FORMAT,
    review: lockedReview(plan, whitelist?.review),
    apis: Object.fromEntries(apis),
    tools: Object.fromEntries(tools),
    workflows: unlessEmpty(Object.fromEntries(workflows)),
    schemas: orderedSchemas(plan.schemas),
  };
}

export function lockText({ tools, workflows, ...rest }: Lock): string {
  const ordered = (all: object) => new Map(Object.entries(all));
  return `${stableJson({ ...rest, tools: ordered(tools), workflows: workflows && ordered(workflows) })}\n`;
}

const jsonIn = (text: string) => JSON.parse(text.replace(/^\uFEFF/, ""));

/** Whether this text holds this lock, however a formatter has laid it out. */
export function isCurrentLock(text: string, lock: Lock): boolean {
  try {
    return sameJson(jsonIn(text), lock);
  } catch {
    return false;
  }
}

function lockShape() {
  const object = z.looseObject({});
  const waivers = z.record(z.string(), z.array(z.string()));
  const placement = z.looseObject({ to: z.array(z.string()) });
  const reach = z.looseObject({
    api: z.string(),
    description: z.string(),
    effect: z.enum(["read", "write", "destructive"]),
    request: z.looseObject({ method: z.string(), path: z.string(), inputs: z.array(placement).optional() }),
    input: object,
    output: z.union([z.enum(["all", "none"]), object]),
  });
  const workflow = reach
    .pick({ description: true, effect: true, input: true })
    .extend({ uses: z.array(z.string()), run: z.object({ hook: z.string() }) });
  return z.object({
    format: z.int().min(1),
    review: z
      .looseObject({
        rules: z.record(z.string(), z.string()),
        waived: z.array(z.string()),
        waivedInApis: waivers,
        waivedInTools: waivers,
      })
      .partial()
      .optional(),
    apis: z.record(z.string(), object),
    tools: z.record(z.string(), z.object({ entry: z.looseObject({ operation: z.string() }), reach })),
    workflows: z.record(z.string(), z.object({ entry: object, reach: workflow })).optional(),
    schemas: z.record(z.string(), object),
  });
}

const RESTORE = "Restore it from version control, then run toolmint generate.";

export function parseLock(text: string, file: string): Lock {
  const conflict = text.search(/^<{7} /m);
  if (conflict !== -1) {
    throw new DiagnosticError(`${file} has an unresolved merge conflict.`, {
      hint: "Run toolmint generate. If that cannot mend it, take either side's lock whole first.",
      place: placeAt(file, text, conflict),
    });
  }
  let lock: Lock;
  try {
    lock = jsonIn(text);
  } catch (error) {
    throw new DiagnosticError(`${file} is not a toolmint lock: ${(error as Error).message}`, { hint: RESTORE });
  }
  if (typeof lock?.format === "number" && lock.format > LOCK_FORMAT) {
    throw new DiagnosticError(
      `${file} has lock format ${lock.format}, and this toolmint reads formats up to ${LOCK_FORMAT}.`,
      { hint: "A newer release wrote it. Upgrade toolmint." },
    );
  }
  const [issue] = lockShape().safeParse(lock).error?.issues ?? [];
  if (issue) {
    const where = issue.path.length > 0 ? `${issue.path.join(".")} is missing or malformed` : "it is not an object";
    throw new DiagnosticError(`${file} is not a toolmint lock: ${where}.`, { hint: RESTORE });
  }
  const lost = lostSchema(lock);
  if (lost !== undefined) {
    throw new DiagnosticError(`${file} is not a toolmint lock: schemas.${lost} is missing.`, { hint: RESTORE });
  }
  return lock;
}

function lostSchema({ tools, schemas }: Lock): string | undefined {
  const entered = new Set<string>();
  for (const root of Object.values(tools).flatMap(({ reach }) => [reach.input, reach.data ?? {}])) {
    for (const { ref } of schemasWithin(root, schemas, entered)) if (ref && !Object.hasOwn(schemas, ref)) return ref;
  }
  return undefined;
}

/** Git's markers, with the common ancestor's lines that `diff3` puts between the two sides. */
const CONFLICT = /^<{7} .*\r?\n([\s\S]*?)(?:^\|{7} [\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7} .*/gm;

/** The lock, or both of its sides if a merge has left a conflict in it. */
export function parseLockSides(text: string, file: string): Lock[] {
  if (!/^<{7} /m.test(text)) return [parseLock(text, file)];
  try {
    return ["$1", "$2"].map((side) => parseLock(text.replace(CONFLICT, side), file));
  } catch {
    // This reports the conflict, which is the cause.
    return [parseLock(text, file)];
  }
}
