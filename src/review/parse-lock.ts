// Reads a lock that may be damaged, of another format, or in the middle of a merge.
import * as z from "zod";
import { DiagnosticError, placeAt } from "../diagnostics/diagnostic.js";
import { schemasWithin } from "../plan/values/alternatives.js";
import { jsonIn, LOCK_FORMAT, type Lock } from "./lock.js";

function lockShape() {
  const object = z.looseObject({});
  const waivers = z.record(z.string(), z.array(z.string()));
  const placement = z.looseObject({ to: z.array(z.string()) });
  const reach = z.looseObject({
    api: z.string(),
    description: z.string(),
    effect: z.enum(["read", "write", "destructive"]),
    request: z.looseObject({ method: z.string(), path: z.string(), inputs: z.array(placement).optional() }),
    input: object,
    output: z.union([z.enum(["all", "none"]), object]),
  });
  const workflow = reach
    .pick({ description: true, effect: true, input: true })
    .extend({ uses: z.array(z.string()), run: z.object({ hook: z.string() }) });
  return z.object({
    format: z.int().min(1),
    outDir: z.string().optional(),
    review: z
      .looseObject({
        rules: z.record(z.string(), z.string()),
        waived: z.array(z.string()),
        waivedInApis: waivers,
        waivedInTools: waivers,
      })
      .partial()
      .optional(),
    apis: z.record(z.string(), object),
    tools: z.record(z.string(), z.object({ entry: z.looseObject({ operation: z.string() }), reach })),
    workflows: z.record(z.string(), z.object({ entry: object, reach: workflow })).optional(),
    code: z.record(z.string(), z.object({ digest: z.string(), imports: z.array(z.string()).optional() })).optional(),
    schemas: z.record(z.string(), object),
  });
}

const CONFLICT_START = /^<{7} /m;

export function parseLock(text: string, file: string): Lock {
  const conflict = text.search(CONFLICT_START);
  if (conflict !== -1) {
    throw new DiagnosticError(`${file} has an unresolved merge conflict.`, {
      hint: "Run toolmint generate. If that cannot mend it, take either side's lock whole first.",
      place: placeAt(file, text, conflict),
    });
  }
  const hint = "Restore it from version control, then run toolmint generate.";
  const damaged = (cause: string) => new DiagnosticError(`${file} is not a toolmint lock: ${cause}`, { hint });
  let lock: Lock;
  try {
    lock = jsonIn(text);
  } catch (error) {
    throw damaged((error as Error).message);
  }
  if (typeof lock?.format === "number" && lock.format > LOCK_FORMAT) {
    throw new DiagnosticError(
      `${file} has lock format ${lock.format}, and this toolmint reads formats up to ${LOCK_FORMAT}.`,
      { hint: "A newer release wrote it. Upgrade toolmint." },
    );
  }
  const [issue] = lockShape().safeParse(lock).error?.issues ?? [];
  if (issue) {
    const where = issue.path.length > 0 ? `${issue.path.join(".")} is missing or malformed` : "it is not an object";
    throw damaged(`${where}.`);
  }
  const lost = lostSchema(lock);
  if (lost !== undefined) throw damaged(`schemas.${lost} is missing.`);
  return lock;
}

function lostSchema({ tools, schemas }: Lock): string | undefined {
  const entered = new Set<string>();
  for (const root of Object.values(tools).flatMap(({ reach }) => [reach.input, reach.data ?? {}])) {
    for (const { ref } of schemasWithin(root, schemas, entered)) if (ref && !Object.hasOwn(schemas, ref)) return ref;
  }
  return undefined;
}

/** Git's markers, with the common ancestor's lines that `diff3` puts between the two sides. */
const CONFLICT = /^<{7} .*\r?\n([\s\S]*?)(?:^\|{7} [\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7} .*/gm;

/** The lock, or both of its sides if a merge has left a conflict in it. */
export function parseLockSides(text: string, file: string): Lock[] {
  if (!CONFLICT_START.test(text)) return [parseLock(text, file)];
  try {
    return ["$1", "$2"].map((side) => parseLock(text.replace(CONFLICT, side), file));
  } catch {
    // This reports the conflict, which is the cause.
    return [parseLock(text, file)];
  }
}
