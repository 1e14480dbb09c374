// What a field is likely to hold. The runtime's words also decide what it masks, so those of the review alone are here.

import type { ValueSchema } from "../../plan/types.js";
import { isWrapping } from "../../plan/vocabulary.js";
import { getOrInsert } from "../../runtime/maps.js";
import { EACH_KEY } from "../../runtime/paths.js";
import { type Sensitivity, sensitivityOf, wordsOf } from "../../runtime/sensitive.js";
import { type Field, isOpenText, type ValueReader } from "../values.js";
import type { ReviewPolicy } from "./catalogue.js";

const PERSONAL =
  /(^| )((first|last|middle|given|family|maiden|legal|birth|real|sur|fore) ?names?|latitude|longitude|lat|lng|lon|(geo|gps) ?(location|position|point)|coordinates)$/;
const PEOPLE = /(^| )(persons?|people|patients?|prisoners?|offenders?|employees?|students?|residents?|passengers?)$/;
/** A `full_name` is a person's, unless it is of one of these. */
const THINGS =
  /(^| )(repos?|repositor(y|ies)|forks?|parent|projects?|groups?|teams?|orgs?|organi[sz]ations?|packages?|tables?)$/;
/** Whoever has the `key` of one of these is let in. */
const PASSES = /(^| )((shared?|sharing|public|invite) ?links?|shares?|invit(e|ation)s?|api ?keys?)$/;
/** Keys and path segments that say nothing of what they hold. */
const isFiller = (name: string) => isWrapping(name) || /^(search|all|me|\{.*\})?$/i.test(name);

/** In words, what the field at this path is a field of: its parent, or else the operation's resource. */
function holderOf(operationPath: string, path: string[]): string {
  const names = [...operationPath.split("/"), ...path.slice(0, -1)];
  return wordsOf(names.findLast((name) => name !== EACH_KEY && !isFiller(name)) ?? "");
}

/** What a name says. A few say it only of some holders, which are worked out on demand. */
function meaningOf(name: string): (holder: () => string) => Sensitivity | undefined {
  const words = wordsOf(name);
  if (words === "key") return (holder) => (PASSES.test(holder()) ? "secret" : undefined);
  if (/^(display )?name$/.test(words)) return (holder) => (PEOPLE.test(holder()) ? "personal" : undefined);
  if (/^full ?name$/.test(words)) return (holder) => (THINGS.test(holder()) ? undefined : "personal");
  const kind = sensitivityOf(name) ?? (PERSONAL.test(words) ? "personal" : undefined);
  return () => kind;
}

export const folded = (name: string) => name.toLowerCase().replace(/[\s_-]/g, "");

export type Classifier = ReturnType<typeof classifier>;

export function classifier(read: ValueReader, policies: ReviewPolicy[] = []) {
  const listed = new Map(
    (["personal", "secret"] as const).flatMap((kind) =>
      policies.flatMap((policy) => policy[kind].map((name) => [folded(name), kind] as const)),
    ),
  );
  const byPolicy = (path: string[]) => (listed.size > 0 ? listed.get(folded(path.at(-1) ?? "")) : undefined);
  const meanings = new Map<string, ReturnType<typeof meaningOf>>();

  /** By the last key alone. `path` is in the API's names. */
  function named(operationPath: string, path: string[]) {
    const meaning = getOrInsert(meanings, path.at(-1) ?? "", meaningOf);
    const kind = meaning(() => holderOf(operationPath, path));
    return kind === "secret" ? kind : (byPolicy(path) ?? kind);
  }

  /**
   * By its name, its schemas, and the spec's `format`. A name is no evidence on a switch, a count, an enum or an
   * object, whose own fields are judged.
   */
  function of(operationPath: string, { path, schemas }: Field, format?: string) {
    const kind = named(operationPath, path);
    const isMarked = (schema: ValueSchema) => schema.sensitive || read.value(schema).sensitive;
    // Specs mark many switches `writeOnly`, only to say that responses lack them.
    const isSwitch = () => read.leaves(schemas).every(({ type }) => type === "boolean" || type === "null");
    if (schemas.some((schema) => isMarked(schema) || read.value(schema).alternatives.some(isMarked)))
      return isSwitch() ? undefined : (kind ?? "secret");
    if (!kind) return format?.endsWith("email") ? "personal" : undefined;
    if (byPolicy(path)) return kind;
    const holdsIt = (alternative: ValueSchema) =>
      isOpenText(alternative) ||
      (!alternative.enum &&
        ((alternative.type === "object" && !alternative.properties) ||
          (kind === "personal" && alternative.type !== "boolean")));
    const alternatives = read.leaves(schemas);
    // A string that can expand to an object is that object's id.
    if (kind === "secret" && alternatives.some((alternative) => alternative.properties)) return undefined;
    return schemas.length === 0 || alternatives.some(holdsIt) ? kind : undefined;
  }
  return { named, of };
}
