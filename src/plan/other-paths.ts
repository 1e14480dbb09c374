// The operations that a path value could turn a request into.

import { readPathTemplate } from "../spec/path-template.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";

/** What one of the tool's path variables can be. */
export interface VariableReach {
  /** It is sent with real slashes. */
  spans: boolean;
  /** It can hold an encoded slash, which some servers decode before they route. */
  holdsSlash: boolean;
  admits(text: string): boolean;
}

interface Route {
  key: string;
  /** With `{name}` variables. */
  segments: string[];
  /** The variables that span segments. */
  names: string[];
}

interface Branch {
  literalLength: number;
  children: Map<string, Branch>;
  routes: Route[];
  /** The last segments of the routes here and below. */
  endings: Set<string>;
}

const VARIABLE = /\{[^{}]*\}/g;
const pathOf = (template: string) => template.replace(/\?.*/s, "");
/** Most routers take `/bins/` for `/bins`, or redirect one to the other. */
const segmentsOf = (template: string) => pathOf(template).replace(/\/$/, "").split("/").slice(1);
const literalLength = (key: string) => (key.includes("{") ? key.replaceAll("{}", "") : key).length;
const treeKey = (segment: string) => (segment.includes("{") ? segment.replace(VARIABLE, "{}") : segment).toLowerCase();
const newBranch = (key = ""): Branch => ({
  literalLength: literalLength(key),
  children: new Map(),
  routes: [],
  endings: new Set(),
});

/** Many whitelists may share one spec. */
const trees = new WeakMap<Spec, Branch>();

export class RouteIndex {
  readonly #spec: Spec;

  constructor(spec: Spec) {
    this.#spec = spec;
  }

  otherPaths(operation: Operation, reachOf: (variable: string) => VariableReach): string[] {
    if (!operation.template.includes("{")) return [];
    const root = trees.get(this.#spec) ?? this.#build();
    trees.set(this.#spec, root);
    const own = segmentsOf(operation.template);
    const reaches = own.map((segment) => segment.match(VARIABLE)?.map((variable) => reachOf(variable.slice(1, -1))));
    const spanning = operation.parameters
      .filter((parameter) => parameter.in === "path" && reachOf(parameter.name).spans)
      .map(({ name }) => name);
    const ownKeys = own.map(treeKey);
    const ownEnding = reaches.at(-1) ? undefined : ownKeys.at(-1);
    const found = new Set<Route>();

    // `isStricter`: somewhere the other route is more specific. `isLonger`: a value has taken several segments.
    const walk = (branch: Branch, index: number, isStricter: boolean, isLonger: boolean, isWithin = false): void => {
      if (isLonger && ownEnding !== undefined && !branch.endings.has(ownEnding)) return;
      const segment = ownKeys[index];
      if (segment === undefined) {
        if (isStricter || isLonger) for (const route of branch.routes) found.add(route);
        return;
      }
      const reach = reaches[index];
      if (!reach) {
        for (const key of isLonger ? [segment] : [segment, "{}"]) {
          const child = branch.children.get(key);
          if (child) walk(child, index + 1, isStricter, isLonger);
        }
        return;
      }
      const takesMore = reach.some(({ spans, holdsSlash }) => spans || holdsSlash);
      const ownLength = literalLength(segment);
      for (const [key, child] of branch.children) {
        if (key === "") continue;
        const fits =
          isWithin || (segment === "{}" ? key.includes("{") || reach[0]?.admits(key) : overlaps(segment, key));
        if (fits) walk(child, index + 1, isStricter || child.literalLength > ownLength, isLonger || isWithin);
        if (takesMore) walk(child, index, isStricter, true, true);
      }
    };
    walk(root, 0, false, false);

    const hasMethod = ({ key }: Route) =>
      this.#spec.tryOperationsAt(key)?.some(({ method }) => method === operation.method) ?? true;
    const isOwnShape = ({ segments }: Route) =>
      segments.length === own.length && segments.every((segment, index) => treeKey(segment) === ownKeys[index]);
    const patterns = [...found]
      .filter((route) => !isOwnShape(route) && hasMethod(route))
      .map((route) => patternOf(route, own.length, spanning))
      .map((pattern) =>
        pathOf(operation.template).endsWith("/") && !pattern.endsWith("/**") ? `${pattern}/` : pattern,
      );
    return [...new Set(patterns)].sort();
  }

  #build(): Branch {
    const root = newBranch();
    for (const key of this.#spec.paths) {
      const { template, variables } = readPathTemplate(key);
      const segments = segmentsOf(template);
      let branch = root;
      const keys = segments.map(treeKey);
      for (const step of keys) {
        const child = branch.children.get(step) ?? newBranch(step);
        branch.children.set(step, child);
        branch = child;
        branch.endings.add(keys.at(-1) as string);
      }
      branch.routes.push({ key, segments, names: variables.filter(({ slashes }) => slashes).map(({ name }) => name) });
    }
    return root;
  }
}

/** Whether some text could match both segments, judged by how they start and end. */
function overlaps(a: string, b: string): boolean {
  const [[aStart = "", aEnd = ""], [bStart = "", bEnd = ""]] = [a, b].map((segment) => [
    segment.split("{}")[0],
    segment.split("{}").at(-1),
  ]) as [string[], string[]];
  return (aStart.startsWith(bStart) || bStart.startsWith(aStart)) && (aEnd.endsWith(bEnd) || bEnd.endsWith(aEnd));
}

function patternOf({ segments, names }: Route, ownLength: number, spanning: string[]): string {
  const spanned = new Set([...names, ...spanning].map((name) => `{${name}}`));
  const plain = `/${segments.join("/")}`.replace(VARIABLE, (variable) => (spanned.has(variable) ? "{*}" : "{}"));
  // Only an encoded slash leads below the tool's own depth, so one pattern can stand for a whole family there.
  const family = plain.split("/", ownLength + 2).join("/");
  const isFamily = spanning.length === 0 && segments[ownLength]?.includes("{") === false && !family.includes("{*}");
  return isFamily ? `${family}/**` : plain;
}
