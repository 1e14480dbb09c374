// Decides, for each object in the body of a `merge`, which of the fields that were read go back.

import { didYouMean } from "../diagnostics/suggest.js";
import type { MergeShape } from "../runtime/descriptor.js";
import { getOrInsert } from "../runtime/maps.js";
import { formatPath } from "../runtime/paths.js";
import { tryRead } from "../spec/node.js";
import { isListOnly, throughLists } from "../spec/schema.js";
import type { Schema, Variant } from "../spec/types.js";
import type { ToolEntry } from "../whitelist/schema.js";
import { defined, nonEmpty } from "./compact.js";
import { choiceOf, hidesFields, type InputChoice, omitCovers } from "./inputs/hidden.js";
import { joinTokens, tokenize } from "./paths.js";
import { listNames, type Reporter } from "./reporter.js";
import { fieldSchemas } from "./spec-tree.js";

/** The paths to a field multiply in a spec whose schemas all refer to each other. */
const MAX_ERASED_LISTED = 50;
/** In a path, the keys of a map. */
const OTHERS = "*";
const HIDDEN = choiceOf(undefined, false);

/** A value in the body. */
interface Place {
  /** Its schemas in the PUT, and in the read's answer. */
  sent: Schema[];
  read: Schema[];
  choice: InputChoice;
  path: string[];
  /** It is in a list that an argument replaces whole. `checkOmit` judges what is hidden there. */
  isReplaced?: boolean;
  /** It is inside a schema that is inside itself. What `omit` says of the outer one holds here too. */
  isRepeat?: boolean;
}

/** A `MergeShape` that holds the others, and not their numbers. */
interface Draft extends Omit<MergeShape, "fields" | "others"> {
  fields: Map<string, Draft | boolean>;
  others: Draft | boolean;
}

const objectsOf = (schemas: Schema[]) =>
  (tryRead(() => throughLists(schemas)) ?? []).filter(({ type }) => type === "object");
const keysOf = (objects: Variant[]) => objects.flatMap(({ properties }) => [...properties.keys()]);
const othersOf = (objects: Variant[]) => objects.flatMap(({ additional }) => additional ?? []);
const nameOf = (path: string[]) => path.map((key) => (key === OTHERS ? key : formatPath([key]))).join(".");

export function planShapes(body: Place, omit: ToolEntry["omit"], route: string, report: Reporter) {
  const walk = new ShapeWalk(omit);
  const root = walk.visit(body, []);
  const { listed, omissible, erased } = walk;
  const isUsed = (path: string) =>
    omissible.some((name) => omitCovers(path, name)) ||
    listed.some((outer) => omitCovers(outer, path) && !omitCovers(path, outer));
  for (const [index, path] of listed.entries()) {
    if (!isUsed(path))
      report.error(["omit", index], `${path} is not a hidden field of the body.`, didYouMean(path, omissible));
  }
  if (erased.length > 0) {
    report.error(
      [omit ? "omit" : "merge"],
      `${route} does not give ${listNames(erased)}, so the PUT goes without, and may erase what is there.`,
      `Expose or bind them. If they may be left out, write omit: [${listNames([...listed.filter(isUsed), ...erased])}], or omit: all.`,
    );
  }
  return typeof root === "object" ? numbered(root, walk.drafts) : undefined;
}

class ShapeWalk {
  readonly listed: string[];
  readonly drafts: Draft[] = [];
  /** The fields that `omit` could name. */
  readonly omissible: string[] = [];
  /** Hidden fields that cannot be read, and that `omit` does not name. */
  readonly erased: string[] = [];
  readonly #omitsAll: boolean;
  readonly #ids = new Map<Variant, number>();
  readonly #known = new Map<string, Draft>();

  constructor(omit: ToolEntry["omit"]) {
    this.#omitsAll = omit === "all";
    this.listed = omit === "all" ? [] : (omit ?? []);
  }

