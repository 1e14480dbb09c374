// A recorded run, as replay and tighten read it.
import { MASK } from "../secrets.js";
import type { RecordedCall, RecordedRestore, RecordedUserText } from "../types.js";

/** A line of an audit file is a call with no `recording`, and with nothing of its answer. */
export type CallEntry = Omit<RecordedCall, "recording"> & { recording?: 1 };

export type Entry = CallEntry | RecordedUserText | RecordedRestore;

export interface CallStart {
  type: "begin";
  call: CallEntry;
  /** Those that its guards made. */
  reads: CallEntry[];
}

/** Calls may overlap, so each has an event for its beginning and one for its end. */
export type RunEvent = RecordedUserText | RecordedRestore | CallStart | { type: "end"; call: CallEntry };

export interface RecordedRun {
  /** Undefined for the one that holds all the calls that were made outside a run. */
  id: string | undefined;
  caller: string | undefined;
  /** Too large for all its values to be held in memory. */
  isLarge: boolean;
  /** In the order in which they happened. */
  events(): Iterable<RunEvent>;
}

/** Whether it got past its guards, whatever the API then said. */
export const wasLetThrough = ({ refusedBy, stoppedAt }: CallEntry) => !refusedBy && !stoppedAt;

/** Stands for each masked value that the user wrote. Whoever reads a run adds it to the user's words. */
export const WRITTEN = `x${MASK}written`;
const UNWRITTEN = `x${MASK}unwritten`;

/** These arguments of the call, such that `$user` vouches for a masked one just if it did for its value. */
export function withWritten({ userWrote }: CallEntry, args: Record<string, unknown>): Record<string, unknown> {
  if (!userWrote) return args;
  const known = Object.keys(userWrote).filter((name) => Object.hasOwn(args, name));
  return { ...args, ...Object.fromEntries(known.map((name) => [name, userWrote[name] ? WRITTEN : UNWRITTEN])) };
}

/** Puts the mask back in a message that quotes those stand-ins. */
export const withMask = (message: string) => message.replaceAll(WRITTEN, MASK).replaceAll(UNWRITTEN, MASK);
