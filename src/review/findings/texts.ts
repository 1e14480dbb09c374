// Rules about what the model is told.

import { invisibleIn } from "../../diagnostics/invisible.js";
import { operationText } from "../../runtime/descriptor.js";
import { groupBy } from "../../runtime/maps.js";
import { formatPath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { labelsOf } from "../arguments.js";
import type { ToolReview } from "../summary.js";
import { codeSpan, codeSpans } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import type { Judged, Surroundings } from "./judged.js";

const FILLER = new Set("a an the of for to by this tool api endpoint operation".split(" "));
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

const descriptionKey = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

/** Returns the check of one tool's description. */
export function descriptionChecker({ all }: Surroundings) {
  const told = all.filter(({ reach }) => !reach.internal);
  const byDescription = groupBy(told, ({ reach }) => descriptionKey(reach.description));
  return function* ({ plan: tool, reach }: Judged): Iterable<RawFinding> {
    if (reach.internal) return;
    const { description } = reach;
    const place = () => tool.placeOf("description");
    const fix = "Write a description: what the tool does, when to use it, and what it returns.";
    const key = descriptionKey(description);
    if (key === "" || description === operationText(reach.request)) {
      yield {
        rule: "missing-description",
        place: place(),
        fix,
        message: "Neither the whitelist nor the spec describes it.",
      };
      return;
    }
    const words = key.split(" ").filter((word) => !FILLER.has(word));
    const inName = new Set(wordsOf(tool.name).split(" "));
    const isShort = UNSPACED_SCRIPT.test(key) ? key.length < 5 : key.split(" ").length < 3;
    if (isShort || (words.length < 3 && words.every((word) => inName.has(word))) || /^(todo|tbd|fixme)\b/.test(key)) {
      yield {
        rule: "vague-description",
        place: place(),
        fix,
        message: `${codeSpan(description)} adds little to the tool's name.`,
      };
    }
    const alike = byDescription.get(key) ?? [];
    if (alike.length > 1) {
      const others = alike.slice(0, 4).flatMap(({ plan }) => (plan === tool ? [] : plan.name));
      yield {
        rule: "duplicate-description",
        place: place(),
        message: `Its description is also that of ${codeSpans(others, 3, alike.length - 1)}.`,
        fix: "Say how it differs, so that the model can choose.",
      };
    }
  };
}

/** The texts and keys in a value that hold such characters. */
function invisibleBelow(value: unknown, path: string[] = []): { path: string[]; characters: string[] }[] {
  if (typeof value === "object" && value !== null) {
    return Object.entries(value).flatMap(([key, inner]) => [
      ...invisibleBelow(key, path),
      ...invisibleBelow(inner, [...path, key]),
    ]);
  }
  const characters = typeof value === "string" ? invisibleIn(value) : [];
  return characters.length > 0 ? [{ path, characters }] : [];
}

/** JSON writes control characters as escapes, and the others as they are. */
const mayHoldInvisible = (value: unknown) => /[^ -~]|\\[ubf]/.test(JSON.stringify(value));

export function* checkCharacters(
  { plan: tool, reach }: Judged,
  { definition, texts, shown }: ToolReview,
): Iterable<RawFinding> {
  const labels = reach.outputRules?.flatMap((rule) => labelsOf(rule)?.map(([, label]) => label) ?? []) ?? [];
  const read = {
    description: definition.description,
    input: definition.inputSchema,
    output: [...shown, ...labels],
    ...texts,
  };
  if (!mayHoldInvisible(read)) return;
  for (const [key, value] of Object.entries(read)) {
    for (const { path, characters } of invisibleBelow(value)) {
      const subject = path.length > 0 ? `${key}.${formatPath(path.filter((step) => step !== "properties"))}` : key;
      yield {
        rule: "invisible-characters",
        subject,
        place: tool.placeOf(...key.split(".")),
        message: `${codeSpan(subject)} holds characters that a model reads and people do not see: ${codeSpans([...new Set(characters)], 6)}.`,
        fix: "Write the text afresh in the whitelist, or mend the spec with an overlay.",
      };
    }
  }
}
