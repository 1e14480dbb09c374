// Rules about what the model sets, and how many rows it can ask for.

import type { Reach, ValueSchema } from "../../plan/types.js";
import { isPageSize, isWrapping } from "../../plan/vocabulary.js";
import { formatPath, isSamePath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { labelsOf } from "../arguments.js";
import { shownAt } from "../projection.js";
import { isOpenText } from "../values.js";
import { codeSpan } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import {
  isFilterArgument,
  isScoped,
  type Judged,
  type JudgedTool,
  placeOfInput,
  placeOfName,
  type Surroundings,
  wirePath,
} from "./judged.js";

const IMPERSONATION =
  /(^| )(sudo|impersonat\w+|on behalf of|(act|acting|run|login) as|as user|acting user)( (user|id|name))*$/;
const TENANT =
  /^(\w+ )?(tenant|tenancy)( (id|uuid|key|name|slug|code))?s?$|(^| )(org|organi[sz]ation|workspace|realm) (id|uuid)s?$/;
const ROLE =
  /^(user |member |new |org |account )?(role|privilege|permission)s?( (id|name)s?)?$|^(is )?(admin|super ?user|staff)$/;
const HIGH_ROLE = /admin|owner|root|super|manage|maintain|write/i;

const hasOptionalField = ({ properties = {}, required = [], additional }: ValueSchema) =>
  additional !== undefined || Object.keys(properties).some((key) => !required.includes(key));

function codesOfLabels({ inputRules }: Reach, path: string[]): Map<unknown, unknown> {
  const labels = labelsOf(inputRules?.find(({ arg }) => isSamePath(arg, path)));
  return new Map(labels?.map(([code, label]) => [label, code]));
}

export function* checkInputs(judged: Judged, { read, classify, reaches }: Surroundings): Iterable<RawFinding> {
  const { plan: tool, reach, inputs: fields } = judged;
  const { input, request, effect, from = [] } = reach;
  const hasOptionalInput = () =>
    read.leaves([input, ...fields.flatMap(({ schemas }) => schemas)]).some(hasOptionalField);
  if ("operation" in tool && tool.entry.input === "all" && effect !== "read" && hasOptionalInput()) {
    yield {
      rule: "input-all-write",
      place: tool.placeOf("input"),
      message: "`input: all` lets the model set every field of a write.",
      fix: "Name the inputs that the model needs.",
    };
  }

  const guarded = new Set(from.map(({ arg }) => formatPath(arg)));
  for (const { path, schemas } of fields) {
    const subject = formatPath(path);
    if (guarded.has(subject) || isFilterArgument(reach, path)) continue;
    const onWire = wirePath(reach, path);
    const name = onWire.at(-1) ?? "";
    const words = wordsOf(name);
    const alternatives = read.leaves(schemas);
    const canBe = (test: (members: NonNullable<ValueSchema["enum"]>) => boolean) =>
      alternatives.some(
        (alternative) => alternative.type !== "object" && (!alternative.enum || test(alternative.enum)),
      );
    // A label can give a role a harmless name.
    const codes = codesOfLabels(reach, path);
    const isHighRole = (roles: unknown[]) =>
      HIGH_ROLE.test(roles.map((role) => `${role} ${codes.get(role) ?? ""}`).join());
    const found = (rule: RawFinding["rule"], message: string, fix: string) => {
      const place = placeOfInput(judged, path);
      return { rule, subject, place, message: `The model ${message} through ${codeSpan(subject)}.`, fix };
    };
    const bind = () => `Bind it, as in ${codeSpan(`${name}: { context: ${path.at(-1)} }`)}, or hide it.`;
    // Deep in a document, such names describe the document and not the caller.
    const isNearTop = path.length <= 2;

    if (isNearTop && IMPERSONATION.test(words)) yield found("impersonation-input", "chooses whom to act as", bind());
    else if (isNearTop && TENANT.test(words) && canBe(({ length }) => length > 1)) {
      const scope = effect === "read" ? "" : " Or give the tool a `target` that finds only the caller's own by it.";
      if (!isScoped(reach, path, reaches)) yield found("tenant-input", "chooses the tenant", bind() + scope);
    } else if (isNearTop && effect !== "read" && ROLE.test(words) && canBe(isHighRole)) {
      yield found("role-input", "can grant a role", "Fix its value, narrow it to harmless ones with enum, or hide it.");
    } else if (classify.of(request.path, { path: onWire, schemas }) === "secret" && alternatives.some(isOpenText)) {
      // Only text: specs mark many switches and ids `writeOnly`, only to say that responses lack them.
      yield found("secret-input", "supplies what looks like a secret", "Bind it to env or context, or hide it.");
    }
  }
}

export function* checkListBound({ plan: tool }: JudgedTool, { read }: Surroundings): Iterable<RawFinding> {
  const { rows, listing, effect, paginate, request, input } = tool.reach;
  if (!rows || effect !== "read" || paginate) return;
  const lists = read.alternatives(shownAt(tool.reach, read, rows));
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
