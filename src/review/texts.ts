// Which of a tool's data its `text` and `empty` reveal.

import { covers, type Read, readsOf } from "../plan/template-reads.js";
import type { Reach } from "../plan/types.js";
import type { FieldPath } from "../runtime/descriptor.js";
import { apiPath, EACH_KEY, isAt, overlaps, shownPath } from "../runtime/paths.js";
import { bodyPath, dataAt, shownAt } from "./projection.js";
import { oneLineJson } from "./stable-json.js";
import type { ValueReader } from "./values.js";

/** The reads of data, by their paths in the whole body. */
function dataReads(source: string, reach: Reach, read: ValueReader) {
  const inApi = (path: string[]) => apiPath(path.slice(1), reach.outputRules);
  const reads = readsOf(source, {
    isList(path) {
      const schemas = path[0] === "data" ? shownAt(reach, read, path.slice(1)) : [];
      const types = read.alternatives(schemas).map(({ type }) => type);
      return types.length > 0 && types.every((type) => type === "array");
    },
    nameOf(path) {
      if (path[0] !== "data") return oneLineJson(path);
      // A label can make a false value true.
      const rule = reach.outputRules?.find((each) => isAt(inApi(path), each.path));
      return oneLineJson([bodyPath(reach, inApi(path)), rule?.convert]);
    },
  });
  const ofData = reads.filter(({ path }) => overlaps(path, ["data"]));
  return ofData.map((each) => ({ ...each, path: bodyPath(reach, inApi(each.path)) }));
}

/** All that these words can reveal. The default text reveals everything, and a hook whatever it likes. */
export function revealedBy(words: Reach["text"], reach: Reach, read: ValueReader): Read[] {
  if (typeof words !== "string") return [{ path: [], when: words ? [words.hook] : [] }];
  return dataReads(words, reach, read);
}

/** The parts of these fields that `now` can reveal where `old` would not. */
export const newlyRevealed = (old: Read[], now: Read[], fields: FieldPath[]): Read[] =>
  now.flatMap((read) =>
    fields
      .filter((field) => overlaps(read.path, field) && (!read.tested || read.path.length >= field.length))
      .map((field) => field.map((key, at) => (key === EACH_KEY ? (read.path[at] ?? key) : key)))
      .map((field) => ({ ...read, path: [...field, ...read.path.slice(field.length)] }))
      .filter((part) => !covers(old, part)),
  );

/** The outermost shown fields that a `text` template never reads, in the API's names. */
export function unreadFields(reach: Reach, read: ValueReader): FieldPath[] {
  if (typeof reach.text !== "string") return [];
  // A field that is read only under some condition is read.
  const reads = dataReads(reach.text, reach, read).map((each) => ({ ...each, when: [] }));
  const unreadIn = (path: FieldPath): FieldPath[] => {
    const inBody = bodyPath(reach, path);
    if (covers(reads, { path: inBody, when: [] })) return [];
    const isEntered = reads.some((each) => each.path.length >= inBody.length && overlaps(each.path, inBody));
    if (!isEntered && path.length > 0) return [path];
    const keys = new Set(dataAt(reach, read, path).flatMap(read.keys));
    const inside = (key: string) => apiPath([...shownPath(path, reach.outputRules), key], reach.outputRules);
    return [...keys].flatMap((key) => unreadIn(inside(key)));
  };
  return unreadIn([]);
}
