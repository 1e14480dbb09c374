// Looks for a glob's fields in planned schemas. What is learnt of a schema serves every tool that shares it.
import { joinTokens, tokenize } from "../plan/paths.js";
import type { ValueSchema } from "../plan/types.js";
import { isAnyValue } from "../plan/values/alternatives.js";
import { ANY_KEY, type ValueReader } from "../review/values.js";
import { isLiteral, PathGlob } from "./globs.js";

/** The keys from a schema down to a match, or null if there is none. */
type Trail = string[] | null;

interface Visit {
  schema: ValueSchema;
  position: number;
  key?: string;
  parent?: Visit;
}

const LONGEST_TRAIL = 12;

/** A wire name such as `filter[ssn]` or `user.ssn` is a path too. */
const partsOf = (key: string) => key.split(/[.[\]]+/).filter(Boolean);

export const fieldSteps = (glob: string) => partsOf(joinTokens(tokenize(glob.trim())));

const prefixed = (key: string, trail: string[]) =>
  trail.length < LONGEST_TRAIL ? [key, ...trail] : [key, ...trail.slice(0, 6), "…", ...trail.slice(-4)];

export class FieldSearch {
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
  after(positions: number[], keys: readonly string[]): number[] {
    let reached = positions;
    for (const key of keys) {
      for (const part of partsOf(key)) if (!reached.some(this.glob.isEnd)) reached = this.glob.step(reached, part);
    }
    return reached;
  }

  /** The keys down to a match inside these schemas, one of the nearest. */
  below(schemas: ValueSchema[], positions: number[]): string[] | undefined {
    if (positions.some(this.glob.isEnd)) return [];
    if (schemas.length === 0 || positions.length === 0) return undefined;
    const queue: Visit[] = schemas.flatMap((schema) => positions.map((position) => ({ schema, position })));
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

  *#visitsInside(parent: Visit): Iterable<Visit> {
    const step = this.glob.steps[parent.position] as string;
    for (const leaf of this.#read.leaves([parent.schema])) {
      if (leaf.file) continue;
      for (const [key, schema] of Object.entries(leaf.properties ?? {})) {
        for (const position of this.after([parent.position], [key])) yield { schema, position, key, parent };
      }
      if (isAnyValue(leaf)) {
        if (this.assumesWorst) yield { schema: leaf, position: this.glob.steps.length, key: ANY_KEY, parent };
      } else if (leaf.additional) {
        const taken = [...(leaf.without ?? []), ...Object.keys(leaf.properties ?? {})];
        const isTaken = isLiteral(step) && taken.some((name) => name.toLowerCase() === step.toLowerCase());
        const fits = /^\*+$/.test(step) || (this.assumesWorst && !isTaken);
        for (const position of this.glob.advance(parent.position, fits))
          yield { schema: leaf.additional, position, key: ANY_KEY, parent };
      }
    }
  }

  #remember(found: Visit, trailBelow: string[]): string[] {
    let trail = trailBelow;
    for (let visit = found; visit.parent; visit = visit.parent) {
      trail = prefixed(visit.key as string, trail);
      this.#trails[visit.parent.position]?.set(visit.parent.schema, trail);
    }
    return trail;
  }
}
