// The rule about how many rows a read can fetch.

import type { ValueSchema } from "../../plan/types.js";
import { isPageSize, isWrapping } from "../../plan/vocabulary.js";
import { shownAt } from "../projection.js";
import { codeSpan } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import { placeOfName } from "./fields.js";
import type { JudgedTool, Scope } from "./scope.js";

export function* checkListBound({ plan: tool }: JudgedTool, { read }: Scope): Iterable<RawFinding> {
  const { rows, listing, effect, paginate, request, input } = tool.reach;
  if (!rows || effect !== "read" || paginate) return;
  const lists = shownAt(tool.reach, read, rows).flatMap((schema) => read.value(schema).alternatives);
  if (lists.some((alternative) => alternative.maxItems !== undefined)) return;

  const size = request.inputs?.find(({ to }) => to[0] !== "path" && isPageSize(to.at(-1) ?? ""));
  const rule = "unbounded-list";
  if (size) {
    const argument = "arg" in size ? input.properties?.[size.arg] : undefined;
    const isCapped = (alternative: ValueSchema) =>
      alternative.enum || (alternative.maximum ?? alternative.exclusiveMaximum ?? Infinity) < 2 ** 31 - 1;
    if (!argument || !("arg" in size)) return;
    // Many APIs read 0 or less as no limit, or as their own default.
    const isPositive = ({ enum: sizes, minimum = 0, exclusiveMinimum = -1 }: ValueSchema) =>
      sizes ? sizes.every((each) => Number(each) > 0) : minimum > 0 || exclusiveMinimum >= 0;
    const { alternatives } = read.value(argument);
    const hasCap = alternatives.every(isCapped);
    if (hasCap && alternatives.every(isPositive)) return;
    const name = size.to.at(-1) ?? "";
    const message = hasCap
      ? `${codeSpan(size.arg)} has a maximum, but can be 0, for which an API may send more rows than that.`
      : `The model can ask for any number of rows through ${codeSpan(size.arg)}.`;
    const fix = hasCap
      ? "Add `minimum: 1`."
      : `Cap it: ${codeSpan(`${name}: { minimum: 1, maximum: 50, default: 20 }`)}.`;
    yield { rule, place: placeOfName(tool, "input", name), message, fix };
    return;
  }
  const offered = tool.inputFields().find(({ name, in: location }) => location !== "path" && isPageSize(name));
  // A list inside one record, such as an issue's labels, is not a listing.
  const isListing = rows.length === 0 || (listing?.about && (listing.pagingFields || rows.every(isWrapping)));
  if (!offered && !isListing) return;
  yield {
    rule,
    minor: !offered,
    place: tool.placeOf("input"),
    message: "Nothing in the request bounds the number of rows.",
    fix: offered
      ? `Send a page size: ${codeSpan(`${offered.name}: { value: 20 }`)}.`
      : "The operation has no page size. Require a filter, or waive this if the list stays short.",
  };
}
