// Rules about what the model sets.

import type { Reach, ValueSchema } from "../../plan/types.js";
import { formatPath, isSamePath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { labelsOf } from "../arguments.js";
import { formatPattern, isOpenText } from "../values.js";
import { codeSpan } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import { isFilterArgument, placeOfInput, wirePath } from "./fields.js";
import type { Judged, Scope } from "./scope.js";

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

export function* checkInputs(judged: Judged, { read, classify }: Scope): Iterable<RawFinding> {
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
    const subject = formatPattern(path);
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
      yield found("tenant-input", "chooses the tenant", bind());
    } else if (isNearTop && effect !== "read" && ROLE.test(words) && canBe(isHighRole)) {
      yield found("role-input", "can grant a role", "Fix its value, narrow it to harmless ones with enum, or hide it.");
    } else if (classify.of(request.path, { path: onWire, schemas }) === "secret" && alternatives.some(isOpenText)) {
      // Only text: specs mark many switches and ids `writeOnly`, only to say that responses lack them.
      yield found("secret-input", "supplies what looks like a secret", "Bind it to env or context, or hide it.");
    }
  }
}
