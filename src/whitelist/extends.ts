// Lays each API of a whitelist over the shared file that it extends, and remembers which file every key came from.
import fs from "node:fs";
import path from "node:path";
import { type Diagnostic, DiagnosticError, orFault, throwFirst } from "../diagnostics/diagnostic.js";
import { displayPath } from "../diagnostics/render.js";
import { didYouMean } from "../diagnostics/suggest.js";
import { getOwn, isObject } from "../runtime/json.js";
import type { Entries, KeyPath, WhitelistDocument } from "./document.js";
import { isAnchorHolder, keysAt, parseYaml, readSettings, setAt, valueAt } from "./document.js";
import { HOOK, INHERIT } from "./schema.js";

/** A whitelist with its shared files merged in. Paths are the whitelist's, wherever their keys stand. */
export type MergedDocument = Pick<WhitelistDocument, "value" | "placeOf" | "nodeAt"> & { files: string[] };

interface Origin {
  file: string;
  document: WhitelistDocument;
  at: KeyPath;
}

/** A key of an API, or one name under a key that merges by name, and where it is written. */
type Piece = Origin & { key: string; name?: string };

const BY_NAME = ["bind", "headers", "errors", "tools"];
const IS_URL = /^https?:\/\//i;

/** Header names and `4XX` are the same in any case. */
const idOf = (key: unknown, name?: unknown) =>
  JSON.stringify([key, key === "headers" || key === "errors" ? name?.toString().toLowerCase() : name]);
const writtenAt = ({ document, at }: Origin) => valueAt(document.value, at);
const below = (origin: Origin, ...keys: KeyPath) => ({ ...origin, at: [...origin.at, ...keys] });

function refuse({ document, at }: Origin, message: string, hint?: string): never {
  throw new DiagnosticError(message, { place: document.placeOf(at), hint });
}

/** Many whitelists extend one file, which may hold a thousand tools. */
const parsed = new Map<string, { text: string; document: WhitelistDocument }>();

function openShared(file: string, link: Origin): Origin {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) {
    refuse(link, `There is no file ${displayPath(file)}.`, "The path is relative to the file that has it.");
  }
  const text = readSettings(file);
  const known = parsed.get(file);
  const document = known?.text === text ? known.document : parseYaml(file, text);
  parsed.set(file, { text, document });
  throwFirst(document.diagnostics);
  const keys = keysAt(document.value, []);
  if (keys.length === 0 || keys.some((key) => ["apis", "openapi", "swagger"].includes(key))) {
    const hint = "It holds what stands under apis.<name> in a whitelist: spec, auth, tools and the like.";
    refuse(link, `${displayPath(file)} is not a shared API file.`, hint);
  }
  return { file, document, at: [] };
}

function ownPieces(api: Origin): Piece[] {
  const isSetting = (key: string) => key !== "extends" && !(api.at.length === 0 && isAnchorHolder(api.document, key));
  const keys = keysAt(api.document.value, api.at).filter(isSetting);
  return keys.flatMap((key) => {
    const piece = { ...below(api, key), key };
    const value = writtenAt(piece);
    if (!BY_NAME.includes(key)) return piece;
    if (value !== null && !isObject(value)) refuse(piece, `"${key}" must be a map.`);
    return [piece, ...Object.keys(value ?? {}).map((name) => ({ ...below(piece, name), key, name }))];
  });
}

/** What this API and the files behind it offer. An `inherit` that finds no tool stays as it is. */
function piecesOf(api: Origin, chain: string[], files: Set<string>): Map<string, Piece> {
  const link = below(api, "extends");
  const target = writtenAt(link);
  let pieces = new Map<string, Piece>();
  if (target !== undefined) {
    if (typeof target !== "string" || target === "" || IS_URL.test(target))
      refuse(link, '"extends" must be the path of one file.');
    const file = path.resolve(path.dirname(api.file), target);
    if (chain.includes(file)) refuse(link, `${displayPath(file)} extends itself.`);
    files.add(file);
    pieces = piecesOf(openShared(file, link), [...chain, file], files);
  }
  for (const piece of ownPieces(api)) {
    const id = idOf(piece.key, piece.name);
    if (!(piece.key === "tools" && writtenAt(piece) === INHERIT && pieces.has(id))) pieces.set(id, piece);
  }
  return pieces;
}

