// What a generated file tells the runtime. The generator writes these shapes; only the runtime acts on them.
import type { z } from "zod";

/** Raised whenever generated code and the runtime would misread each other. */
export const DESCRIPTOR_FORMAT = 2;

export const DEFAULT_MAX_CHARS = 8000;
export const DEFAULT_MAX_RESPONSE_BYTES = 32 * 2 ** 20;

export type Scalar = string | number | boolean | null;
export type Json = Scalar | Json[] | { [key: string]: Json };
export type Effect = "read" | "write" | "destructive";

/** A value that the host supplies, read at call time. */
export type Source = ({ value: Json } | { env: string; default?: string } | { context: string }) & {
  prefix?: string;
  /** Overrules what its name suggests. */
  secret?: boolean;
};

export type Location = "path" | "query" | "header" | "cookie" | "querystring" | "body";

/** In a `Target`, stands for every item of a list. */
export const EACH_ITEM = "[]";

/** A place in the request: `["query", "q"]`, `["body"]`, `["body", "lines", "[]", "currency"]`. */
export type Target = [Location, ...string[]];

/**
 * Puts one value in the request. Placements apply in order, later ones over earlier ones, and create parent
 * objects, but never a list. An absent argument places nothing.
 */
export type Placement = {
  to: Target;
  /** The call is refused if this parameter or form field would put nothing on the wire. */
  required?: true;
} & (
  | { arg: string }
  /** Text from `env` or `context` is read as `type`, since JSON tells 42 from "42". */
  | (Source & { type?: "string" | "integer" | "number" | "boolean" })
  | { sameAs: Target; type?: "string" | "integer" | "number" | "boolean" }
  /** Literal text and arguments, joined. Places nothing if an argument is absent. */
  | { template: (string | { arg: string })[] }
);

/** How a value is written. Absent keys have OpenAPI's defaults. */
export interface Encoding {
  style?:
    | "simple"
    | "label"
    | "matrix"
    | "form"
    | "spaceDelimited"
    | "pipeDelimited"
    | "tabDelimited"
    | "deepObject"
    | "cookie";
  explode?: boolean;
  allowReserved?: true;
  /** The value is written as this media type (JSON, form or plain text), not in a style. */
  contentType?: string;
}

export interface Parameter extends Encoding {
  in: Exclude<Location, "body">;
  name: string;
  /** A path value that may span segments. */
  slashes?: true;
  /** The fields of a `querystring` form that differ from the default. */
  fields?: Record<string, Encoding>;
}

export interface FileArgument {
  name: string;
  content: string;
  encoding?: "text" | "base64" | undefined;
  contentType?: string | undefined;
}

export interface RequestBody {
  /** `binary` sends one file argument's bytes. */
  kind: "json" | "form" | "multipart" | "text" | "binary";
  mediaType: string;
  /** An object body that is sent as `{}` when no placement fills it. */
  required?: true;
  /** Form and multipart fields that differ from the default. `file` marks a file, or a list of files. */
  fields?: Record<string, Encoding & { file?: true }>;
  /** As in OpenAPI 3.2, a field's `contentType` is that of each item of a list. */
  perItem?: true;
}

export interface RequestDescriptor {
  method: string;
  /** With `{name}` variables. Literal text may still need percent-encoding, and may end in a fixed `?query`. */
  path: string;
  inputs?: Placement[];
  /** Only the parameters that differ from their location's default. */
  parameters?: Parameter[];
  body?: RequestBody;
  accept?: string;
  /**
   * The paths of other operations, which the filled-in path must not match, percent-decoded and ignoring case.
   * `{}` stands for text within one segment, `{*}` for any text, and a final `/**` for any further segments, or none.
   */
  otherPaths?: string[];
  /**
   * Declared wire names, present where the model can choose keys. A name made from such a key is refused if,
   * ignoring case, it is one of these, or nests (`a[b]`, `a.b`) in or around one that is not its own parameter.
   */
  reserved?: { query?: string[]; cookie?: string[]; body?: string[] };
}

export type Credential = { scheme: string } & (
  | { type: "bearer"; token: Source }
  | { type: "apiKey"; in: "header" | "query" | "cookie"; name: string; key: Source }
  | { type: "basic"; username: Source; password: Source }
  | {
      type: "oauth";
      clientId: Source;
      clientSecret?: Source;
      /** Signs a client assertion, in place of a secret. */
      privateKey?: Source;
      tokenUrl: Source;
      scopes?: string[];
      audience?: Source;
      resource?: Source;
      /** Each user's own token, which is exchanged for one of this API. */
      subjectToken?: Source;
    }
);

