// The globs that find operations. Policies, `who` and the page's script share them, so this needs nothing of Node.

import { choicesOf, isLiteral, nameMatcher, PathGlob, pastingFault, stepsInclude, typingFault } from "./globs.js";

export interface Called {
  id?: string | undefined;
  method: string;
  path: string;
  /** The base URL's path, as far as the whitelist spells it out. */
  basePath: string;
}

const METHOD = /^(get|put|post|patch|delete|head|options|trace|query)$/i;
const METHOD_AND_PATH = /^(?:(\S+)\s+)?(\/.*)$|^(\S+)\s+(\*.*)$/s;

/** A variable matches by its place and not by its name. Braces around a comma are a choice. */
export const segmentsOf = (route: string) =>
  route
    .replace(/\{[^{},]*\}/g, "<>")
    .split("/")
    .filter(Boolean);

/** `METHOD /path`, or `/path` for any method. Without a `route`, the glob is of operationIds. */
export function methodAndRoute(glob: string): { method: string; route?: string | undefined } {
  const [, ...parts] = METHOD_AND_PATH.exec(glob.trim()) ?? [];
  const [method = parts[2] ?? "*", route = parts[3]] = parts;
  return { method, route };
}

/** Why this glob could match nothing at all. */
export function operationGlobFault(glob: string): string | undefined {
  const [first = "", second] = glob.trim().split(/\s+/);
  if (first === "" || first.startsWith("!")) return "must be METHOD /path, or an operationId";
  // Paths hold commas and semicolons of their own, so only their braces are judged.
  const segments = glob.split("/").map((segment) => segment.replace(/[,;|]/g, ""));
  const slip = pastingFault(glob) ?? segments.map(typingFault).find(Boolean);
  if (slip) return slip;
  if (second === undefined) return METHOD.test(first) ? `needs a path, as in ${first} /**` : undefined;
  if (!METHOD_AND_PATH.test(glob.trim()))
    return METHOD.test(first) || first === "*" ? "needs a path that starts with /" : undefined;
  const unknown = choicesOf(first).find((each) => !each.startsWith("/") && isLiteral(each) && !METHOD.test(each));
  return unknown && `has the unknown method ${unknown}; * stands for any, and {PUT,DELETE} for a choice`;
}

export function operationGlob(glob: string): (operation: Called) => boolean {
  const { method, route } = methodAndRoute(glob);
  if (route === undefined) {
    const isId = nameMatcher(glob.trim());
    return (operation) => isId(operation.id ?? "");
  }
  const isMethod = nameMatcher(method);
  const paths = new PathGlob(segmentsOf(route));
  return (operation) => {
    if (!isMethod(operation.method)) return false;
    // One spec has /v1 in its paths and another in its server, and some tell operations apart by a query.
    const bare = operation.path.replace(/[?#].*/s, "");
    const spellings = new Set([operation.path, bare, operation.basePath + bare]);
    return [...spellings].some((path) => paths.matches(segmentsOf(path)));
  };
}

/** Whether one glob matches every operation that another does, in any spec. False where that cannot be told. */
export function operationGlobIncludes(wideGlob: string, narrowGlob: string): boolean {
  const [wide, narrow] = [methodAndRoute(wideGlob), methodAndRoute(narrowGlob)];
  if (wideGlob === "*" || (wide.method === "*" && wide.route === "/**")) return true;
  if (wide.route === undefined) return narrow.route === undefined && stepsInclude([wideGlob], [narrowGlob]);
  if (narrow.route === undefined) return false;
  return stepsInclude([wide.method], [narrow.method]) && stepsInclude(segmentsOf(wide.route), segmentsOf(narrow.route));
}
