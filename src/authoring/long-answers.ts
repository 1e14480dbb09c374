// What a first entry says where a read's answer can be long: a page size, and `window`.
import { choosesPage, isPageSize } from "../plan/vocabulary.js";
import { wordsOf } from "../runtime/sensitive.js";
import { intendedVariants } from "../spec/schema.js";
import type { Operation } from "../spec/types.js";
import type { InputRules, ToolEntry } from "../whitelist/schema.js";
import { type OpenApi, tryEntries } from "./apis.js";
import type { OfferedInput } from "./inputs.js";

const LARGEST_PAGE = 50;
const USUAL_PAGE = 20;

const LONG_TEXT = /(^| )(body|content|text|diff|patch|html|markdown)$/;
const LONG_IN_ROWS = /(^| )(description|message)$/;

/** The input that sets the size of a page, with rules inside the spec's own bounds. */
function pageSizeOf({ parameters }: Operation, inputs: OfferedInput[]): [string, InputRules] | undefined {
  const parameter = parameters.find(({ name, in: location }) => location === "query" && isPageSize(name));
  const input = inputs.find(({ name, state }) => name === parameter?.name && state !== "bound");
  const [variant, other] = parameter ? intendedVariants(parameter.schema).filter(({ type }) => type !== "null") : [];
  if (!input || other || !/^(integer|number)$/.test(variant?.type ?? "")) return undefined;
  const { minimum: least = 1, maximum: most = Infinity, ...more } = variant?.constraints ?? {};
  if (more.enum || more.multipleOf) return undefined;
  const minimum = Math.max(1, least, (more.exclusiveMinimum ?? 0) + 1);
  const maximum = Math.min(Math.max(LARGEST_PAGE, minimum), most, (more.exclusiveMaximum ?? Infinity) - 1);
  if (minimum > maximum) return undefined;
  return [input.name, { minimum, maximum, default: Math.min(Math.max(USUAL_PAGE, minimum), maximum) }];
}

export function forLongAnswers(api: OpenApi, operation: Operation, entry: ToolEntry, inputs: OfferedInput[]) {
  const reach = tryEntries(api, { tool: entry }).tools[0]?.reach;
  if (reach?.effect !== "read" || reach.output === "none") return {};
  const shows = (name: RegExp) =>
    Array.isArray(entry.output) &&
    entry.output.some((path) => name.test(wordsOf(String(path).split(".").at(-1) ?? "")));
  const isText = reach.data?.type === "string" && reach.data.format !== "binary";
  const mover = inputs.find(({ name }) => choosesPage(name))?.name;
  const isLong = isText || shows(LONG_TEXT) || (reach.rows !== undefined && (!mover || shows(LONG_IN_ROWS)));
  const canSkip = !Object.hasOwn(reach.input.properties ?? {}, "skip");
  return {
    pageSize: reach.rows && pageSizeOf(operation, inputs),
    window: (isLong && canSkip) || undefined,
    mover: reach.rows && mover,
  };
}
