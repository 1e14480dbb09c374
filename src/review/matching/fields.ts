// The globs that find fields. Policies, `who` and the page's script share them, so this needs nothing of Node.

import { memoised } from "../../plan/memoised.js";
import { joinTokens, tokenize } from "../../plan/path-tokens.js";
import type { ValueSchema } from "../../plan/types.js";
import { isAnyValue } from "../../plan/values/alternatives.js";
import { EACH_KEY, formatPath } from "../../runtime/paths.js";
import type { Way } from "../unnamed-outputs.js";
import type { ValueReader } from "../values.js";
import { isLiteral, PathGlob, stepsInclude, typingFault } from "./globs.js";

export type FieldSide = "outputs" | "inputs";

export interface FieldMatch {
  field: string;
  /** The spec leaves the keys there open, so the field may be among them. */
  open?: true;
  /** How it is shown, where `output` does not name it. */
  way?: Way;
}

/** A field that is reached, with all that these schemas hold inside it. */
export interface Reached {
  /** Where the field is, which a glob may say as its first step. */
  location?: string;
  /** What stands around `keys` in the body, of which a glob may leave out any start. */
  envelope?: string[] | undefined;
  keys: string[];
  /** For each of `keys` that stands for a map's keys, the names that are none of them. */
  taken?: string[][];
  inside?: ValueSchema[];
  way?: Way;
}

export const LOCATIONS = ["path", "query", "header", "cookie", "body"];

function matchIn(search: FieldSearch, reached: Reached): FieldMatch | undefined {
  const { location, envelope = [], keys, taken, inside = [], way } = reached;
  const { start, steps } = search.glob;
  const namesLocation = location !== undefined && steps.length > 1 && steps[0]?.toLowerCase() === location;
  const prefixes = namesLocation ? [[location]] : envelope.map((_, at) => envelope.slice(at));
  const starts = new Set(start);
  for (const prefix of prefixes) for (const position of search.after(start, prefix)) starts.add(position);
  const trail = search.below(inside, search.after([...starts], keys, taken));
  if (!trail) return undefined;
  const field = formatPath([...(location ? [location] : envelope), ...keys, ...trail]) || "*";
  return { field, ...(way && { way }), ...(search.assumesWorst && { open: true }) };
}

/** Why this glob could match nothing at all. A name between double quotes may hold anything. */
export function fieldGlobFault(glob: string): string | undefined {
  if (fieldSteps(glob).length === 0 || /^\s*(!|\$\.|\/|\*\*\/)/.test(glob))
    return "must be names joined by dots, as in **.ssn";
  const unquoted = tokenize(glob).filter(({ quoted }) => !quoted);
  return unquoted.map(({ text }) => typingFault(text)).find(Boolean);
}

/** A bare name is found at any depth. */
const declaredSteps = (steps: string[]) => (steps.length === 1 ? ["**", ...steps] : steps);

/** Gives each named field that matches, and one match for each part that is reached whole. */
export type FieldGlob = (fields: Reached[]) => FieldMatch[];

export function fieldGlob(glob: string, read: ValueReader): FieldGlob {
  const steps = fieldSteps(glob);
  // Below the top, a bare name must be declared, or every free-form map would match.
  const declared = new FieldSearch(declaredSteps(steps), read, false);
  const possible = new FieldSearch(steps, read, true);
  // A field that an overlay removes is known by one of its paths, and may have others.
  const anywhere = new FieldSearch(["**", ...steps.filter((step) => !/^\*+$/.test(step)).slice(-1)], read, false);
  return (fields) => {
    const matches = new Map<string, FieldMatch>();
    for (const reached of fields) {
      const match =
        matchIn(declared, reached) ??
        matchIn(possible, reached) ??
        (reached.way === "overlay" && matchIn(anywhere, reached));
      if (match && !matches.has(match.field)) matches.set(match.field, match);
    }
    return [...matches.values()];
  };
}

/** Whether one glob matches every field that another does, in any spec. False where that cannot be told. */
export function fieldGlobIncludes(wideGlob: string, narrowGlob: string): boolean {
  const [wide, narrow] = [fieldSteps(wideGlob.toLowerCase()), fieldSteps(narrowGlob.toLowerCase())];
  if (wide.length === 1 && narrow.length === 1) return stepsInclude(wide, narrow);
  // A field covers all that is inside it.
  const includes = (steps: string[]) => stepsInclude([...wide, "**"], steps);
  const [first = "", ...rest] = narrow;
  // Only a glob that spells out a location can take it for a step.
  const dropsLocation = rest.length > 0 && LOCATIONS.includes(first) && (wide.length === 1 || wide[0] !== first);
  return includes(declaredSteps(narrow)) && (!dropsLocation || includes(rest));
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
const stepsOfKey = memoised((key) => key.split(/[.[\]]+/).filter(Boolean));

export const fieldSteps = (glob: string) => stepsOfKey(joinTokens(tokenize(glob.trim())));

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
  after(positions: number[], keys: readonly string[], taken: string[][] = []): number[] {
    let reached = positions;
    for (const [depth, key] of keys.entries()) {
      if (key === EACH_KEY && !reached.some(this.glob.isEnd)) {
        reached = [...new Set(reached.flatMap((position) => this.#afterAnyKey(position, taken[depth] ?? [])))];
        continue;
      }
      for (const part of stepsOfKey(key)) if (!reached.some(this.glob.isEnd)) reached = this.glob.step(reached, part);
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