/** Where a hook may stand in a tool's entry, which need not be valid. */
export function hookPlaces(entry: unknown): KeyPath[] {
  const output = getOwn(entry, "output");
  const ruleMaps = Array.isArray(output) ? output.map((_, index) => ["output", index]) : [["output"]];
  const conversions = ruleMaps.flatMap((at) => keysAt(entry, at).map((field) => [...at, field, "convert"]));
  return [["validate"], ["validate", "run"], ["text"], ["cache", "when"], ...conversions];
}

/** A copy of a piece's value, with its paths written from `dir`. */
function rebased(piece: Piece, dir: string): unknown {
  const value = structuredClone(writtenAt(piece));
  if (path.dirname(piece.file) === dir) return value;
  const moved = (given: unknown) => {
    if (typeof given !== "string" || given === "" || IS_URL.test(given) || path.isAbsolute(given)) return given;
    return path.relative(dir, path.resolve(path.dirname(piece.file), given)).replaceAll(path.sep, "/");
  };
  if (piece.key === "spec") return moved(value);
  if (piece.key === "overlays") return Array.isArray(value) ? value.map(moved) : value;
  for (const at of piece.key === "tools" ? hookPlaces(value) : []) {
    const hook = valueAt(value, at);
    const [, file, name] = (typeof hook === "string" && HOOK.exec(hook)) || [];
    if (file) setAt(value, at, `${String(moved(file)).replace(/^(?!\.\.\/)/, "./")}#${name}`);
  }
  return value;
}

function missingTool(tool: Piece, offered: Piece[]): Diagnostic {
  const names = offered.flatMap((piece) => (piece.key === "tools" && piece.file !== tool.file && piece.name) || []);
  const hint =
    didYouMean(tool.name ?? "", names) ??
    (names.length > 0 ? undefined : "`inherit` takes a tool from the file that the API's `extends` names.");
  const message = `There is no shared tool named "${tool.name}" to inherit.`;
  return { severity: "error", message, hint, place: tool.document.placeOf(tool.at), tool: tool.name };
}

/** Changes `document.value`. An API or tool that cannot be merged is reported and left out. */
export function mergeSharedFiles(file: string, document: WhitelistDocument, diagnostics: Diagnostic[]): MergedDocument {
  const files = new Set([file]);
  const origins = new Map<unknown, Map<string, Piece>>();
  const apis = valueAt(document.value, ["apis"]) as Record<string, Entries>;

  function merge(api: string): Entries {
    const named = keysAt(apis, [api, "tools"]);
    const pieces = piecesOf({ file, document, at: ["apis", api] }, [file], files);
    const offered = [...pieces.values()];
    const used = [
      ...offered.filter((piece) => piece.key !== "tools" || (piece.file === file && piece.name === undefined)),
      ...named.map((name) => pieces.get(idOf("tools", name)) as Piece),
    ];
    const merged: Entries = {};
    for (const piece of used) {
      const { key, name } = piece;
      if (name === undefined)
        merged[key] = BY_NAME.includes(key) ? writtenAt(piece) && {} : rebased(piece, path.dirname(file));
      else if (key === "tools" && writtenAt(piece) === INHERIT) diagnostics.push(missingTool(piece, offered));
      else merged[key] = Object.assign(merged[key] ?? {}, { [name]: rebased(piece, path.dirname(file)) });
    }
    origins.set(api, pieces);
    return merged;
  }

  for (const api of keysAt(apis, [])) {
    const inherits = keysAt(apis, [api, "tools"]).some((name) => valueAt(apis, [api, "tools", name]) === INHERIT);
    if (!inherits && !keysAt(apis, [api]).includes("extends")) continue;
    const merged = orFault(() => merge(api));
    if (merged instanceof DiagnosticError) {
      diagnostics.push(merged.diagnostic);
      delete apis[api];
    } else apis[api] = merged;
  }

  function originOf(at: KeyPath): Origin {
    const [top, api, key, name] = at;
    // An inherited tool as a whole stands where the whitelist names it.
    const pieces = top === "apis" && !(key === "tools" && at.length <= 4) ? origins.get(api) : undefined;
    const piece = pieces?.get(idOf(key, name)) ?? pieces?.get(idOf(key));
    return piece ? below(piece, ...at.slice(piece.name === undefined ? 3 : 4)) : { file, document, at };
  }
  return {
    value: document.value,
    files: [...files],
    placeOf(keys) {
      const origin = originOf(keys);
      return origin.document.placeOf(origin.at);
    },
    nodeAt(keys) {
      const origin = originOf(keys);
      return origin.document.nodeAt(origin.at);
    },
  };
}
