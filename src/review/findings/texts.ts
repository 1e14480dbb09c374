// Rules about what the model is told.

import { invisibleIn } from "../../diagnostics/invisible.js";
import { formatPath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { operationText } from "../facts.js";
import { labelsOf } from "../labels.js";
import type { ToolReview } from "../summary.js";
import { codeSpan, codeSpans } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import type { Judged } from "./scope.js";

const FILLER = new Set("a an the of for to by this tool api endpoint operation".split(" "));
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

export const descriptionKey = (text: string) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim();

/** `sameDescription` are the tools with the same description, this one included. */
export function* checkDescription({ plan: tool, reach }: Judged, sameDescription: string[]): Iterable<RawFinding> {
  const { description } = tool.reach;
  const place = tool.placeOf("description");
  const fix = "Write a description: what the tool does, when to use it, and what it returns.";
  const key = descriptionKey(description);
  if (key === "" || description === operationText(reach.request)) {
    yield { rule: "missing-description", place, fix, message: "Neither the whitelist nor the spec describes it." };
    return;
  }
  const words = key.split(" ").filter((word) => !FILLER.has(word));
  const inName = new Set(wordsOf(tool.name).split(" "));
  const isShort = UNSPACED_SCRIPT.test(key) ? key.length < 5 : key.split(" ").length < 3;
  if (isShort || (words.length < 3 && words.every((word) => inName.has(word))) || /^(todo|tbd|fixme)\b/.test(key)) {
    yield {
      rule: "vague-description",
      place,
      fix,
      message: `${codeSpan(description)} adds little to the tool's name.`,
    };
  }
  if (sameDescription.length > 1) {
    yield {
      rule: "duplicate-description",
      place,
      message: `Its description is also that of ${codeSpans(
        sameDescription.filter((name) => name !== tool.name),
        3,
      )}.`,
      fix: "Say how it differs, so that the model can choose.",
    };
  }
}

function* stringsIn(value: unknown, path: string[]): Iterable<[string[], string]> {
  if (typeof value === "string") yield [path, value];
  else if (typeof value === "object" && value !== null) {
    for (const [key, inner] of Object.entries(value)) {
      yield [path, key];
      yield* stringsIn(inner, [...path, key]);
    }
  }
}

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
  for (const [key, value] of Object.entries(read)) {
    for (const [path, text] of stringsIn(value, [])) {
      const characters = invisibleIn(text);
      if (characters.length === 0) continue;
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
