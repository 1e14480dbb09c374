// Which operations a tool calls, and what they do.

import { unescape as decoded } from "node:querystring";
import { memoised } from "../plan/memoised.js";
import type { Plan, ToolPlan } from "../plan/types.js";
import { fixedUrl } from "../review/wording.js";
import type { Effect } from "../runtime/descriptor.js";
import { isLiteral, nameMatcher, PathGlob } from "./globs.js";

export interface Called {
  id?: string | undefined;
  method: string;
  path: string;
}

type OperationGlob = (operation: Called, tool: ToolPlan) => boolean;

const METHOD = /^(get|put|post|patch|delete|head|options|trace|query)$/i;
const METHOD_AND_PATH = /^(?:(\S+)\s+)?(\/.*)$|^(\S+)\s+(\*.*)$/s;

/** A variable matches by its place and not by its name. Braces around a comma are a choice. */
const segmentsOf = (route: string) =>
  route
    .replace(/\{[^{},]*\}/g, "<>")
    .split("/")
    .filter(Boolean);

/** Why this glob could match nothing at all. */
export function operationGlobFault(glob: string): string | undefined {
  const [first = "", second] = glob.trim().split(/\s+/);
  if (first === "" || first.startsWith("!")) return "must be METHOD /path, or an operationId";
  if (second === undefined) return METHOD.test(first) ? `needs a path, as in ${first} /**` : undefined;
  if (!METHOD_AND_PATH.test(glob.trim()))
    return METHOD.test(first) || first === "*" ? "needs a path that starts with /" : undefined;
  const isMethod = first.startsWith("/") || !isLiteral(first) || METHOD.test(first);
  return isMethod ? undefined : `has the unknown method ${first}; * stands for any`;
}

const serverPath = ({ reach }: ToolPlan) => decoded(fixedUrl(reach.baseUrl)?.pathname ?? "").replace(/\/$/, "");

/** `METHOD /path`, `/path` for any method, or an operationId. */
export function operationGlob(glob: string): OperationGlob {
  const [, ...parts] = METHOD_AND_PATH.exec(glob.trim()) ?? [];
  const [method = parts[2] ?? "*", route = parts[3]] = parts;
  if (route === undefined) {
    const isId = nameMatcher(glob.trim());
    return (operation) => isId(operation.id ?? "");
  }
  const isMethod = nameMatcher(method);
  const paths = new PathGlob(segmentsOf(route));
  return (operation, tool) => {
    if (!isMethod(operation.method)) return false;
    // One spec has /v1 in its paths and another in its server, and some tell operations apart by a query.
    const bare = operation.path.replace(/[?#].*/s, "");
    const spellings = new Set([operation.path, bare, serverPath(tool) + bare]);
    return [...spellings].some((path) => paths.matches(segmentsOf(path)));
  };
}

/** A tool's own operation, and the read that `merge` makes first. */
export function operationReader({ apis }: Plan): (tool: ToolPlan) => Called[] {
  const routeOf = ({ method, path }: Called) => `${method} ${segmentsOf(path).join("/")}`;
  const idsByRoute = memoised((api) => {
    const listed = apis.find(({ name }) => name === api)?.operations() ?? [];
    return new Map(listed.map((each) => [routeOf(each), each.id]));
  });
  return ({ operation, reach: { api, merge } }) => {
    if (!merge) return [operation];
    const { method, path } = merge.request;
    return [operation, { id: idsByRoute(api).get(routeOf(merge.request)), method, path }];
  };
}

/** The graver of what the method says and what the tool claims. Only an operation in `reads` is taken at its word. */
export function effectsOf({ operation: { method }, reach: { effect } }: ToolPlan, isListedRead: boolean): Effect[] {
  if (effect === "read" && (isListedRead || /^(GET|HEAD|QUERY)$/.test(method))) return ["read"];
  return effect === "destructive" || method === "DELETE" ? ["destructive", "write"] : ["write"];
}
