import fs from "node:fs";
import path from "node:path";
import { isScalar } from "yaml";
import { type Diagnostic, DiagnosticError, type Place } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { shownPath } from "../diagnostics/render.js";
import { type KeyPath, WhitelistDocument } from "./document.js";
import { type Fault, validate, valueAt } from "./faults.js";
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

type Entries = Record<string, unknown>;

const keysAt = (root: unknown, at: KeyPath) => {
  const value = valueAt(root, at);
  return typeof value === "object" && value !== null && !Array.isArray(value) ? Object.keys(value) : [];
};
const parentOf = (root: unknown, at: KeyPath) => valueAt(root, at.slice(0, -1)) as Entries;
const remove = (root: unknown, at: KeyPath) => delete parentOf(root, at)?.[String(at.at(-1))];
const toolAt = ([top, second, key, name]: KeyPath) =>
  top === "workflows" ? second : top === "apis" && key === "tools" ? name : undefined;

export function readWhitelistText(file: string): string {
  if (!fs.existsSync(file)) {
    const hint = "Start one with `toolmint init <spec>`, or name yours with --config.";
    throw new DiagnosticError(`There is no whitelist at ${shownPath(file)}.`, { hint });
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(fs.readFileSync(file));
  } catch (error) {
    const reason = error instanceof TypeError ? "it must be saved as UTF-8" : reasonOf(error);
    throw new DiagnosticError(`Cannot read ${shownPath(file)}: ${reason}.`);
  }
}

/** Puts back the characters that were typed, where YAML read a number and text is meant: `2.0` is not `2`. */
function restoreText(document: WhitelistDocument, at: KeyPath, types: string[]): boolean {
  const node = document.nodeAt(at);
  if (!isScalar(node) || at.length === 0 || !types.includes(typeof valueAt(document.value, at))) return false;
  parentOf(document.value, at)[String(at.at(-1))] = node.source;
  return true;
}

function validateAsTyped(document: WhitelistDocument): ReturnType<typeof validate> {
  const { value } = document;
  for (const key of keysAt(value, [])) {
    // Such a key only gives an anchor somewhere to stand.
    if (key.startsWith("x-") && document.holdsAnchor([key])) remove(value, [key]);
  }
  for (const api of keysAt(value, ["apis"])) {
    for (const name of keysAt(value, ["apis", api, "headers"])) {
      const header = ["apis", api, "headers", name];
      for (const at of [header, [...header, "value"]]) restoreText(document, at, ["number", "boolean"]);
    }
  }
  const result = validate(value);
  const restored = result.faults.filter((fault) => fault.wantsText && restoreText(document, fault.path, ["number"]));
  return restored.length > 0 ? validate(value) : result;
}

/** A fixed `2.0` would reach a text parameter as `2`, and only its author knows which is meant. */
function ambiguousNumbers(document: WhitelistDocument, parent: unknown, at: KeyPath): Fault[] {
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
  const entryOf = (at: KeyPath) =>
    at.slice(0, at[0] === "apis" && toolAt(at) !== undefined ? 4 : at[0] === "apis" || at[0] === "workflows" ? 2 : 1);
  for (const fault of faults)
    if (fault.path.length > 0) remove(value, fault.unknownKey ? fault.path : entryOf(fault.path));
  const rest = validate(value);
  if (rest.data) return rest.data;
  const isHopeless = rest.faults.some(({ path: at }) => at.length === 0 || (at.length === 1 && at[0] === "apis"));
  return isHopeless ? { apis: {} } : validPart(value, rest.faults);
}

/** Reads `text` as the whitelist at `file`, which need not exist. */
export function parseWhitelist(file: string, text: string): Whitelist {
  // A lone CR ends a line in YAML, though not in this parser.
  const document = new WhitelistDocument(file, text.replace(/\r(?!\n)/g, "\n"));
  const { value, diagnostics } = document;
  const placeOf = (...at: KeyPath) => document.placeOf(at);
  const whitelist = { file, dir: path.dirname(file), files: [file], diagnostics, placeOf };
  const keys = keysAt(value, []);
  const isSpec = !keys.includes("apis") && (keys.includes("openapi") || keys.includes("swagger"));
  if (isSpec) {
    const hint = `\`toolmint init ${shownPath(file)}\` starts a whitelist for it.`;
    diagnostics.push({ severity: "error", message: "This is a spec, and not a whitelist.", hint, place: placeOf() });
  }
  if (value === undefined || isSpec) return { ...whitelist, data: { apis: {} }, toolNames: [] };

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
  const toolNames = [...new Set([...apiOfTool.keys(), ...keysAt(value, ["workflows"])])];
  return { ...whitelist, toolNames, data: data && faults.length === 0 ? data : validPart(value, faults) };
}

export function loadWhitelist(config?: string): Whitelist {
  const file = locateWhitelist(config);
  return parseWhitelist(file, readWhitelistText(file));
}
