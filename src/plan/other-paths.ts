// The operations that a path value could turn a request into.

import { getOrInsert } from "../runtime/maps.js";
import { readPathTemplate } from "../spec/path-template.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";
import { memoised, memoisedByObject } from "./memoised.js";

/** What one of the tool's path variables can be. */
export interface VariableReach {
  /** It is sent with real slashes. */
  spans: boolean;
  /** It can hold an encoded slash, which some servers decode before they route. */
  holdsSlash: boolean;
  /** Its values in lower case, where they are listed. */
  words: string[];
  /** What else it can be. */
  others: "text" | "numbers" | "nothing";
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
  parent: Branch | undefined;
}

interface RouteTree {
  root: Branch;
  /** The branches that have this segment somewhere below them. */
  above(key: string): Set<Branch>;
}

const VARIABLE = /\{[^{}]*\}/g;
const pathOf = (template: string) => template.replace(/\?.*/s, "");
/** Most routers take `/bins/` for `/bins`, or redirect one to the other. */
const segmentsOf = (template: string) => pathOf(template).replace(/\/$/, "").split("/").slice(1);
const literalLength = (key: string) => (key.includes("{") ? key.replaceAll("{}", "") : key).length;
const treeKey = (segment: string) => (segment.includes("{") ? segment.replace(VARIABLE, "{}") : segment).toLowerCase();
const newBranch = (key: string, parent?: Branch): Branch => ({
  literalLength: literalLength(key),
  children: new Map(),
  routes: [],
  parent,
});

const admits = ({ words, others }: VariableReach, text: string) =>
  others === "text" || words.includes(text) || (others === "numbers" && !Number.isNaN(Number(text)));

/** Many whitelists may share one spec, and allow the same operations of it. */
const treeOf = memoisedByObject(buildTree);
const answersFor = memoisedByObject((_: Operation) => new Map<string, string[]>());

export function otherPaths(spec: Spec, operation: Operation, reachOf: (variable: string) => VariableReach): string[] {
  const names = operation.parameters.filter((parameter) => parameter.in === "path").map(({ name }) => name);
  if (names.length === 0) return [];
  const variables = new Map(names.map((name) => [name, reachOf(name)]));
  const question = JSON.stringify([...variables.values()]);
  return getOrInsert(answersFor(operation), question, () => search(spec, operation, variables));
}

function search(spec: Spec, operation: Operation, variables: Map<string, VariableReach>): string[] {
  const tree = treeOf(spec);
  const own = segmentsOf(operation.template);
  const reaches = own.map((segment) =>
    segment.match(VARIABLE)?.map((variable) => variables.get(variable.slice(1, -1)) as VariableReach),
  );
  const takesMore = reaches.map((reach) => reach?.some(({ spans, holdsSlash }) => spans || holdsSlash));
  const spanning = [...variables].filter(([, { spans }]) => spans).map(([name]) => name);
  const ownKeys = own.map(treeKey);
  const ownLengths = ownKeys.map(literalLength);
  // A longer route must still have each fixed segment that is to come, which rules out most of the tree.
  const toCome = ownKeys.map((_, start) => ownKeys.filter((_, at) => at >= start && !reaches[at]).map(tree.above));
  const found = new Set<Route>();

  // `isStricter`: somewhere the other route is more specific. `isLonger`: a value has taken several segments.
  const walk = (branch: Branch, index: number, isStricter: boolean, isLonger: boolean, isWithin = false): void => {
    if (isLonger && toCome[index]?.some((above) => !above.has(branch))) return;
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

    const ownLength = ownLengths[index] ?? 0;
    for (const [key, child] of branch.children) {
      if (key === "") continue;
      const fits =
        isWithin ||
        (segment === "{}" ? key.includes("{") || reach.some((each) => admits(each, key)) : overlaps(segment, key));
      if (fits) walk(child, index + 1, isStricter || child.literalLength > ownLength, isLonger || isWithin);
      if (takesMore[index]) walk(child, index, isStricter, true, true);
    }
  };
  walk(tree.root, 0, false, false);

  const hasMethod = ({ key }: Route) =>
    spec.tryOperationsAt(key)?.some(({ method }) => method === operation.method) ?? true;
  const isOwnShape = ({ segments }: Route) =>
    segments.length === own.length && segments.every((segment, index) => treeKey(segment) === ownKeys[index]);
  const patterns = [...found]
    .filter((route) => !isOwnShape(route) && hasMethod(route))
    .map((route) => patternOf(route, own.length, spanning))
    .map((pattern) => (pathOf(operation.template).endsWith("/") && !pattern.endsWith("/**") ? `${pattern}/` : pattern));
  return [...new Set(patterns)].sort();
}

function buildTree(spec: Spec): RouteTree {
  const root = newBranch("");
  const parents = new Map<string, Branch[]>();
  function childOf(parent: Branch, key: string): Branch {
    return getOrInsert(parent.children, key, () => {
      getOrInsert(parents, key, () => []).push(parent);
      return newBranch(key, parent);
    });
  }
  for (const key of spec.paths) {
    const { template, variables } = readPathTemplate(key);
    const segments = segmentsOf(template);
    const names = variables.filter(({ slashes }) => slashes).map(({ name }) => name);
    segments.map(treeKey).reduce(childOf, root).routes.push({ key, segments, names });
  }
  const above = memoised((key) => {
    const branches = new Set(parents.get(key));
    for (const { parent } of branches) if (parent) branches.add(parent);
    return branches;
  });
  return { root, above };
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
  const spans = (name: string) => names.includes(name) || spanning.includes(name);
  const plain = `/${segments.join("/")}`.replace(VARIABLE, (variable) => (spans(variable.slice(1, -1)) ? "{*}" : "{}"));
  // Only an encoded slash leads below the tool's own depth, so one pattern can stand for a whole family there.
  const family = plain.split("/", ownLength + 2).join("/");
  const isFamily = spanning.length === 0 && segments[ownLength]?.includes("{") === false && !family.includes("{*}");
  return isFamily ? `${family}/**` : plain;
}
