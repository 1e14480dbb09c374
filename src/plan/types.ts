// What planning produces. `emit` and `review` see these shapes, and nothing of OpenAPI.

import type { Place } from "../diagnostics/diagnostic.js";
import type {
  CommonSettings,
  Constraints,
  ExpectedResponse,
  FieldCondition,
  FieldPath,
  InputJsonSchema,
  Json,
  OperationDescriptor,
  OutputRule,
  Scalar,
  Target,
  ToolSettings,
} from "../runtime/descriptor.js";
import type { ApiSettings, ToolEntry, WorkflowEntry } from "../whitelist/schema.js";

export type JsonType = "string" | "number" | "integer" | "boolean" | "null" | "array" | "object";

export type { Constraints };

/** The same object with its optional keys spelt out, so that a new one cannot be forgotten. */
export type EveryKey<Settings> = Settings & Record<keyof Settings, unknown>;

/**
 * A value that a tool takes or shows. It is exactly one of: a `ref` to a shared schema, an `anyOf` (empty: no
 * value at all), one `type`, a bare `enum`, or nothing, which is any value.
 */
export interface ValueSchema extends Constraints {
  /** A key of `SharedSchemas`: large and recursive schemas stand once. */
  ref?: string;
  anyOf?: ValueSchema[];
  type?: JsonType;
  nullable?: true;
  /** An object with a name and content, sent as a file. */
  file?: true;
  items?: ValueSchema;
  prefixItems?: ValueSchema[];
  properties?: Record<string, ValueSchema>;
  required?: string[];
  /** The values of keys beyond `properties`. Without it, an object is closed. */
  additional?: ValueSchema;
  /** Keys that `additional` does not admit, in any case: bound, hidden or read-only ones. */
  without?: string[];
  /** When any `given` argument is present, every `needs` one must be. On the root only. */
  together?: { given: string[][]; needs: string[][] }[];
  /** As the model reads it. Inputs only. */
  description?: string;
  /** The whitelist's default, which is always sent. */
  default?: Json;
  /** The spec's default, which is shown and never sent. */
  serverDefault?: Json;
  /** The spec's own mark: `format: password`, `writeOnly` or `x-sensitive`. */
  sensitive?: true;
  /** Data that stands beside `labels`: any code that has none. */
  unlabelled?: true;
  /** Data that is whatever this `convert` hook returns. */
  returnedBy?: HookReference;
}

export type SharedSchemas = Record<string, ValueSchema>;

/** `./hooks.ts#isFinal`, relative to the whitelist. */
export interface HookReference {
  hook: string;
}

/** What the lock and reviews need to know of a tool, and generated code does not hold. */
export interface ReviewedFacts {
  /** The projected data. Absent under `output: none`. */
  data?: ValueSchema;
  /** The spec's defaults of the inputs that are never sent, which the API applies in their place. */
  hiddenDefaults?: { to: Target; value: Json }[];
  /** The OAuth scopes that the operation needs. */
  scopes?: string[];
  /** The names in the API's `bind` that do not hold here. */
  unbound?: string[];
  /** Fields of a success's body that `output` does not show in full, and that a failure's text can quote. */
  shownInFailures?: FieldPath[];
  /** Its keys that could pass for an error's message, and are dropped from a body that is no declared error. */
  withheldInFailures?: string[];
  /** Fields of the body that are shown through `all` or `.*`, though an overlay has taken them out of the spec. */
  removedByOverlay?: FieldPath[];
  /** The shown fields that the `text` template never reads. Only a locked reach has them. */
  unread?: FieldPath[];
}

/** Everything that a model can do and see through one tool. The lock records it. */
export interface Reach extends ToolSettings, ReviewedFacts {
  /** The arguments: a closed object. */
  input: ValueSchema;
  outputRules?: OutputRule<"html" | HookReference>[];
  validate?: HookReference & { uses?: string[] };
  text?: string | HookReference;
  cache?: { ttl: number; when?: "nonEmpty" | FieldCondition[] | HookReference };
}

