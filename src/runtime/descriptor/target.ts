// The guards that judge by more than a call's arguments and its run: the record that it acts on, and the time.
import type { Match } from "./response.js";
import type { FieldPath, Source } from "./values.js";

/** The read that fetches the record which a write acts on. Its fields have the names that the read shows. */
export interface WriteTarget {
  tool: string;
  /** Each of the read's arguments, and where this tool's have its value. `asText`: the read takes no number. */
  args: { name: string; from: FieldPath; asText?: true }[];
  /** The list among this tool's arguments whose items each have a record. */
  each?: FieldPath;
  /** Where the read answers with a list, which must then have one row. */
  rows?: FieldPath;
  /** Each of the host's filters judges the record itself, so whatever the read gives has passed them. */
  isFiltered?: true;
  where?: TargetCondition[];
}

/** `path` is in the record, and `input` in the arguments. */
export type TargetCondition = { path: FieldPath; match: Match } & (Source | { input: FieldPath });

/** Times from now, such as `now+4h`, between which an argument lies. `isDay`: it is a date, and they stand for theirs. */
export interface TimeBound {
  path: FieldPath;
  minimum?: string;
  maximum?: string;
  isDay?: true;
}
