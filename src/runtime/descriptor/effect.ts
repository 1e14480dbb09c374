export type Effect = "read" | "write" | "destructive";

const STRONGEST_FIRST: Effect[] = ["destructive", "write"];

/** The effect of something that may do any of these. */
export const strongestEffect = (effects: readonly Effect[]): Effect =>
  STRONGEST_FIRST.find((strong) => effects.includes(strong)) ?? "read";
