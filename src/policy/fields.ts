// The fields that a model sees and sets through a tool, in the API's own names, and the globs that find them.

import { joinTokens, tokenize } from "../plan/paths.js";
import type { Reach, SharedSchemas, ToolPlan, ValueSchema } from "../plan/types.js";
import { ANY_VALUE, isAnyValue } from "../plan/values/alternatives.js";
import { argumentsFilling, modelSchemasAt, placementsOf, withoutLists } from "../review/arguments.js";
import { dataAt, keptOutputs, namedInMap, unwrappedPath } from "../review/projection.js";
import { type UnnamedOutput, unnamedOutputs, type Way } from "../review/unnamed-outputs.js";
import { type ValueReader, valueReader } from "../review/values.js";
import type { Placement } from "../runtime/descriptor.js";
import { getOrInsert } from "../runtime/maps.js";
import { essenceOf, mediaKindOf } from "../runtime/media-types.js";
import { EACH_KEY, formatPath } from "../runtime/paths.js";
import { isLiteral, PathGlob } from "./globs.js";

export interface FieldMatch {
  field: string;
  /** The spec leaves the keys there open, so the field may be among them. */
  open?: true;
  /** How it is shown, where `output` does not name it. */
  way?: Way;
}

/** A field that is reached, with all that these schemas hold inside it. */
interface Reached {
  /** Where the field is, which a glob may say as its first step. */
  location?: string;
  /** What stands around `keys` in the body, of which a glob may leave out any start. */
  envelope?: string[] | undefined;
  keys: string[];
  /** The names that are no keys of the map after this many of `keys`. */
  takenAt?(depth: number): string[];
  inside?: ValueSchema[];
  way?: Way;
}

const NO_HIDDEN_FIELDS = /json|^text\/plain|^\*\/\*/i;

/** The schemas of a part that is shown whole. */
function schemasShownAt(reach: Reach, read: ValueReader, keys: string[]): ValueSchema[] {
  const schemas = dataAt(reach, read, keys);
  // XML and CSV reach the model as text, with their fields inside.
  const isDocument =
    keys.length === 0 &&
    reach.request.accept?.split(", ").some((type) => !NO_HIDDEN_FIELDS.test(type)) &&
    read.leaves(schemas).some(({ type, format }) => type === "string" && format !== "binary");
  return schemas.length === 0 || isDocument ? [...schemas, ANY_VALUE] : schemas;
}

function unnamedReached(reach: Reach, { way, path, isHeader }: UnnamedOutput): Reached {
  const keys = isHeader ? undefined : unwrappedPath(reach, path);
  return keys ? { envelope: reach.unwrap, keys, way } : { ...(isHeader && { location: "header" }), keys: path, way };
}

function outputsOf({ reach, removedFields }: ToolPlan, read: ValueReader): Reached[] {
  const { output, unwrap: envelope, outputRules = [], where = [], outputHeaders = [] } = reach;
  const kept = keptOutputs(output);
  // A filter tells the model what a field holds.
  const filtered = where.filter((filter) => "arg" in filter);
  const at = (keys: string[]) => ({
    envelope,
    keys,
    takenAt: (depth: number) => namedInMap(output, keys.slice(0, depth)),
  });
  return [
    ...kept.map(({ path: keys, whole }) => ({
      ...at(keys),
      inside: whole ? schemasShownAt(reach, read, keys) : [],
    })),
    ...[...outputRules, ...filtered].map(({ path }) => at(path)),
    ...outputHeaders.map((name) => ({ location: "header", keys: [name] })),
    ...unnamedOutputs({ ...reach, removedByOverlay: removedFields() }).map((each) => unnamedReached(reach, each)),
  ];
}

/** An exploded object parameter sends its own keys as parameters, but for those that the spec declares. */
function spreadParameters({ request }: Reach, read: ValueReader, { to }: Placement, inside: ValueSchema[]): Reached[] {
  const [location, name, ...keys] = withoutLists(to);
  if (location !== "query" && location !== "cookie" && location !== "querystring") return [];
  const encoding = request.parameters?.find((parameter) => parameter.in === location && parameter.name === name);
  const isSpread = !encoding?.contentType && encoding?.explode !== false && encoding?.style !== "deepObject";
  if (location !== "querystring" && !isSpread) return [];
  const where = location === "cookie" ? location : "query";
  if (keys.length > 0) return [{ location: where, keys, inside }];
  const reserved = request.reserved?.[where] ?? [];
  const objects = read.leaves(inside).map((leaf) => ({ ...leaf, without: [...(leaf.without ?? []), ...reserved] }));
  return [{ location: where, keys, inside: objects }];
}

