// What a policy can require of a tool.
import type { Reach } from "../plan/types.js";

const has = (list: readonly unknown[] | undefined) => Boolean(list?.length);

export const GUARDS = {
  approval: ({ approval }) => approval !== undefined,
  "approval.always": ({ approval }) => approval === true,
  maxTotal: ({ maxTotal }) => has(maxTotal),
  maxCalls: ({ maxCalls }) => maxCalls !== undefined,
  requires: ({ requires }) => has(requires),
  from: ({ from }) => has(from),
  linksFrom: ({ linksFrom }) => has(linksFrom),
  sameRow: ({ sameRow }) => has(sameRow),
  validate: ({ validate }) => validate !== undefined,
  idempotencyKey: ({ idempotencyKey }) => idempotencyKey !== undefined,
  rateLimit: ({ rateLimit, apiRateLimit }) => (rateLimit ?? apiRateLimit) !== undefined,
  where: ({ where = [] }) => where.some((filter) => !("arg" in filter)),
  internal: ({ internal }) => internal === true,
} satisfies Record<string, (reach: Reach) => boolean>;

export type Guard = keyof typeof GUARDS;