/** How a scheme's credential travels, for those that the host's `credentials` provider supplies. */
export type Scheme = { scheme: string } & (
  | { type: "bearer" | "basic" }
  | { type: "apiKey"; in: "header" | "query" | "cookie"; name: string }
);

/**
 * What is kept of a value, stepping through lists. A type name keeps any scalar, and says which one the spec
 * promised; `=text` is one member of a string enum; `scalar` promises nothing; `*` keeps a whole object.
 * An object keeps those fields. A list holds alternatives. Null is always kept.
 */
export type Kept = "string" | "number" | "integer" | "boolean" | "null" | "scalar" | "*" | `=${string}` | Fields;
export type Projection = Kept | Kept[];
export interface Fields {
  [key: string]: Projection;
}

/** A path of keys in arguments or data. It steps through lists. */
export type FieldPath = string[];

export interface FieldCondition {
  path: FieldPath;
  values: Scalar[];
}

/** Constraints in JSON Schema's words. */
export interface ScalarConstraints {
  enum?: Scalar[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  minItems?: number;
  maxItems?: number;
}

/** All that a schema can ask of a value, apart from its type and its parts. */
export interface Constraints extends Omit<ScalarConstraints, "enum" | "pattern"> {
  enum?: Json[];
  /** `int64` on an integer also admits a digit string. */
  format?: string;
  /** All must match. */
  patterns?: string[];
  multipleOf?: number;
  uniqueItems?: true;
  minProperties?: number;
  maxProperties?: number;
}

export interface Pagination {
  style: "page" | "offset" | "cursor" | "link";
  /** The inputs that move: one, or for `link` every paging parameter that a next link may supply. */
  params: { to: Target; arg?: string }[];
  /** The number of the first page or row, when the call gives none. */
  first?: number;
  /** Read from the response before projection. It holds the cursor, or a URL with it. */
  next?: { field: FieldPath } | { lastRow: FieldPath } | { header: string };
  more?: FieldPath;
  max: number;
}

export interface RateLimit {
  calls: number;
  perMs: number;
}

/** What can vouch for a value: a field that a tool has returned in this run, the user's words, or a context value. */
export type Voucher = { tool: string; path: FieldPath } | { user: true } | { context: string };

export interface ApprovalCondition extends ScalarConstraints {
  path: FieldPath;
  /** A cap on the sum of the argument's absolute values in a run. */
  total?: number;
}

/** Between what the API writes and what the model does. `labels` pairs each code with its label. */
export type Conversion =
  "epoch-seconds" | "epoch-millis" | "base64" | { decimals: number } | { labels: [Scalar, string][] };

/** How one kept field is shown. `Convert` is what else may convert it. */
export interface OutputRule<Convert> {
  /** In the API's names. */
  path: FieldPath;
  as?: string;
  convert?: Conversion | Convert;
  /** In the text only. */
  maxChars?: number;
}

export interface InputRule {
  arg: FieldPath;
  convert: Conversion;
  /** The API takes the number as a string. */
  asText?: true;
}

export type Match = "equals" | "contains" | "atLeast" | "atMost";

/** Drops the rows whose field does not match. `path` is in the API's names, from the top of the unwrapped body. */
export type RowFilter = { path: FieldPath; match: Match } & ({ arg: string } | Source);

/** The read before a PUT, over whose answer the arguments are laid. */
export interface Merge {
  request: RequestDescriptor;
  unwrap?: FieldPath;
  /** The keys of the PUT's body, one of which the answer must have. */
  fields: string[];
  /** Fields that are read and cannot be sent back. */
  readOnly?: FieldPath[];
}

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
  redirects?: number[];
  /** Fields of a success that could pass for an error's message, and are not shown. A list's key ends in `[]`. */
  withheld?: string[];
  /** The keys of each error schema, where something is `withheld`. */
  errorKeys?: string[][];
}

/** Reads an event stream as JSON text. `toolmint/runtime/events` has them. */
export type EventReader = (stream: string) => string;

export interface InputJsonSchema {
  type: "object";
  properties: Record<string, Json>;
  required?: string[];
  [keyword: string]: unknown;
}

/** What every tool may have, generated or hand-written. Durations are milliseconds. */
export interface CommonSettings {
  api: string;
  description: string;
  effect: Effect;
  /** No approval is needed when every condition's argument is present and meets it. */
  approval?: true | { unless: ApprovalCondition[] };
  /** A template over `input`, for the person who is asked. */
  approvalMessage?: string;
  timeout: number;
  maxChars?: number;
  display?: "table";
  requires?: string[];
  maxCalls?: number;
  /** Caps on the sum of an argument's absolute values in a run. */
  maxTotal?: { path: FieldPath; max: number }[];
  /** Each value at `arg` must be vouched for by one of the entries for that `arg`. */
  from?: ({ arg: FieldPath } & Voucher)[];
  /** The same for each link in the text at `arg`. */
  linksFrom?: ({ arg: FieldPath } & Voucher)[];
  /** Arguments whose values must come from one row of their source. */
  sameRow?: FieldPath[];
  /** A value that nothing vouches for needs approval, and is not denied outright. */
  unvouched?: "ask";
  fallback?: string;
  /** The model is neither shown this tool nor able to call it. */
  internal?: true;
}

