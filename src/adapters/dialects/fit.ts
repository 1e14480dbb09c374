// Fitting tools into a dialect's limits: those on one tool, and those on a request.
import type { ToolDefinition } from "../../runtime/types.js";
import type { Codec } from "./codecs.js";
import type { Dialect } from "./rules.js";
import type { JsonSchema } from "./schema.js";
import { translations } from "./translate.js";

export interface Misfit {
  tool: string;
  reason: string;
}

/** Tools take from the request's allowance in order, so one that is too large does not shut out those after it. */
export function fitAll(definitions: ToolDefinition[], dialect: Dialect) {
  const codecs = new Map<string, Codec>();
  const misfits: Misfit[] = [];
  const allowances = dialect.perRequest.map((limit) => ({ ...limit, left: limit.max }));
  for (const { name, inputSchema } of definitions) {
    const codec = fitOne(inputSchema as JsonSchema, dialect);
    if (typeof codec === "string") {
      misfits.push({ tool: name, reason: codec });
      continue;
    }
    const spent = allowances.find(({ count, left }) => count(codec.schema) > left);
    if (spent) {
      const { max, of, left, count } = spent;
      const reason = `a request allows ${max} ${of}; it needs ${count(codec.schema)}, and ${left} are left`;
      misfits.push({ tool: name, reason });
      continue;
    }
    for (const allowance of allowances) allowance.left -= allowance.count(codec.schema);
    codecs.set(name, codec);
  }
  return { codecs, misfits };
}

/** The fullest translation within the limits of one tool, or why there is none. */
function fitOne(schema: JsonSchema, dialect: Dialect): Codec | string {
  let reason = "";
  for (const codec of translations(schema, dialect)) {
    const passed = dialect.perTool.find(({ count, max }) => count(codec.schema) > max);
    if (!passed) return codec;
    reason = `it has ${passed.count(codec.schema)} ${passed.of}, and the limit is ${passed.max}`;
  }
  return reason;
}