/** A field that the spec offers, whether or not the tool uses it. */
export interface SpecField {
  name: string;
  /** For people: `string`, `list of object`. */
  type: string;
  description?: string;
  sensitive?: true;
  /** A string's `format`. */
  format?: string;
  /** It may be a string that no enum, pattern or format pins down. */
  freeText?: true;
  /** Inputs are `exposed`, `bound` or `hidden`; outputs are `shown` or `withheld`. A parent of a used field is used. */
  state: "exposed" | "bound" | "hidden" | "shown" | "withheld";
  fields?: SpecField[];
  /** There are fields below that are not listed: the schema repeats itself, or is very large. */
  more?: true;
}

/** A wrapper that an API puts around its answers. */
export interface Envelope {
  /** The field that says whether the call succeeded. */
  field: string;
  /** Its values that mean success, where the spec makes them plain. */
  ok?: Scalar[];
  /** The field that holds the data. */
  data?: string;
}

export interface ToolPlan {
  name: string;
  reach: Reach;
  operation: Omit<OperationSummary, "summary" | "tags">;
  /** The whitelist's entry, as written. */
  entry: ToolEntry;
  /** What the model is shown. */
  inputSchema: InputJsonSchema;
  /** Shown in place of `reach.description`, where guards add to that. */
  fullDescription?: string;
  /** Context key → the type of its value. */
  context: Record<string, ValueSchema>;
  /** An answer for `toolmint/testing`. Computed on demand, since only generated code holds it. */
  example?(): Json | undefined;
  response?: ExpectedResponse;
  /** What only generated code holds, as it is. */
  forRuntime: Pick<OperationDescriptor, "ownServer" | "unsentAuth" | "secretNames" | "printed">;
  /** How an event stream is read: a reader of toolmint/runtime/events. */
  events?: "textEvents" | "jsonEvents" | "eventPayloads";
  /** What the API answers, where shaping makes that differ from `reach.data`. */
  answer?: ValueSchema;
  /** What a hook and an approval's message get as `target`. */
  targetRecord?: ValueSchema;
  envelope?(): Envelope | undefined;
  /** Where the entry, or the key at this path inside it, stands in the whitelist. */
  placeOf(...keys: (string | number)[]): Place;
  /** What the spec offers. Computed on demand, since only reviews need it. */
  inputFields(): (SpecField & { in: Target[0] })[];
  /** Under `shown`, a withheld field is only named: neither its type nor what is inside it is read. */
  outputFields(extent: "all" | "shown"): SpecField[];
  /** `reach.removedByOverlay`, and the fields inside those. */
  removedFields(): FieldPath[];
}

/** What a workflow adds to the reach of the tools that it uses. The lock records it. */
export interface WorkflowReach extends Omit<CommonSettings, "api" | "display" | "fallback" | "internal"> {
  /** The arguments: a closed object. */
  input: ValueSchema;
  /** Tools and other workflows, sorted. `effect` is the strongest of theirs; `approval` is true if one can need it. */
  uses: string[];
  run: HookReference;
  /** The keys that the hook itself reads, sorted. */
  context?: string[];
}

export interface WorkflowPlan
  extends Pick<ToolPlan, "name" | "inputSchema" | "fullDescription" | "context" | "placeOf"> {
  reach: WorkflowReach;
  /** The whitelist's entry, as written. */
  entry: WorkflowEntry;
}

export interface OperationSummary {
  id?: string;
  method: string;
  path: string;
  summary?: string;
  tags: string[];
  deprecated: boolean;
}

export interface ApiPlan {
  name: string;
  title?: string;
  /** The API's keys in the whitelist, as written, without its tools. */
  settings: ApiSettings;
  placeOf(...keys: (string | number)[]): Place;
  /** Every operation of the spec, allowed or not. Computed on demand. */
  operations(): OperationSummary[];
}

export interface Plan {
  apis: ApiPlan[];
  /** Sorted by name. */
  tools: ToolPlan[];
  /** Sorted by name. */
  workflows: WorkflowPlan[];
  schemas: SharedSchemas;
}