/** A generated tool's settings that are plain data, which the lock records too. */
export interface ToolSettings extends CommonSettings {
  /** Absent where the spec has no usable server, and the host must give one. */
  baseUrl?: Source;
  /** The one security alternative that the whitelist configures. */
  auth?: Credential[];
  /** The spec's alternatives, in order, for the host's `credentials` provider. Default: the schemes of `auth`. */
  security?: Scheme[][];
  headers?: Record<string, Source>;
  request: RequestDescriptor;
  /** For the values at `arg`, on their way to the request. */
  inputRules?: InputRule[];
  merge?: Merge;
  /** The part of the body that `output` and `where` start from. */
  unwrap?: FieldPath;
  /** In the API's names. */
  output: "all" | "none" | Fields;
  where?: RowFilter[];
  /** The argument `skip` reads on where the text was cut. */
  window?: true;
  /** An image or PDF is handed on as such. */
  attach?: true;
  /** The list that `empty`, `nonEmpty`, `paginate` and `display` mean; `[]` is the body itself. */
  rows?: FieldPath;
  outputHeaders?: string[];
  /** Extra attempts. Defaults to 2 for reads and for writes with an `idempotencyKey`. */
  retry?: number;
  idempotencyKey?: string;
  /** Keyed by `404` or `4xx`. */
  errors?: Record<string, string>;
  /** Read from the response before projection. Any one match is a failure. */
  failWhen?: FieldCondition[];
  /** Read likewise. Any other value is a failure. */
  okWhen?: FieldCondition[];
  empty?: string;
  maxResponseBytes?: number;
  /** The most requests to the API that are in flight at once. */
  concurrency?: number;
  /** For all the API's tools together, and for this one. */
  apiRateLimit?: RateLimit;
  rateLimit?: RateLimit;
  paginate?: Pagination;
}

/** Made by `toolmint/runtime/templates`, which only the tools that have one import. */
export interface Template {
  source: string;
  render(values: object): string;
}

export interface ToolTypes {
  name: string;
  api: string;
  /** What a caller passes. */
  args: unknown;
  /** The same after validation and defaults, as hooks see it. */
  input: unknown;
  data: unknown;
  /** What the API answers, where that differs from `data`. */
  answer?: unknown;
  context: object;
}

/** All that guards, the cache and the text know of a tool, generated or hand-written. */
export interface ToolDescriptor<Types extends ToolTypes = ToolTypes>
  extends Omit<CommonSettings, "approvalMessage">,
    Partial<Pick<ToolSettings, "output" | "rows" | "window" | "attach">> {
  name: Types["name"];
  /** Of this tool's entry in the lock. */
  lockDigest?: string;
  /** Inputs that an audit record masks, beside those that are named like secrets. */
  secretNames?: string[];
  approvalMessage?: string | Template;
  /** From `toolmint/runtime/links`, which only the tools with `linksFrom` import. */
  findLinks?: (text: string) => string[];
  outputRules?: OutputRule<(value: never) => unknown>[];
  /** What the model is shown. It never refuses what the tool's validator accepts. */
  inputSchema: InputJsonSchema;
  validate?: (input: Types["input"], context: Types["context"]) => string | undefined | Promise<string | undefined>;
  text?: string | Template | ((input: Types["input"], data: Types["data"]) => string);
  empty?: string | Template;
  cache?: {
    ttl: number;
    when?: "nonEmpty" | FieldCondition[] | ((input: Types["input"], data: Types["data"]) => boolean);
  };
}

export interface OperationDescriptor<Types extends ToolTypes = ToolTypes>
  extends Omit<ToolDescriptor<Types>, "output">,
    Omit<ToolSettings, "errors" | "empty" | "approvalMessage"> {
  format: number;
  api: Types["api"];
  /** A function, so that importing a tool builds nothing. Checking it against `z.ZodType` is far slower for tsc. */
  input: () => z.core.$ZodType;
  errors?: Record<string, string | Template>;
  response?: ExpectedResponse;
  events?: EventReader;
  /** The spec gives this operation another server than the rest of its API. */
  ownServer?: true;
  /** A projected answer made from the spec's examples, for `toolmint/testing`. */
  example?: Json;
}
