// The operations that a path value could turn a request into.

import type { RequestDescriptor } from "../runtime/descriptor.js";
import { getOrInsert } from "../runtime/maps.js";
import { readPathTemplate } from "../spec/path-template.js";
import type { Spec } from "../spec/spec.js";
import type { Operation } from "../spec/types.js";
import { memoised, memoisedByObject } from "./memoised.js";
import type { SharedSchemas, ValueSchema } from "./types.js";
import { alternativesOf } from "./values/alternatives.js";

/** A request, and the arguments that fill it. */
interface PathFilling {
  request: Pick<RequestDescriptor, "path" | "inputs" | "parameters" | "otherPaths">;
  input: ValueSchema;
  shared: SharedSchemas;
}

/** What one of the tool's path variables can be. */
interface VariableReach {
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

function variableReach(name: string, { request, input, shared }: PathFilling): VariableReach {
  const placement = request.inputs?.find(({ to }) => to[0] === "path" && to[1] === name);
  const isLiteral = placement && "value" in placement && typeof placement.value !== "object";
  const fixed = isLiteral ? { enum: [`${placement.prefix ?? ""}${placement.value}`] } : undefined;
  const schema = placement && "arg" in placement ? input.properties?.[placement.arg] : undefined;
  const members = alternativesOf(schema ?? fixed ?? {}, shared);
  const isFree = ({ type = "string", enum: values, format }: ValueSchema) =>
    !/integer|number|boolean/.test(type) && !values && format !== "uuid";
  const isNumber = ({ type }: ValueSchema) => type === "integer" || type === "number";
  const unlisted = members.filter((member) => !member.enum);
  const isModels = !!placement && ("arg" in placement || "template" in placement || "sameAs" in placement);
  return {
    spans: request.parameters?.some((each) => each.in === "path" && each.name === name && each.slashes) ?? false,
    holdsSlash: isModels && members.some(isFree),
    words: members.flatMap((member) => member.enum ?? []).map((value) => String(value).toLowerCase()),
    others: unlisted.length === 0 ? "nothing" : unlisted.every(isNumber) ? "numbers" : "text",
  };
}

function variablesOf(filling: PathFilling): Map<string, VariableReach> {
  const names = filling.request.path.match(VARIABLE)?.map((variable) => variable.slice(1, -1)) ?? [];
  return new Map(names.map((name) => [name, variableReach(name, filling)]));
}

/** Many whitelists may share one spec, and allow the same operations of it. */
const treeOf = memoisedByObject((spec: Spec) => buildTree(spec.paths));
const answersFor = memoisedByObject((_: Operation) => new Map<string, string[]>());

export function otherPaths(spec: Spec, operation: Operation, filling: PathFilling): string[] {
  const variables = variablesOf(filling);
  if (variables.size === 0) return [];
  const hasMethod = ({ key }: Route) =>
    spec.tryOperationsAt(key)?.some(({ method }) => method === operation.method) ?? true;
  return getOrInsert(answersFor(operation), JSON.stringify([...variables.values()]), () =>
    reachablePatterns(treeOf(spec), operation.template, variables, hasMethod),
  );
}

/** Whether a request's values can make a path of this pattern from another's `otherPaths`, and it is not refused. */
export function canReach(filling: PathFilling, pattern: string): boolean {
  const { path, otherPaths: refused = [] } = filling.request;
  if (refused.includes(pattern)) return false;
  const start = pattern.replace(/\/\*\*$/, "").replace(VARIABLE, "{other}");
  // A family goes on in any way, and so also as the request's own path ends.
  const own = segmentsOf(path);
  const endings = pattern.endsWith("/**") ? own.map((_, at) => `/${own.slice(at).join("/")}`) : [];
  const tree = buildTree(["", ...endings].map((ending) => start + ending));
  return reachablePatterns(tree, path, variablesOf(filling), () => true).some((found) => !refused.includes(found));
}

function reachablePatterns(
  tree: RouteTree,
  template: string,
  variables: Map<string, VariableReach>,
  hasMethod: (route: Route) => boolean,
): string[] {
  const own = segmentsOf(template);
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
        (segment === "{}"
          ? key.includes("{") || reach.some((each) => admits(each, key))
          : couldBothMatch(segment, key));
      if (fits) walk(child, index + 1, isStricter || child.literalLength > ownLength, isLonger || isWithin);
      if (takesMore[index]) walk(child, index, isStricter, true, true);
    }
  };
  walk(tree.root, 0, false, false);

  const isOwnShape = ({ segments }: Route) =>
    segments.length === own.length && segments.every((segment, index) => treeKey(segment) === ownKeys[index]);
  const patterns = [...found]
    .filter((route) => !isOwnShape(route) && hasMethod(route))
    .map((route) => patternOf(route, own.length, spanning))
    .map((pattern) => (pathOf(template).endsWith("/") && !pattern.endsWith("/**") ? `${pattern}/` : pattern));
  return [...new Set(patterns)].sort();
}

function buildTree(paths: string[]): RouteTree {
  const root = newBranch("");
  const parents = new Map<string, Branch[]>();
  function childOf(parent: Branch, key: string): Branch {
    return getOrInsert(parent.children, key, () => {
      getOrInsert(parents, key, () => []).push(parent);
      return newBranch(key, parent);
    });
  }
  for (const key of paths) {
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
function couldBothMatch(a: string, b: string): boolean {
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