/** The model writes a body such as XML or CSV whole, with whatever fields it likes. */
function sendsDocument({ request: { body } }: Reach): boolean {
  if (body?.kind !== "text" && body?.kind !== "binary") return false;
  return essenceOf(body.mediaType) !== "text/plain" && !["binary", "unknown"].includes(mediaKindOf(body.mediaType));
}

function inputsOf({ reach }: ToolPlan, read: ValueReader): Reached[] {
  const filled = placementsOf(reach).filter((placement) => argumentsFilling(reach, placement).length > 0);
  return filled.flatMap((placement) => {
    const [location, ...keys] = withoutLists(placement.to);
    const source = "sameAs" in placement ? placement.sameAs : placement.to;
    const inside = location === "body" && sendsDocument(reach) ? [ANY_VALUE] : modelSchemasAt(reach, read, source);
    return [{ location, keys, inside }, ...spreadParameters(reach, read, placement, inside)];
  });
}

function matchIn(search: FieldSearch, reached: Reached): FieldMatch | undefined {
  const { location, envelope = [], keys, takenAt, inside = [], way } = reached;
  const { start, steps } = search.glob;
  const namesLocation = location !== undefined && steps.length > 1 && steps[0]?.toLowerCase() === location;
  const prefixes = namesLocation ? [[location]] : envelope.map((_, at) => envelope.slice(at));
  const starts = new Set(start);
  for (const prefix of prefixes) for (const position of search.after(start, prefix)) starts.add(position);
  const trail = search.below(inside, search.after([...starts], keys, takenAt));
  if (!trail) return undefined;
  const field = formatPath([...(location ? [location] : envelope), ...keys, ...trail]) || "*";
  return { field, ...(way && { way }), ...(search.assumesWorst && { open: true }) };
}

/** Why this glob could match nothing at all. */
export const fieldGlobFault = (glob: string) =>
  fieldSteps(glob).length === 0 || /^\s*(!|\$\.|\/|\*\*\/)/.test(glob)
    ? "must be names joined by dots, as in **.ssn"
    : undefined;

export type FieldSide = "outputs" | "inputs";

/** Gives each named field that matches, and one match for each part that is reached whole. */
type FieldGlob = (tool: ToolPlan) => FieldMatch[];

/** Returns the maker of globs for one plan. What a tool reaches is listed once, however many globs ask. */
export function fieldGlobs(schemas: SharedSchemas): (side: FieldSide, glob: string) => FieldGlob {
  const read = valueReader(schemas);
  const listed = { outputs: new Map<ToolPlan, Reached[]>(), inputs: new Map<ToolPlan, Reached[]>() };
  return (side, glob) => {
    const steps = fieldSteps(glob);
    // A bare name is found at any depth. Further down it must be declared, or every free-form map would match.
    const declared = new FieldSearch(steps.length === 1 ? ["**", ...steps] : steps, read, false);
    const possible = new FieldSearch(steps, read, true);
    // A field that an overlay removes is known by one of its paths, and may have others.
    const anywhere = new FieldSearch(["**", ...steps.filter((step) => !/^\*+$/.test(step)).slice(-1)], read, false);
    return (tool) => {
      const matches = new Map<string, FieldMatch>();
      const list = side === "outputs" ? outputsOf : inputsOf;
      for (const reached of getOrInsert(listed[side], tool, () => list(tool, read))) {
        const match =
          matchIn(declared, reached) ??
          matchIn(possible, reached) ??
          (reached.way === "overlay" && matchIn(anywhere, reached));
        if (match && !matches.has(match.field)) matches.set(match.field, match);
      }
      return [...matches.values()];
    };
  };
}

/** The keys from a schema down to a match, or null if there is none. */
type Trail = string[] | null;

interface SearchState {
  schema: ValueSchema;
  position: number;
  key?: string;
  parent?: SearchState;
}

