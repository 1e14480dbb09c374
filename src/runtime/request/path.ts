// Fills a path, which no value may take out of its operation.
import { encodeLiteral, foldCase, percentEncode } from "../escape.js";
import { getOwn } from "../json.js";
import { stoppable, testSafely } from "../patterns.js";
import { simpleText, Unsendable, verbatim } from "./styles.js";
import type { RequestWriter } from "./writer.js";

const MAX_VALUE_CHARS = 8192;
/** Also as a proxy that decodes twice, or a server that takes `\` for `/` or strips `;…`, would see it. */
const DOT_SEGMENT = /(^|[/\\]|%2f|%5c)(\.|%2e){1,2}($|[/\\;]|%2f|%5c)/i;
const DOTS_FAULT = 'cannot be, or hold, a "." or ".." path segment';

const keepSlashes = (text: string) => text.split("/").map(percentEncode).join("/");

/** Inside an OData literal, as in `/Shelves('{name}')`, an apostrophe is written twice. */
const doubleQuotes = (encoded: string) => encoded.replaceAll("%27", "%27%27");
const isInLiteral = (before: string) =>
  (before.slice(before.lastIndexOf("/") + 1).match(/'|%27/g)?.length ?? 0) % 2 === 1;

function pathValue(writer: RequestWriter, name: string, value: unknown): string {
  const encoding = writer.encodingOf("path", name);
  const plain = simpleText(name, value, encoding.contentType ? encoding : {}, verbatim) ?? "";
  if (/^[\s/\\]*$/.test(plain)) throw new Unsendable("cannot be empty");
  if (plain.length > MAX_VALUE_CHARS) throw new Unsendable(`cannot be longer than ${MAX_VALUE_CHARS} characters`);
  if (DOT_SEGMENT.test(plain)) throw new Unsendable(DOTS_FAULT);
  if (plain.includes("\0")) throw new Unsendable("cannot contain a NUL character");
  if (encoding.slashes && plain.split("/").includes("")) throw new Unsendable("cannot have an empty path segment");
  return simpleText(name, value, encoding, encoding.slashes ? keepSlashes : percentEncode) as string;
}

function decoded(text: string): string {
  if (!text.includes("%")) return text;
  return text.replace(/(%[\da-f]{2})+/gi, (bytes) => new URLSearchParams(`=${bytes}`).get("") ?? "");
}

/** Fills the variables of a path and of the fixed query after it. */
export function createPathFiller(writer: RequestWriter): (values: unknown) => { path: string; query: string } {
  const { path: template, otherPaths } = writer.request;
  const [path = "", query = ""] = (template.split("#")[0] as string).split(/\?(.*)/s, 2);
  const checkOthers = otherPaths?.length ? refuseOtherPaths(otherPaths) : undefined;
  // Literal text at even places, and the names of variables at odd ones.
  const [pathParts = [], queryParts = []] = [path, query].map((text) =>
    text.split(/\{([^{}]+)\}/).map((part, at) => (at % 2 ? part : encodeLiteral(part))),
  );

  function fill(parts: string[], values: unknown): string {
    let text = "";
    for (const [at, part] of parts.entries()) {
      const piece = at % 2 ? writer.writing(["path", part], () => pathValue(writer, part, getOwn(values, part))) : part;
      const isQuoted = at % 2 && piece.includes("%27") && isInLiteral(parts.slice(0, at).join(""));
      text += isQuoted ? doubleQuotes(piece) : piece;
    }
    return text;
  }

  return (values) => {
    const filled = fill(pathParts, values);
    // A harmless value and its neighbours can make `..`, or another operation.
    if (pathParts.length > 1) {
      writer.writing(["path"], () => {
        if (DOT_SEGMENT.test(decoded(filled))) throw new Unsendable(DOTS_FAULT);
        checkOthers?.(filled);
      });
    }
    return { path: filled, query: fill(queryParts, values) };
  };
}

const WILDCARDS: Record<string, string> = { "{}": "[^/]+", "{*}": ".+" };

function patternOf(otherPath: string): string {
  const literal = foldCase(decoded(otherPath)).replace(/\/(\*\*)?$/, "");
  const source = literal.replace(/\{\*?\}|[^\w/]/g, (token) => WILDCARDS[token] ?? `\\${token}`);
  return otherPath.endsWith("/**") ? `${source}(/.*)?` : source;
}

/** Refuses a filled-in path that is also one of these other operations'. */
function refuseOtherPaths(paths: string[]): (path: string) => void {
  const others = stoppable(new RegExp(`^(${paths.map(patternOf).join("|")})$`, "s"));
  // A wildcard that is a whole segment has one way to match. Any other may backtrack.
  const loose = paths.map((path) => path.match(/\{\*\}|[^/]\{\}|\{\}(?=[^/])/g)?.length ?? 0);
  const cost = { factor: paths.length, degree: 1 + Math.max(0, ...loose) };

  return (path) => {
    const plain = decoded(path);
    // Some servers split a path before they decode it, and some after.
    const readings = plain === path ? [path] : [decoded(path.replace(/%2f/gi, "%00")), plain.replaceAll("\\", "/")];
    const tidy = (reading: string) =>
      reading
        .split("/")
        .map((segment) => segment.trim())
        .filter(Boolean)
        .join("/");
    const isOther = () => readings.some((reading) => others.test(`/${foldCase(tidy(reading))}`));
    if (testSafely(isOther, cost, path.length) !== false) {
      throw new Unsendable("is reserved: it would name a different operation");
    }
  };
}
