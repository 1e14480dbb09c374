// The shape of toolmint.policy.yaml.
import * as z from "zod";
import { REVIEW_RULES, SEVERITIES } from "../review/findings/catalogue.js";
import { withTightChoices } from "../review/matching/globs.js";
import { GUARDS } from "./requirements.js";

const text = z.string().trim().min(1);
const glob = text.overwrite(withTightChoices);
const operations = z.array(glob);
const effects = z.array(z.enum(["read", "write", "destructive"]));

const deny = z
  .strictObject({
    effects: effects.optional().describe("By the method. A destructive call is a write too."),
    operations: operations.optional().describe("Globs of METHOD /path, or of operationIds."),
    outputs: z.array(glob).optional().describe("Globs of response fields, in the API's names."),
    inputs: z.array(glob).optional().describe("Globs of inputs that the model must not set, in the API's names."),
  })
  .refine((given) => Object.keys(given).length > 0, "needs effects, operations, outputs or inputs");

const inputs = z.union([text, z.array(text).min(1)]);

const particular = z
  .strictObject({
    from: inputs.optional().describe("Inputs, in the API's names, that the model may set only to vouched values."),
    linksFrom: inputs.optional().describe("Inputs, in the API's names, whose links must be vouched for."),
    maxTotal: z
      .record(text, z.number().min(0))
      .optional()
      .describe("Input → the highest cap on its sum in one run, in the API's names and units."),
    maxCalls: z.int().min(1).optional().describe("The highest cap on calls in one run."),
  })
  .refine((given) => Object.keys(given).length > 0, "needs from, linksFrom, maxTotal or maxCalls");

const required = z.union([z.enum([...GUARDS.keys()]), particular]);

const rule = z
  .strictObject({
    description: text.optional().describe("Why the rule exists. It is shown with a breach."),
    for: z.array(glob).min(1).optional().describe("Globs of folders, from this file's. Default: all."),
    allowUnmatched: z
      .boolean()
      .optional()
      .describe("Its globs may match no folder or operation. Default: that fails --all."),
    operations: operations.min(1).optional().describe("The rule covers only tools that call one of these."),
    effects: effects.min(1).optional().describe("The rule covers only tools with one of these effects."),
    deny: deny.optional(),
    require: z
      .array(required)
      .optional()
      .describe("Guards that each tool must have, by name or with an input or a limit."),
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
export type RequiredGuard = z.infer<typeof required>;
