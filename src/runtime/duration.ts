const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)$/;
/** Timers overflow a little later. */
export const LONGEST_MS = 24 * 24 * 3_600_000;

export function durationMs(text: string): number {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

export const FROM_NOW = /^now(?: ?([+-]) ?(\d{1,5})([smhd]))?$/;

/** For `now`, `now-30d` and `now+4h`. Undefined for anything else. */
export function msFromNow(value: unknown): number | undefined {
  const [whole, sign, amount = "0", unit = "s"] = (typeof value === "string" && FROM_NOW.exec(value)) || [];
  const unitMs = unit === "d" ? 24 * UNIT_MS.h : UNIT_MS[unit as keyof typeof UNIT_MS];
  return whole ? (sign === "-" ? -1 : 1) * Number(amount) * unitMs : undefined;
}