const LONGEST_TRAIL = 12;

/** A wire name such as `filter[ssn]` or `user.ssn` is a path too. */
const partsOf = (key: string) => key.split(/[.[\]]+/).filter(Boolean);

const fieldSteps = (glob: string) => partsOf(joinTokens(tokenize(glob.trim())));

const prefixed = (key: string, trail: string[]) =>
  trail.length < LONGEST_TRAIL ? [key, ...trail] : [key, ...trail.slice(0, 6), "…", ...trail.slice(-4)];

/** Looks for a glob's fields in planned schemas. What is learnt of a schema serves every tool that shares it. */
class FieldSearch {
  readonly glob: PathGlob;
  /** Whether a key that the spec leaves open counts as any name. */
  readonly assumesWorst: boolean;
  readonly #read: ValueReader;
  readonly #trails: Map<ValueSchema, Trail>[];

  constructor(steps: string[], read: ValueReader, assumesWorst: boolean) {
    this.glob = new PathGlob(steps);
    this.assumesWorst = assumesWorst;
    this.#read = read;
    this.#trails = steps.map(() => new Map());
  }

  /** A match covers all that is inside it, so the end is never left. */
  after(positions: number[], keys: readonly string[], takenAt?: Reached["takenAt"]): number[] {
    let reached = positions;
    for (const [depth, key] of keys.entries()) {
      if (key === EACH_KEY && !reached.some(this.glob.isEnd)) {
        reached = [...new Set(reached.flatMap((position) => this.#afterAnyKey(position, takenAt?.(depth) ?? [])))];
        continue;
      }
      for (const part of partsOf(key)) if (!reached.some(this.glob.isEnd)) reached = this.glob.step(reached, part);
    }
    return reached;
  }

  /** The positions after a key that the spec leaves open, which is none of the names that are `taken`. */
  #afterAnyKey(position: number, taken: string[]): number[] {
    const step = this.glob.steps[position] as string;
    const isTaken = isLiteral(step) && taken.some((name) => name.toLowerCase() === step.toLowerCase());
    return this.glob.advance(position, /^\*+$/.test(step) || (this.assumesWorst && !isTaken));
  }

  /** The keys down to a match inside these schemas, one of the nearest. */
  below(schemas: ValueSchema[], positions: number[]): string[] | undefined {
    if (positions.some(this.glob.isEnd)) return [];
    if (schemas.length === 0 || positions.length === 0) return undefined;
    const queue: SearchState[] = schemas.flatMap((schema) => positions.map((position) => ({ schema, position })));
    const seen = this.glob.steps.map(() => new Set<ValueSchema>());
    for (const visit of queue) {
      const { schema, position } = visit;
      const trail = this.glob.isEnd(position) ? [] : this.#trails[position]?.get(schema);
      if (trail) return this.#remember(visit, trail);
      if (trail === null || seen[position]?.has(schema)) continue;
      seen[position]?.add(schema);
      for (const next of this.#visitsInside(visit)) queue.push(next);
    }
    for (const { schema, position } of queue) this.#trails[position]?.set(schema, null);
    return undefined;
  }

  *#visitsInside(parent: SearchState): Iterable<SearchState> {
    for (const leaf of this.#read.leaves([parent.schema])) {
      if (leaf.file) continue;
      for (const [key, schema] of Object.entries(leaf.properties ?? {})) {
        for (const position of this.after([parent.position], [key])) yield { schema, position, key, parent };
      }
      if (isAnyValue(leaf)) {
        if (this.assumesWorst) yield { schema: leaf, position: this.glob.steps.length, key: EACH_KEY, parent };
      } else if (leaf.additional) {
        const taken = [...(leaf.without ?? []), ...Object.keys(leaf.properties ?? {})];
        for (const position of this.#afterAnyKey(parent.position, taken))
          yield { schema: leaf.additional, position, key: EACH_KEY, parent };
      }
    }
  }

  #remember(found: SearchState, trailBelow: string[]): string[] {
    let trail = trailBelow;
    for (let visit = found; visit.parent; visit = visit.parent) {
      trail = prefixed(visit.key as string, trail);
      this.#trails[visit.parent.position]?.set(visit.parent.schema, trail);
    }
    return trail;
  }
}
