// What a policy can require of a tool: any guard, and a few settings that are none.
import type { Reach } from "../plan/types.js";
import { GUARD_SETTINGS } from "../review/settings/guards.js";
import type { GuardSetting } from "../review/settings/setting.js";

type Requirement = (reach: Reach) => boolean;

const guards = (Object.entries(GUARD_SETTINGS) as [keyof Reach, GuardSetting<unknown>][]).flatMap(
  ([key, { meetsPolicy }]): [string, Requirement][] =>
    meetsPolicy ? [[key, (reach) => reach[key] !== undefined && meetsPolicy(reach[key])]] : [],
);

export const REQUIREMENTS: ReadonlyMap<string, Requirement> = new Map([
  ...guards,
  ["approval.always", ({ approval }) => approval === true],
  ["idempotencyKey", ({ idempotencyKey }) => idempotencyKey !== undefined],
  ["rateLimit", ({ rateLimit, apiRateLimit }) => (rateLimit ?? apiRateLimit) !== undefined],
  ["internal", ({ internal }) => internal === true],
]);
