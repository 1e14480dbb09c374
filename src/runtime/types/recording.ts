// What `onRecord` gets. Users keep these entries, so a change that an older reader would misread needs a new version.
import type { Json } from "../descriptor.js";
import type { AuditRecord, GuardName } from "./results.js";
import type { RunHistory } from "./stores.js";

interface Entry {
  /** The format's version. */
  recording: 1;
  /** In ISO 8601. */
  time: string;
  caller?: string;
  run?: string;
  /** Its place among a run's events, wherever they were written: microseconds since 1970, raised to be unique. */
  order: number;
}

export interface RecordedUserText extends Entry {
  type: "user";
  text: string;
}

/** The run was given a snapshot, whose calls may be in no recording. Its user texts follow as entries of their own. */
export interface RecordedRestore extends Entry, Pick<RunHistory, "facts" | "counts"> {
  type: "restore";
}

/** As JSON has it, which leaves out what is undefined. */
type Written<T> = { [Key in keyof T as undefined extends T[Key] ? never : Key]: T[Key] } & {
  [Key in keyof T as undefined extends T[Key] ? Key : never]?: Exclude<T[Key], undefined>;
};

export interface RecordedCall extends Entry, Written<AuditRecord> {
  type: "call";
  /** As `order`, for its end. Guards judge a call as it begins, and its data vouches once it has ended. */
  endOrder: number;
  /** Why `parentId` made it. Absent for the model's own calls. */
  role?: "step" | "guard" | "fallback";
  /** The `order` of that call. For a guard's read, that of the nearest call above it that is no such read. */
  parentOrder?: number;
  /** The guard that had the call when it ended with no verdict: it was cancelled or misconfigured. */
  stoppedAt?: GuardName;
  /** The arguments as they came, where that is not `input`: they were refused, repaired or given defaults. */
  args?: Record<string, unknown>;
  /** For each argument that is masked whole: whether its value was among the user's words. */
  userWrote?: Record<string, boolean>;
  /** Of a success, unless it is bytes or JSON cannot hold it. */
  data?: Json;
  /** The length of a binary answer. */
  bytes?: number;
  /** Of the settings that decide which fields `data` has. */
  outputDigest?: string;
  /** The API had more rows. */
  partial?: true;
  /** The tool that answered in this one's place. */
  fallback?: string;
  /** The values that guards read. */
  context?: Record<string, Json>;
  /** The names of the context's other keys. */
  unreadContext?: string[];
}

/** Plain JSON, to be kept one a line. Secrets are masked, and an integer past 2^53 is a string of its digits. */
export type RecordingEntry = RecordedUserText | RecordedRestore | RecordedCall;
