// What is expected of a response, and what is kept of it.
import type { Conversion, FieldPath, Scalar, Source } from "./values.js";

/**
 * What is kept of a value, stepping through lists. A type name keeps any scalar, and says which one the spec
 * promised; `=text` is one member of a string enum; `scalar` promises nothing; `*` keeps a whole object.
 * An object keeps those fields. A list holds alternatives. Null is always kept.
 * The field `EACH_KEY` keeps every other key of a map, and beside it an empty list withholds a field.
 */
export type Kept = "string" | "number" | "integer" | "boolean" | "null" | "scalar" | "*" | `=${string}` | Fields;

export type Projection = Kept | Kept[];

export interface Fields {
  [key: string]: Projection;
}

export interface FieldCondition {
  path: FieldPath;
  values: Scalar[];
}

/** How one kept field is shown. `Convert` is what else may convert it. */
export interface OutputRule<Convert> {
  /** In the API's names. */
  path: FieldPath;
  as?: string;
  convert?: Conversion | Convert;
  /** In the text only. */
  maxChars?: number;
}

export type Match = "equals" | "contains" | "atLeast" | "atMost";

/** Drops the rows whose field does not match. Paths are in the API's names, from the top of the unwrapped body. */
export type RowFilter = {
  path: FieldPath;
  match: Match;
  /** The keys of `path` that the spec requires. */
  required?: string[];
  /** For a filter with a source, the list that it may leave empty. Absent where the answer is one record. */
  rows?: FieldPath;
} & ({ arg: string } | Source);

/** What the spec promises of a response. It tells a success from what only looks like one. */
export interface ExpectedResponse {
  /** Absent where the spec describes no body. `any` is a JSON schema under a wildcard, so bytes may come too. */
  format?: "json" | "any" | "other";
  /** Of the unwrapped body, where it has one type. */
  type?: "list" | "object" | "string" | "scalar";
  nullable?: true;
  /** The keys of the shown fields that the body must have, and whether each row must have one. */
  required?: string[];
  rowsRequire?: true;
  /** The other keys that the body, or each item of it, may have. */
  declared?: string[];
  /** It may have any key. */
  open?: true;
  /** Successful statuses that have no body. 0 stands for a range, or `default`. */
  bodiless?: number[];
  /** The statuses from 300 on that are answers. */
  redirects?: number[];
  /** Fields of a success that could pass for an error's message, and are not shown. A list's key ends in `[]`. */
  withheld?: string[];
  /** The names of such fields further down, wherever a failure's body has them. */
  withheldInside?: string[];
  /** An envelope's messages that lie below its top. */
  reasons?: FieldPath[];
  /** The keys of each error schema, where something is `withheld`. */
  errorKeys?: string[][];
}

/** The fields that say whether a call succeeded, and that the model is not shown. In a stream, those of each record. */
export interface StatusFields {
  /** The call has failed if one is false. */
  flags?: FieldPath[];
  /** It has failed if one holds anything. */
  errors?: FieldPath[];
}

/** What the planner has made of a tool's list. The runtime takes no name for a cursor, a total or an envelope's. */
export interface Listing {
  /** The answer is about the list at or around this path. Any other is a detail of one record, as its labels are. */
  about?: FieldPath;
  /** In place of `rows`, where the spec does not say which field is a list: they are the one of these that is. */
  possibleRows?: FieldPath[];
  /** Neither the spec nor `output` names all of the data, so its structure alone tells, as a hand-written tool's does. */
  undescribed?: true;
  /** The shown fields that lead to other pages, or count. The text keeps them whole, and drops them last. */
  pagingFields?: FieldPath[];
  pagingArguments?: string[];
  /** For `paginate`: the shown totals, which some APIs give on the first page only. */
  shownTotals?: FieldPath[];
  /** The rest is in the whole body and the API's names, and tells whether rows remain. First, the number of all rows. */
  total?: FieldPath;
  /** Where the link to the next page may be, or its cursor. In a list of relations, only `next` is read. */
  next?: FieldPath[];
  previous?: FieldPath;
  /** The values that mean more rows. */
  more?: FieldCondition;
  /** The rows of a full page: `value`, unless the argument gives another. */
  size?: { value?: number; arg?: string };
}

/** The one key of the record that stands for a last event named `error`. No API's own key is this. */
export const ERROR_EVENT = "\0error";

/** Reads an event stream as JSON text, unless it was cut inside an event. `toolmint/runtime/events` has them. */
export type EventReader = (stream: string) => string | undefined;
