// Path keys, as routers and gateways leave them in specs.

import { escapeRegExp } from "../runtime/escape.js";

export interface PathVariable {
  name: string;
  slashes?: true;
  pattern?: string;
}

export interface PathTemplate {
  /** With plain `{name}` variables, and any fixed query. */
  template: string;
  variables: PathVariable[];
  /** Query parameters that the key mentions, as in `/bins?zone={zone}`. */
  queryNames: string[];
  /** Those to which it gives a value, as in `/bins?view=full`. */
  fixedNames: string[];
}

/** Braces, which may hold a router's regular expression with braces of its own. */
const VARIABLE = /\{((?:[^{}]|\{[^{}]*\})*)\}/g;

/** Express's and Rails's `:id`, and Flask's and Django's `<int:id>`, in braces. */
function withBraces(key: string): string {
  return key
    .replace(/\(\.:format\)$/, "")
    .replace(/(?<=\/):([A-Za-z_]\w*)(?=[/.]|$)/g, "{$1}")
    .replace(/(?<=\/)<(?:(\w+):)?(\w+)>/g, (_, type, name) => `{${type === "path" ? "*" : ""}${name}}`);
}

export function readPathTemplate(key: string): PathTemplate {
  const variables: PathVariable[] = [];
  const plain = withBraces(key).replace(VARIABLE, (_, braced: string) => {
    // `{?a,b}` only repeats the query parameters.
    if (/^[?&]/.test(braced)) return "";
    const variable = readVariable(braced);
    variables.push(variable);
    return `{${variable.name}}`;
  });
  // A fragment only keeps two keys apart.
  const [path = "", query = ""] = plain.replace(/#.*/s, "").split("?");
  const pairs = query.split("&").filter(Boolean);
  const fixed = pairs.filter((pair) => !pair.includes("{"));
  const nameOf = (pair: string) => pair.replace(/=.*|[{}]/g, "");
  return {
    template: `${path.startsWith("/") ? "" : "/"}${path}${fixed.length > 0 ? "?" : ""}${fixed.join("&")}`,
    variables: variables.filter(({ name }) => path.includes(`{${name}}`)),
    queryNames: pairs.filter((pair) => pair.includes("{")).map(nameOf),
    fixedNames: fixed.map(nameOf),
  };
}

const WILDCARDS = new Map(Object.entries({ "**": ".+", "*": "[^/]+" }));

function readVariable(text: string): PathVariable {
  const [, before = "", name = text, after = ""] = /^([*+]*)([^=:*+?]+)(.*)$/s.exec(text) ?? [];
  if (after.startsWith("=")) {
    // Google's resource names: `{name=sites/*/bins/*}`.
    const segments = after.slice(1).split("/");
    const parts = segments.map((segment) => WILDCARDS.get(segment) ?? escapeRegExp(segment));
    return { name, pattern: `^${parts.join("/")}$`, ...(after !== "=*" && { slashes: true }) };
  }
  return before !== "" || /^([*+]|:path)$/.test(after) ? { name, slashes: true } : { name };
}

/** A template without its variables' names, a last slash or a query, as in `/bins/{}/items`. */
export const routeOf = (template: string) => template.replace(/\{[^}]*\}/g, "{}").replace(/\/?(\?.*)?$/, "");

/** The route up to one of its variables, as in `/bins/{}`. Paths that share it mean the same thing there. */
export const routeTo = (template: string, name: string) =>
  routeOf(`${template.slice(0, template.indexOf(`{${name}}`))}{}`);
