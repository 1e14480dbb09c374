// The JSON Schemas that editors use, derived from the zod schemas that toolmint uses. The build writes them out.
import * as z from "zod";
import { policySchema } from "../policy/schema.js";
import { apiSchema, INHERIT, toolEntrySchema, whitelistSchema } from "../whitelist/schema.js";

// toolmint checks an API once its shared file is merged in, and an editor sees it before.
const { tools, spec } = apiSchema.shape;
const inherited = z.literal(INHERIT).describe("The tool of this name in the file that the API extends.");
const writtenTools = z.record(tools.unwrap().keyType, z.union([toolEntrySchema, inherited])).nullable();
const writtenApi = apiSchema.extend({ spec: spec.optional(), tools: writtenTools.describe(tools.description ?? "") });
const needsSpec = { anyOf: [{ required: ["spec"] }, { required: ["extends"] }] };
const apis = z.record(whitelistSchema.shape.apis.keyType, writtenApi.meta(needsSpec));

const jsonSchema = (title: string, schema: z.ZodType) => ({
  title,
  ...z.toJSONSchema(schema, { target: "draft-7", io: "input" }),
  patternProperties: { "^x-": { description: "Holds a YAML anchor." } },
});

/** By file name. */
export const editorSchemas = {
  "whitelist.schema.json": jsonSchema("toolmint whitelist", whitelistSchema.extend({ apis })),
  "api.schema.json": jsonSchema("toolmint shared API", writtenApi.partial()),
  "policy.schema.json": jsonSchema("toolmint policy", policySchema),
};
