// What a generated file tells the runtime. The generator writes these shapes; only the runtime acts on them.

import type { z } from "zod";
import type {
  Credential,
  InputRule,
  Merge,
  Pagination,
  RateLimit,
  RequestDescriptor,
  Scheme,
} from "./descriptor/request.js";
import type {
  EventReader,
  ExpectedResponse,
  FieldCondition,
  Fields,
  Listing,
  OutputRule,
  RowFilter,
  StatusFields,
} from "./descriptor/response.js";
import type { TimeBound, WriteTarget } from "./descriptor/target.js";
import type { ApprovalCondition, FieldPath, Json, Source, Voucher } from "./descriptor/values.js";

export * from "./descriptor/request.js";
export * from "./descriptor/response.js";
export * from "./descriptor/target.js";
export * from "./descriptor/values.js";

/** Raised whenever generated code and the runtime would misread each other. */
export const DESCRIPTOR_FORMAT = 3;

export const DEFAULT_MAX_CHARS = 8000;
export const DEFAULT_CONCURRENCY = 256;
export const DEFAULT_MAX_RESPONSE_BYTES = 32 * 2 ** 20;

export type Effect = "read" | "write" | "destructive";

const STRONGEST_FIRST: Effect[] = ["destructive", "write"];

/** The effect of something that may do any of these. */
export const strongestEffect = (effects: readonly Effect[]): Effect =>
  STRONGEST_FIRST.find((strong) => effects.includes(strong)) ?? "read";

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
  /** A template over `input` and `target`, for the person who is asked. */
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
  target?: WriteTarget;
  timeBounds?: TimeBound[];
  fallback?: string;
  /** The model is neither shown this tool nor able to call it. */
  internal?: true;
}

/** The common settings that refuse no call. Any other, and so each new one, is a guard. */
type NoGuard =
  "api" | "description" | "effect" | "approvalMessage" | "timeout" | "maxChars" | "display" | "fallback" | "internal";

/** The keys of the runtime's table of guards and of the review's, so that neither compiles without the other. */
export type GuardKey = Exclude<keyof CommonSettings, NoGuard> | "validate";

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
  listing?: Listing;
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
  statusFields?: StatusFields;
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
  /** What a `validate` hook gets as its third argument. */
  reads?: object;
}

/** A `validate` hook. It gives what is wrong, for the model, or nothing. */
export type Validate<Input, Context, Reads> = (
  input: Input,
  context: Context,
  reads: Reads,
) => string | undefined | Promise<string | undefined>;

/** All that guards, the cache and the text know of a tool, generated or hand-written. */
export interface ToolDescriptor<Types extends ToolTypes = ToolTypes>
  extends Omit<CommonSettings, "approvalMessage">,
    Partial<Pick<ToolSettings, "output" | "rows" | "listing" | "window" | "attach">> {
  name: Types["name"];
  /** Of this tool's entry in the lock. */
  lockDigest?: string;
  /** Inputs that an audit record masks, beside those that are named like secrets. */
  secretNames?: string[];
  /** The fields of the data that a `text` template always prints. Only these are shown of an answer that is no plain success. */
  printed?: FieldPath[];
  approvalMessage?: string | Template;
  /** By name, the tools that `target` and `validate` read with. */
  reads?: Record<string, object>;
  /** From `toolmint/runtime/links`, which only the tools with `linksFrom` import. */
  findLinks?: (text: string) => string[][];
  outputRules?: OutputRule<(value: never) => unknown>[];
  /** What the model is shown. It never refuses what the tool's validator accepts. */
  inputSchema: InputJsonSchema;
  validate?: Validate<Types["input"], Types["context"], Types["reads"]>;
  /** The reads that the hook may make. */
  validateUses?: string[];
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
  /** The API's other credentials. They are only masked. */
  unsentAuth?: Credential[];
  /** A projected answer made from the spec's examples, for `toolmint/testing`. */
  example?: Json;
}
