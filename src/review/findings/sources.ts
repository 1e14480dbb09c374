// The rule about `from` and `linksFrom`: whether a source vouches for more than it seems to.

import type { FieldPath } from "../../runtime/descriptor.js";
import { apiPath, formatPath, isSamePath } from "../../runtime/paths.js";
import { wordsOf } from "../../runtime/sensitive.js";
import { groupBy } from "../group-by.js";
import type { ValueReader } from "../values.js";
import { codeSpan, codeSpans, voucherText } from "../wording.js";
import type { RawFinding } from "./catalogue.js";
import { placeOfInput, wirePath } from "./fields.js";
import { endingIn, type FreeText, isProse } from "./free-text.js";
import type { Judged, Scope } from "./scope.js";
import { isGuarded } from "./steering.js";

/** Whoever writes to the user is one. */
const isWriter = endingIn("sender, from, author, reply to");

const lastWords = (path: FieldPath) => wordsOf(path.at(-1) ?? "");

/** Whether this output of a write may only repeat what the model sent, unchecked. */
function isEcho({ reach, inputs }: Judged, path: FieldPath, read: ValueReader): boolean {
  if (reach.effect === "read") return false;
  return inputs.some(
    (field) =>
      lastWords(wirePath(reach, field.path)) === lastWords(path) &&
      read.leaves(field.schemas).some((leaf) => !leaf.enum) &&
      !isGuarded(reach, field.path),
  );
}

export function* checkSources(judged: Judged, { tools, read }: Scope, { byTool }: FreeText): Iterable<RawFinding> {
  const { from = [], linksFrom = [] } = judged.reach;
  const loose = [...from, ...linksFrom].flatMap((voucher) => {
    const source = "tool" in voucher && tools.get(voucher.tool);
    if (!source) return [];
    const path = apiPath(voucher.path, source.reach.outputRules);
    const echoes = isEcho(source, path, read);
    if (!echoes && !byTool.get(voucher.tool)?.some((each) => isSamePath(each, path))) return [];
    return { arg: voucher.arg, echoes, isWritten: isProse(path) || isWriter(path), text: voucherText(voucher) };
  });
  for (const [subject, sources] of groupBy(loose, ({ arg }) => formatPath(arg))) {
    const clauses = Array.from(
      groupBy(sources, ({ echoes }) => echoes),
      ([echoes, own]) => {
        const names = codeSpans(own.map(({ text }) => text));
        return echoes
          ? `whatever the model sent, which comes back in ${names}`
          : `whatever stands in the free text of ${names}`;
      },
    );
    yield {
      rule: "loose-source",
      subject,
      // A name or the like is free only as far as the API lets strangers choose it.
      minor: !sources.some(({ echoes, isWritten }) => echoes || isWritten),
      place: placeOfInput(judged, sources[0]?.arg ?? []),
      message: `${codeSpan(subject)} admits ${clauses.join(", and ")}.`,
      fix: "Name a field that the API assigns, or `$user`. Waive this if only trusted people can write there.",
    };
  }
}
