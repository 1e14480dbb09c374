// The shape of toolmint.policy.yaml.
import * as z from "zod";
import type { Reach } from "../plan/types.js";
import { REVIEW_RULES, SEVERITIES } from "../review/findings/catalogue.js";
import { GUARD_SETTINGS, type GuardSetting } from "../review/settings/guards.js";
import { fieldGlobFault } from "./fields.js";
import { operationGlobFault } from "./operations.js";

type Requirement = (reach: Reach) => boolean;

const guards = (Object.entries(GUARD_SETTINGS) as [keyof Reach, GuardSetting<unknown>][]).flatMap(
  ([key, { meetsPolicy }]): [string, Requirement][] =>
    meetsPolicy ? [[key, (reach) => reach[key] !== undefined && meetsPolicy(reach[key])]] : [],
);

/** What a policy can require of a tool: any guard, and a few settings that are none. */
export const REQUIREMENTS: ReadonlyMap<string, Requirement> = new Map([
  ...guards,
  ["approval.always", ({ approval }) => approval === true],
  ["idempotencyKey", ({ idempotencyKey }) => idempotencyKey !== undefined],
  ["rateLimit", ({ rateLimit, apiRateLimit }) => (rateLimit ?? apiRateLimit) !== undefined],
  ["internal", ({ internal }) => internal === true],
]);

const text = z.string().trim().min(1);
const glob = (faultOf: (glob: string) => string | undefined) =>
  text.superRefine((given, context) => {
    const message = faultOf(given);
    if (message) context.addIssue({ code: "custom", message });
  });
const field = glob(fieldGlobFault);
const operations = z.array(glob(operationGlobFault));
const effects = z.array(z.enum(["read", "write", "destructive"]));

const deny = z
  .strictObject({
    effects: effects.optional().describe("By the method. A destructive call is a write too."),
    operations: operations.optional().describe("Globs of METHOD /path, or of operationIds."),
    outputs: z.array(field).optional().describe("Globs of response fields, in the API's names."),
    inputs: z.array(field).optional().describe("Globs of inputs that the model must not set, in the API's names."),
  })
  .refine((given) => Object.keys(given).length > 0, "needs effects, operations, outputs or inputs");

const rule = z
  .strictObject({
    description: text.optional().describe("Why the rule exists. It is shown with a breach."),
    for: z.array(text).min(1).optional().describe("Globs of folders, from this file's. Default: all."),
    allowUnmatched: z.boolean().optional().describe("A glob under for may match no folder. Default: that fails --all."),
    operations: operations.min(1).optional().describe("The rule covers only tools that call one of these."),
    effects: effects.min(1).optional().describe("The rule covers only tools with one of these effects."),
    deny: deny.optional(),
    require: z
      .array(z.enum([...REQUIREMENTS.keys()]))
      .optional()
      .describe("Guards that each tool must have."),
  })
  .refine((given) => given.deny ?? given.require, "needs deny or require");

const severity = z.enum(SEVERITIES).optional();

export const policySchema = z.strictObject({
  rules: z.record(text, rule).nullish().describe("Name → what no whitelist below this folder may do."),
  reads: operations.nullish().describe("Operations that may claim effect: read."),
  findings: z
    .strictObject(Object.fromEntries(Object.keys(REVIEW_RULES).map((id) => [id, severity])))
    .nullish()
    .describe("Review rule id → a severity that no whitelist can lower or waive."),
  personal: z.array(text).nullish().describe("More field names that are personal data."),
  secret: z.array(text).nullish().describe("More field names that are secrets."),
});

export type PolicyData = z.infer<typeof policySchema>;
export type PolicyRule = z.infer<typeof rule>;
