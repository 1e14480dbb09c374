import type { Plan, Reach, SharedSchemas, WorkflowReach } from "../plan/types.js";
import type { ApiSettings, ToolEntry, WhitelistData, WorkflowEntry } from "../whitelist/schema.js";
import type { LockedCode } from "./code.js";
import { freeKeysOf } from "./free-keys.js";
import { orderedReach, orderedSchemas } from "./lock-order.js";
import {
  digest,
  mapEntrySecrets,
  mapSettingsSecrets,
  mapTargetSecrets,
  reachWithoutSecrets,
  targetWithoutSecrets,
} from "./secrets.js";
import { sameJson, stableJson } from "./stable-json.js";
import { unreadFields } from "./texts.js";
import { type ValueReader, valueReader } from "./values.js";

/** Raised whenever an older release would misread a lock. Every earlier format must still open. */
export const LOCK_FORMAT = 3;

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
interface LockedReview extends Omit<NonNullable<WhitelistData["review"]>, "waive"> {
  waived?: string[];
  waivedInApis?: Record<string, string[]>;
  waivedInTools?: Record<string, string[]>;
}

export interface Lock {
  /** As it was read. upgrade.ts brings an older lock up to date, to compare it. */
  format: number;
  /** As the whitelist has it, so that `generate` can clear the folder when that changes. */
  outDir?: string;
  review?: LockedReview;
  apis: Record<string, ApiSettings>;
  tools: Record<string, LockedTool>;
  workflows?: Record<string, LockedWorkflow>;
  /** Absent without hooks, and in a lock from before digests. */
  code?: LockedCode;
  schemas: SharedSchemas;
}

export const EMPTY_LOCK: Lock = { format: LOCK_FORMAT, apis: {}, tools: {}, schemas: {} };

/** Of the reserved names, only those that the model could spell are kept: the rest of the spec may change freely. */
function lockedRequest(request: Reach["request"], reach: Reach, read: ValueReader): Reach["request"] {
  const reserved = Object.entries(request.reserved ?? {}).map(([location, names]) => [
    location,
    unlessEmpty(names.filter(freeKeysOf(request, reach, read, location)).sort()),
  ]);
  return { ...request, reserved: unlessEmpty(Object.fromEntries(reserved)) };
}

export function lockedReach(reach: Reach, read: ValueReader): Reach {
  const merge = reach.merge && { ...reach.merge, request: lockedRequest(reach.merge.request, reach, read) };
  const request = lockedRequest(reach.request, reach, read);
  return reachWithoutSecrets({ ...reach, request, merge, unread: unlessEmpty(unreadFields(reach, read)) });
}

export const lockedSettings = ({ source: _url, waive: _waivers, ...settings }: ApiSettings) =>
  mapSettingsSecrets(settings, digest);

export const lockedEntry = ({ description: _text, waive: _waivers, ...entry }: ToolEntry) =>
  mapEntrySecrets(entry, digest);

export const lockedWorkflowEntry = ({ description: _text, waive: _waivers, ...entry }: WorkflowEntry) =>
  mapTargetSecrets(entry, digest);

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
  const inOrder = <Named extends { name: string }, Locked>(all: Named[], locked: (each: Named) => Locked) => {
    const sorted = all.toSorted((a, b) => (positions.get(a.name) ?? 0) - (positions.get(b.name) ?? 0));
    return Object.fromEntries(sorted.map((each) => [each.name, locked(each)]));
  };
  const read = valueReader(plan.schemas);
  return {
    format: LOCK_FORMAT,
    outDir: whitelist?.outDir,
    review: lockedReview(plan, whitelist?.review),
    apis: Object.fromEntries(apis),
    tools: inOrder(plan.tools, ({ entry, reach }) => ({
      entry: lockedEntry(entry),
      reach: orderedReach(lockedReach(reach, read)),
    })),
    workflows: unlessEmpty(
      inOrder(plan.workflows, ({ entry, reach }) => ({
        entry: lockedWorkflowEntry(entry),
        reach: { ...reach, target: targetWithoutSecrets(reach.target) },
      })),
    ),
    schemas: orderedSchemas(plan.schemas),
  };
}

export function lockText({ tools, workflows, ...rest }: Lock): string {
  const ordered = (all: object) => new Map(Object.entries(all));
  return `${stableJson({ ...rest, tools: ordered(tools), workflows: workflows && ordered(workflows) })}\n`;
}

export const jsonIn = (text: string) => JSON.parse(text.replace(/^\uFEFF/, ""));

/** Whether this text holds this lock, however a formatter has laid it out. */
export function isCurrentLock(text: string, lock: Lock): boolean {
  try {
    return sameJson(jsonIn(text), lock);
  } catch {
    return false;
  }
}
