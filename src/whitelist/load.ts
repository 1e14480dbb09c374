import fs from "node:fs";
import path from "node:path";
import { isScalar } from "yaml";
import { type Diagnostic, DiagnosticError, type Place } from "../diagnostics/diagnostic.js";
import { displayPath } from "../diagnostics/render.js";
import { isAnchorHolder, type KeyPath, keysAt, parseYaml, readSettings, removeAt, setAt, valueAt } from "./document.js";
import { type MergedDocument, mergeSharedFiles } from "./extends.js";
import { type Fault, validateWhitelist } from "./faults.js";
import { locateWhitelist } from "./locate.js";
import type { WhitelistData } from "./schema.js";

export interface Whitelist {
  /** Absolute. */
  file: string;
  dir: string;
  /** Itself, and the shared files that it extends. */
  files: string[];
  /** Without the tools and APIs that are invalid, so that the rest can still be planned. */
  data: WhitelistData;
  diagnostics: Diagnostic[];
  /** Valid or not. */
  toolNames: string[];
  /** Where the key at this path stands, or the nearest one above it. */
  placeOf(...path: (string | number)[]): Place;
}

function toolAt([top, second, key, name]: KeyPath) {
  if (top === "workflows") return second;
  return top === "apis" && key === "tools" ? name : undefined;
}

/** The path of the tool, workflow, API or top-level setting that this one is in. */
function entryOf(at: KeyPath): KeyPath {
  if (at[0] === "apis" && toolAt(at) !== undefined) return at.slice(0, 4);
  return at.slice(0, at[0] === "apis" || at[0] === "workflows" ? 2 : 1);
}

export function readWhitelistText(file: string): string {
  if (!fs.existsSync(file)) {
    const hint = "Start one with `toolmint init <spec>`, or name yours with --config.";
    throw new DiagnosticError(`There is no whitelist at ${displayPath(file)}.`, { hint });
  }
  return readSettings(file);
}

/** Puts back the characters that were typed, where YAML read a number and text is meant: `2.0` is not `2`. */
function restoreText(document: MergedDocument, at: KeyPath, types: string[]): boolean {
  const node = document.nodeAt(at);
  if (!isScalar(node) || at.length === 0 || !types.includes(typeof valueAt(document.value, at))) return false;
  setAt(document.value, at, node.source);
  return true;
}

function validateAsTyped(document: MergedDocument): ReturnType<typeof validateWhitelist> {
  const { value } = document;
  for (const api of keysAt(value, ["apis"])) {
    for (const name of keysAt(value, ["apis", api, "headers"])) {
      const header = ["apis", api, "headers", name];
      for (const at of [header, [...header, "value"]]) restoreText(document, at, ["number", "boolean"]);
    }
  }
  const result = validateWhitelist(value);
  const restored = result.faults.filter((fault) => fault.wantsText && restoreText(document, fault.path, ["number"]));
  return restored.length > 0 ? validateWhitelist(value) : result;
}

/** A fixed `2.0` would reach a text parameter as `2`, and only its author knows which is meant. */
function ambiguousNumbers(document: MergedDocument, parent: unknown, at: KeyPath): Fault[] {
  if (typeof parent !== "object" || parent === null || at.at(-1) === "default") return [];
  return Object.entries(parent).flatMap(([key, value]) => {
    if (key !== "value" || typeof value !== "number")
      return typeof value === "object" ? ambiguousNumbers(document, value, [...at, key]) : [];
    const node = document.nodeAt([...at, key]);
    if (!isScalar(node) || node.source === String(value)) return [];
    const hint = `Write ${value} for the number, or "${node.source}" for the text.`;
    return { path: [...at, key], message: `${node.source} may be a number or text.`, hint };
  });
}

/** Takes out unknown keys first, and then each tool, API or setting that is still invalid. */
function validPart(value: unknown, faults: Fault[]): WhitelistData {
  for (const { path: at, unknownKey } of faults) {
    // A tool's setting that has lost its only key would be reported again, as empty.
    const empties = at.length > 5 && toolAt(at) !== undefined && keysAt(value, at.slice(0, -1)).length === 1;
    if (at.length > 0) removeAt(value, unknownKey && !empties ? at : entryOf(at));
  }
  const rest = validateWhitelist(value);
  if (rest.data) return rest.data;
  const hasNoValidPart = rest.faults.some(({ path: at }) => at.length === 0 || (at.length === 1 && at[0] === "apis"));
  return hasNoValidPart ? { apis: {} } : validPart(value, rest.faults);
}

/** The lock holds a path in one spelling, whichever file named it. */
const withoutDotSlash = (file: string) => file.replace(/^\.\/(?=[^/])/, "");

/** Reads `text` as the whitelist at `file`, which need not exist. */
export function parseWhitelist(file: string, text: string): Whitelist {
  const own = parseYaml(file, text);
  const { value, diagnostics } = own;
  const namedTools = keysAt(value, ["apis"]).flatMap((api) => keysAt(value, ["apis", api, "tools"]));
  const toolNames = [...new Set([...namedTools, ...keysAt(value, ["workflows"])])];
  for (const key of keysAt(value, [])) if (isAnchorHolder(own, key)) removeAt(value, [key]);
  const document = mergeSharedFiles(file, own, diagnostics);
  const placeOf = (...at: KeyPath) => document.placeOf(at);
  const whitelist = { file, dir: path.dirname(file), files: document.files, diagnostics, toolNames, placeOf };
  const keys = keysAt(value, []);
  const isSpec = !keys.includes("apis") && (keys.includes("openapi") || keys.includes("swagger"));
  if (isSpec) {
    const hint = `\`toolmint init ${displayPath(file)}\` starts a whitelist for it.`;
    diagnostics.push({ severity: "error", message: "This is a spec, and not a whitelist.", hint, place: placeOf() });
  }
  if (value === undefined || isSpec) return { ...whitelist, data: { apis: {} } };

  const { data, faults } = validateAsTyped(document);
  faults.push(...ambiguousNumbers(document, value, []));
  const apiOfTool = new Map<string, string>();
  for (const api of keysAt(value, ["apis"])) {
    for (const name of keysAt(value, ["apis", api, "tools"])) {
      const message = `The API "${apiOfTool.get(name)}" already has a tool named "${name}".`;
      if (!apiOfTool.has(name)) apiOfTool.set(name, api);
      else faults.push({ path: ["apis", api, "tools", name], message, hint: "A model tells tools apart by name." });
    }
  }
  for (const { path: at, message, hint } of faults) {
    const tool = toolAt(at)?.toString();
    diagnostics.push({
      severity: "error",
      message,
      place: placeOf(...at),
      ...(hint && { hint }),
      ...(tool && { tool }),
    });
  }
  const valid = data && faults.length === 0 ? data : validPart(value, faults);
  for (const api of Object.values(valid.apis)) {
    api.spec = withoutDotSlash(api.spec);
    if (api.overlays) api.overlays = api.overlays.map(withoutDotSlash);
  }
  return { ...whitelist, data: valid };
}

export function loadWhitelist(config?: string): Whitelist {
  const file = locateWhitelist(config);
  return parseWhitelist(file, readWhitelistText(file));
}