  visit(place: Place, around: Variant[]): Draft | true {
    const { choice, path } = place;
    const [sent, read] = [objectsOf(place.sent), objectsOf(place.read)];
    if (sent.length === 0) return true;
    const isReplaced = place.isReplaced || (choice.state !== "hidden" && !!tryRead(() => isListOnly(place.sent)));
    const isRepeat = place.isRepeat || (!choice.rule && sent.every((object) => around.includes(object)));

    // Where the whitelist names nothing inside, the same schemas have the same shape.
    const isNamed = choice.rule || this.#listedIn(path).length > 0;
    const ids = [sent, read].map((objects) => objects.map((one) => getOrInsert(this.#ids, one, () => this.#ids.size)));
    const key = JSON.stringify([ids, choice.state, choice.isAll, isReplaced, isRepeat, this.#isListed(nameOf(path))]);
    const known = isNamed ? undefined : this.#known.get(key);
    if (known) return known;
    const draft: Draft = { fields: new Map(), others: true };
    this.drafts.push(draft);
    if (!isNamed) this.#known.set(key, draft);

    const erasedBefore = this.erased.length;
    this.#fill(draft, { ...place, isReplaced, isRepeat }, sent, read, [...around, ...sent]);
    // Each path to such a field is named.
    if (this.erased.length > erasedBefore && this.erased.length < MAX_ERASED_LISTED) this.#known.delete(key);
    return draft;
  }

  #isListed(name: string): boolean {
    return this.listed.some((listed) => omitCovers(listed, name));
  }

  /** The keys inside this place that `omit` leads to. */
  #listedIn(path: string[]): string[] {
    const start = [...path, ""].join(".");
    const texts = this.listed.map((listed) => joinTokens(tokenize(listed)));
    return [...texts, ...texts.map((text) => text.replace(/^body\./, ""))]
      .filter((text) => text.startsWith(start))
      .flatMap((text) => text.slice(start.length).split(".", 1));
  }

  #fill(draft: Draft, place: Place, sent: Variant[], read: Variant[], around: Variant[]): void {
    const { choice: parent, isReplaced, isRepeat } = place;
    const [sentKeys, readKeys] = [keysOf(sent), keysOf(read)];
    if (!isReplaced && parent.state === "exposed" && hidesFields(place.sent, parent)) draft.partial = true;

    const keep = (key: string, schemas: Schema[], readSchemas: Schema[], isUnread: boolean) => {
      const isRequired = sent.some(({ required }) => required.includes(key));
      const choice = schemas.length > 0 ? choiceOf(parent.rule?.children.get(key), isRequired, parent) : HIDDEN;
      const path = [...place.path, key];
      const name = nameOf(path);
      const [isHidden, isListed] = [choice.state === "hidden", this.#isListed(name)];
      const isAtRisk = (isHidden && isReplaced) || (isUnread && choice.state !== "bound");
      if (isHidden || isAtRisk) this.omissible.push(name);
      if (isHidden && isListed && !isReplaced) return false;
      if (isAtRisk) {
        if (isListed || this.#omitsAll || (isHidden && isRepeat))
          draft.unlessMasked = [...(draft.unlessMasked ?? []), key];
        else if (!isHidden) draft.needs = [...(draft.needs ?? []), key];
        else if (!isReplaced) this.erased.push(name);
      }
      return this.visit({ sent: schemas, read: readSchemas, choice, path, isReplaced, isRepeat }, around);
    };

    const isClosed = sent.every(({ closed }) => closed);
    const others = othersOf(sent);
    const listed = others.length > 0 ? this.#listedIn(place.path).filter((key) => key !== OTHERS) : [];
    const named = [...(parent.rule?.children.keys() ?? []), ...listed];
    for (const key of [...new Set([...sentKeys, ...readKeys, ...named])].sort()) {
      const [schemas = [], readSchemas = []] = [fieldSchemas(sent, key), fieldSchemas(read, key)];
      const isWritable = sentKeys.includes(key) && !schemas.every(({ readOnly }) => readOnly);
      const isUnread =
        schemas.some(({ writeOnly }) => writeOnly) ||
        (readKeys.length > 0 && !readKeys.includes(key)) ||
        readSchemas.some(({ writeOnly }) => writeOnly);
      const kept = keep(key, schemas, readSchemas, isWritable && isUnread);
      draft.fields.set(key, isClosed && !isWritable ? false : kept);
    }
    draft.others = others.length > 0 ? keep(OTHERS, others, othersOf(read), false) : !isClosed;
  }
}

/** The shapes that say anything, from the body's on. */
function numbered(root: Draft, drafts: Draft[]): MergeShape[] | undefined {
  const telling = new Set<Draft | boolean>([false]);
  for (let count = 0; count < telling.size; ) {
    count = telling.size;
    for (const draft of drafts.toReversed()) {
      const { partial, needs, unlessMasked, fields, others } = draft;
      if (partial || needs || unlessMasked || [...fields.values(), others].some((inner) => telling.has(inner)))
        telling.add(draft);
    }
  }
  if (!telling.has(root)) return undefined;

  const numbers = new Map([[root, 0]]);
  const refer = (inner: Draft | boolean) =>
    inner !== false && (inner === true || !telling.has(inner) || getOrInsert(numbers, inner, () => numbers.size));
  const shapes: MergeShape[] = [];
  for (const { fields, others, ...own } of numbers.keys()) {
    const rest = refer(others);
    const unlike = [...fields].map(([key, inner]) => [key, refer(inner)] as const).filter(([, kept]) => kept !== rest);
    shapes.push(
      defined({
        ...own,
        fields: nonEmpty(unlike) && Object.fromEntries(unlike),
        others: rest === true ? undefined : rest,
      }),
    );
  }
  return shapes;
}
