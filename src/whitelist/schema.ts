// The shape of toolmint.yaml. Descriptions become an editor's help, through the published JSON Schema.
import * as z from "zod";
import { DURATION, durationMs, FROM_NOW, LONGEST_MS } from "../runtime/duration.js";

const durationError = "must be a duration such as 500ms, 10s, 5m or 1h";
const duration = z
  .string({ error: durationError })
  .regex(DURATION, { error: durationError, abort: true })
  .refine((text) => durationMs(text) >= 1 && durationMs(text) <= LONGEST_MS, "must be between 1ms and 576h");

export const HOOK = /^(\.\.?\/[^#\n]+)#([A-Za-z_$][\w$]*)$/;
export const INHERIT = "inherit";
export const TOOL_NAME = /^[a-z_][a-z0-9_]{0,63}$/;
const ARGUMENT_NAME = /^(?!__proto__$)[A-Za-z_]\w{0,63}$/;

const text = z.string().min(1);
const names = z.array(text);
const count = z.int().min(0);
const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const hook = z.string().regex(HOOK, "must be a hook, written ./file.ts#exportName");
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a valid header name");
const argumentName = z.string().regex(ARGUMENT_NAME, "must be an identifier of at most 64 letters, digits and _");
const toolName = z.string().regex(TOOL_NAME, "must be snake_case, and at most 64 characters");
const valuesByField = z.record(text, z.union([z.array(scalar).min(1), scalar]));

const sourceKeys = {
  value: z.json().optional().describe("A fixed value."),
  env: text
    .regex(/^(?!\$)/, "must be the name of a variable, without $")
    .optional()
    .describe("An environment variable, read at call time."),
  context: text.optional().describe("A key of the call's context."),
  prefix: z.string().optional().describe("Text put before the value."),
  secret: z.boolean().optional().describe("Whether it is masked. Default: as its name suggests."),
};
const envDefault = z.string().optional().describe("Used when the environment variable is unset.");
const sourceCount = (given: object) => ["value", "env", "context"].filter((key) => key in given).length;
// Without `abort`, zod would take any misspelt credential for a source, and report only that branch.
const oneSource = [
  (given: object) => sourceCount(given) === 1,
  { error: "needs exactly one of value, env and context", abort: true },
] as const;
const source = z
  .strictObject({ ...sourceKeys, default: envDefault })
  .refine(...oneSource)
  .refine((given) => given.default === undefined || given.env !== undefined, "can have a default only with env");
const literalOrSource = z.union([text, source]);

const scalarConstraints = {
  enum: z.array(scalar).min(1).optional(),
  const: scalar.optional(),
  minimum: z.number().optional(),
  maximum: z.number().optional(),
  exclusiveMinimum: z.number().optional(),
  exclusiveMaximum: z.number().optional(),
  minLength: count.optional(),
  maxLength: count.optional(),
  pattern: text.optional(),
  minItems: count.optional(),
  maxItems: count.optional(),
};
const valueConstraints = {
  type: z.enum(["string", "number", "integer", "boolean", "array", "object"]).optional(),
  format: text.optional(),
  multipleOf: z.number().positive().optional(),
  uniqueItems: z.boolean().optional(),
  minProperties: count.optional(),
  maxProperties: count.optional(),
  ...scalarConstraints,
};
const constraints = {
  ...valueConstraints,
  items: z.strictObject(valueConstraints).optional().describe("Constraints on each item of a list."),
};

const boundError = "must be a number, or a time such as now, now-30d or now+4h";
const bound = z.union([z.number(), z.string().regex(FROM_NOW, boundError)], { error: boundError }).optional();
const ownConstraints = { ...constraints, minimum: bound, maximum: bound };

const argumentKeys = {
  description: text.optional().describe("What the model is told, in place of the spec's text."),
  default: z.json().optional().describe("Sent whenever the model leaves the argument out."),
};

const conversions = ["epoch-seconds", "epoch-millis", "base64"] as const;
const decimals = z.strictObject({ decimals: z.int().min(1).max(18) });
const labels = z.record(z.string(), text).optional().describe("The API's code → the label that the model has.");
const voucher = z.union([text, z.strictObject({ context: text })]);
const vouchers = z.union([voucher, z.array(voucher).min(1)]).optional();

export const inputRulesSchema = z.strictObject({
  ...sourceKeys,
  as: argumentName.optional().describe("The argument's name. On a nested field, it lifts it to a flat argument."),
  required: z.boolean().optional(),
  slashes: z.boolean().optional().describe("A path value may span segments."),
  sameAs: text.optional().describe("Copies another input."),
  template: text.optional().describe("Builds the value from the arguments declared in args."),
  args: z.record(argumentName, z.strictObject({ ...argumentKeys, ...valueConstraints }).nullable()).optional(),
  from: vouchers.describe("What must vouch for the value: tool.output.path, $user or { context: key }, or a list."),
  linksFrom: vouchers.describe("What must vouch for each link in the text."),
  labels,
  convert: z
    .union([z.enum(conversions), decimals])
    .optional()
    .describe("How the model's value becomes the API's."),
  ...argumentKeys,
  ...ownConstraints,
});

const outputRules = z.strictObject({
  as: text.optional().describe("A new last key."),
  labels,
  convert: z
    .union([z.enum([...conversions, "html"]), decimals, hook])
    .optional()
    .describe("How the API's value becomes the model's. A hook is (value) => value."),
  maxChars: z.int().min(10).optional().describe("The most of this field that the text shows."),
});

const comparisonKeys = {
  ...sourceKeys,
  default: envDefault,
  match: z.enum(["equals", "contains", "atLeast", "atMost"]).optional().describe("Default: equals."),
};

const rowFilter = z.strictObject({
  ...comparisonKeys,
  as: argumentName.optional().describe("The name of the argument, where no source gives the value."),
  description: argumentKeys.description,
  required: z.boolean().optional(),
});

const targetCondition = z.strictObject({
  ...comparisonKeys,
  input: text.optional().describe("An argument of this tool."),
});

const target = z.union([
  text,
  z.strictObject({
    tool: text.describe("The read that gives the record."),
    args: z.record(text, text).optional().describe("The read's argument → this tool's, where the names differ."),
    where: z.record(text, targetCondition).optional().describe("A field that the read shows → what it must match."),
  }),
]);

const rateError = "must be a rate such as 5/s, 100/m or 1000/h";
const rate = z.string({ error: rateError }).regex(/^[1-9]\d{0,8} ?\/ ?[smh]$/, rateError);

const toolDefaults = {
  timeout: duration.optional().describe("One deadline for the whole call. Default: 10s."),
  retry: count.max(10).optional().describe("Extra attempts. Default: 2."),
  errors: z
    .record(z.string().regex(/^[45](\d\d|xx|XX)$/, "must be an error status such as 404 or 4xx"), text)
    .optional()
    .describe("Status → text template, in place of the default text."),
  failWhen: valuesByField.optional().describe("Response field → values that mean failure in a 2xx."),
  okWhen: valuesByField.optional().describe("Response field → the only values that mean success in a 2xx."),
  unwrap: z
    .union([text, z.literal(false)])
    .optional()
    .describe("The field of an envelope that holds the data."),
  unvouched: z.enum(["deny", "ask"]).optional().describe("What becomes of a value that nothing vouches for."),
  rateLimit: rate.optional().describe("Requests a second, minute or hour. An API's covers all its tools together."),
  maxChars: z.int().min(100).optional().describe("Budget for the model's text. Default: 8000."),
  maxResponseBytes: z.int().min(1).optional().describe("Largest response, decompressed. Default: 32 MiB."),
};

const waive = z
  .record(text, text)
  .optional()
  .describe("Review rule id (or rule-id:subject) → why the finding is acceptable.");

export const toolEntrySchema = z.strictObject({
  operation: text.describe("An operationId, or METHOD /path."),
  description: z.string().trim().min(1).max(1024).optional().describe("Default: the spec's summary."),
  input: z
    .union([
      z.literal("all"),
      z.array(z.union([text, z.record(text, inputRulesSchema.nullable())])),
      z.record(text, inputRulesSchema.nullable()),
    ])
    .nullish()
    .describe("The optional inputs to expose, and rules for any input."),
  omit: z
    .union([z.literal("all"), names])
    .optional()
    .describe("Hidden fields that a PUT may erase."),
  unbound: names.optional().describe("Names in the API's bind that do not apply here."),
  contentType: text.optional().describe("Picks among the request's media types."),
  target: target.optional().describe("For a write: the read that fetches the record that it acts on."),
  validate: z
    .union([hook, z.strictObject({ run: hook, uses: names.optional().describe("The reads that it can call.") })])
    .optional()
    .describe("A hook (input, context, { target, tools }) => string | undefined."),
  merge: z
    .union([z.boolean(), text])
    .optional()
    .describe(
      "For a PUT: reads the resource first, by GET on the same path or by this operation, and changes only the arguments.",
    ),
  output: z
    .union([
      z.enum(["all", "none"]),
      z.array(z.union([text, z.record(text, outputRules.nullable())])).min(1),
      z.record(text, outputRules.nullable()),
    ])
    .describe(
      "The response fields to keep, with any rules for them; none; or all. In cards.*.id, * is every key of a map.",
    ),
  where: z
    .record(text, rowFilter.nullable())
    .optional()
    .describe("Field → an argument or source that filters the rows."),
  window: z.boolean().optional().describe("Adds the argument skip, which reads on where the text was cut."),
  attach: z.boolean().optional().describe("Hands an image or PDF to the model as such."),
  internal: z.boolean().optional().describe("Only workflows, guards, fallbacks and the host can call it."),
  rows: text.optional().describe("The output path of the list that empty, nonEmpty, paginate and display mean."),
  outputHeaders: z.array(headerName).optional().describe("Response headers to show."),
  effect: z.enum(["read", "write", "destructive"]).optional(),
  approval: z
    .union([
      z.boolean(),
      z.strictObject({
        unless: z
          .record(text, z.strictObject({ ...scalarConstraints, total: z.number().min(0).optional() }))
          .optional(),
        message: text.optional().describe("A template over input and target, for the person who is asked."),
      }),
    ])
    .optional()
    .describe("Whether the host must approve each call. Default: only destructive ones."),
  idempotencyKey: headerName.optional().describe("The header that lets a write be retried."),
  cache: z.strictObject({ ttl: duration, when: z.union([text, valuesByField]).optional() }).optional(),
  empty: text.optional().describe("Text template for a success with no rows."),
  text: text.optional().describe("Text template, or a hook (input, data) => string."),
  paginate: z
    .strictObject({
      style: z.enum(["page", "offset", "cursor", "link"]),
      param: z.union([text, names.min(1)]).describe("The input that moves."),
      next: text.optional().describe("The response field or header with the cursor, or last.<field>."),
      more: z
        .union([text, valuesByField])
        .optional()
        .describe("A has-more field, or one field → its values that mean more rows."),
      first: count.optional().describe("The number of the first page."),
      max: z.int().min(1).describe("The most rows to gather."),
    })
    .optional(),
  display: z.literal("table").optional(),
  requires: names.optional().describe("Tools that must have succeeded earlier in the run."),
  maxCalls: z.int().min(1).optional().describe("A cap on calls in one run."),
  maxTotal: z.record(text, z.number().min(0)).optional().describe("Argument → a cap on its sum in one run."),
  sameRow: names.min(2).optional().describe("Arguments that must come from one row of their source."),
  fallback: text.optional().describe("Another read, tried when this one is unavailable."),
  ...toolDefaults,
  waive,
});

const credential = z.union([
  source,
  z.strictObject({ username: literalOrSource, password: z.union([z.string(), source]) }),
  z.strictObject({
    grant: z
      .enum(["jwt-bearer", "on-behalf-of"])
      .optional()
      .describe("jwt-bearer for a service account (RFC 7523), or on-behalf-of for a user of Entra ID."),
    clientId: literalOrSource,
    clientSecret: literalOrSource.optional(),
    privateKey: literalOrSource
      .optional()
      .describe("Signs assertions: PEM, with its certificate for Entra ID, a JWK, or a service account's JSON."),
    tokenUrl: literalOrSource.optional(),
    issuer: literalOrSource.optional().describe("The audience of what privateKey signs. Default: the token URL."),
    scopes: names.optional(),
    audience: literalOrSource.optional(),
    resource: literalOrSource.optional(),
    subjectToken: literalOrSource.optional().describe("Each user's token, to be exchanged for one of this API."),
  }),
]);

export const apiSchema = z.strictObject({
  extends: text.optional().describe("A file with the keys of one API, which those here replace."),
  spec: text.describe("An OpenAPI or Swagger file, JSON or YAML."),
  source: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The URL that toolmint pull copies to spec."),
  overlays: names.optional().describe("OpenAPI Overlay files that mend the spec."),
  baseUrl: literalOrSource.optional().describe("Replaces the spec's servers."),
  auth: z.record(text, credential).nullish().describe("Security scheme → its credential."),
  headers: z
    .record(headerName, z.union([z.string(), source]))
    .nullish()
    .describe("Sent on every call."),
  bind: z.record(text, source).nullish().describe("Input name → source, in every tool of this API."),
  concurrency: z.int().min(1).optional().describe("The most requests in flight at once. Default: 256."),
  ...toolDefaults,
  waive,
  tools: z.record(toolName, toolEntrySchema).nullable().describe("Tool name → the operation that it allows."),
});

/** No request stands behind it, so the rules that fill or shape one do not apply. */
const workflowArgument = z.strictObject({
  ...inputRulesSchema.pick({ required: true, from: true, linksFrom: true }).shape,
  ...argumentKeys,
  ...ownConstraints,
});

const workflow = z.strictObject({
  description: z.string().trim().min(1).max(1024),
  args: z
    .record(argumentName, workflowArgument.nullable())
    .nullish()
    .describe("Each is required unless it says otherwise."),
  uses: names.min(1).describe("The only tools that it can call."),
  context: names.optional().describe("The keys of the context that its hook reads."),
  run: hook.describe("A hook (input, { tools, context, signal }) => data, a result or a failure."),
  ...toolEntrySchema.pick({ approval: true, timeout: true, requires: true, maxCalls: true, maxChars: true }).shape,
  waive,
  ...toolEntrySchema.pick({ maxTotal: true, sameRow: true, unvouched: true, target: true }).shape,
});

export const whitelistSchema = z.strictObject({
  outDir: text.optional().describe("Where tools are written. Default: generated."),
  importExtension: z
    .enum(["js", "ts", "none"])
    .optional()
    .describe("ts suits Node's type stripping, and none a bundler."),
  apis: z.record(z.string().regex(/^[A-Za-z][\w-]*$/, "must be letters, digits, _ and -"), apiSchema),
  workflows: z.record(toolName, workflow).nullish().describe("Name → a tool that your code builds from other tools."),
  review: z
    .strictObject({
      rules: z
        .record(text, z.enum(["error", "warning", "note", "off"]))
        .optional()
        .describe("Rule id → severity."),
      maxTools: z.int().min(1).optional(),
      maxTokens: z.int().min(1).optional().describe("For all definitions together."),
      waive,
    })
    .optional(),
});

export type WhitelistData = z.infer<typeof whitelistSchema>;
export type ApiSettings = Omit<z.infer<typeof apiSchema>, "tools" | "extends">;
export type ToolEntry = z.infer<typeof toolEntrySchema>;
export type InputRules = z.infer<typeof inputRulesSchema>;
export type OutputRules = z.infer<typeof outputRules>;
export type WorkflowEntry = z.infer<typeof workflow>;
export type WorkflowArgument = z.infer<typeof workflowArgument>;
export type SourceEntry = z.infer<typeof source>;
export type CredentialEntry = z.infer<typeof credential>;
export type TargetEntry = z.infer<typeof target>;
export type ConstraintRules = z.infer<z.ZodObject<typeof constraints>>;

export const CONSTRAINT_KEYS = Object.keys(constraints) as (keyof ConstraintRules)[];
