// Reads a date or a time, as APIs and models write them.

const INSTANT =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?(?: ?(?:(Z|UTC)|([+-]\d\d)(?::?(\d\d))?))?(?:\[[\w/+-]+\])?)?$/i;

export interface Instant {
  /** Whole seconds, in milliseconds since 1970. A date alone starts at midnight UTC. */
  ms: number;
  /** Of a second, with all its digits. */
  fraction: `0.${string}`;
  /** It is read as UTC, so that the host's zone changes nothing. */
  lacksOffset: boolean;
}

/** Undefined for other text, and for a day that no calendar has. */
export function readInstant(text: string): Instant | undefined {
  const [, date = "", time, digits = "0", utc, hours, minutes = "00"] = INSTANT.exec(text) ?? [];
  const ms = Date.parse(`${date}T${time ?? "00:00"}${hours ? `${hours}:${minutes}` : "Z"}`);
  // JavaScript would take 30 February for a day in March.
  if (Number.isNaN(ms) || new Date(date).getUTCDate() !== Number(date.slice(-2))) return undefined;
  return { ms, fraction: `0.${digits}`, lacksOffset: time !== undefined && !utc && !hours };
}
