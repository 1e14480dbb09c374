// A whitelist, shared file or policy as YAML: its plain value, and where each part of it stands.
import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  type Scalar,
  visit,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { type Diagnostic, DiagnosticError, type Place, placeAt } from "../diagnostics/diagnostic.js";
import { reasonOf } from "../diagnostics/failure.js";
import { findStrayText, readText } from "../diagnostics/read-text.js";
import { displayPath } from "../diagnostics/render.js";
import { isObject } from "../runtime/json.js";

export type KeyPath = readonly (string | number)[];

export type Entries = Record<string, unknown>;

/** In a file's value, before that is known to be valid. */
export const valueAt = (root: unknown, at: KeyPath): unknown =>
  at.reduce((value, key) => (value as Entries | undefined)?.[key], root);

export function keysAt(root: unknown, at: KeyPath): string[] {
  const value = valueAt(root, at);
  return isObject(value) ? Object.keys(value) : [];
}

const parentOf = (root: unknown, at: KeyPath) => valueAt(root, at.slice(0, -1)) as Entries;

export function setAt(root: unknown, at: KeyPath, value: unknown): void {
  parentOf(root, at)[String(at.at(-1))] = value;
}

export const removeAt = (root: unknown, at: KeyPath) => delete parentOf(root, at)?.[String(at.at(-1))];

const MOST_VALUES = 2_000_000;
const DEEPEST = 100;
const QUOTE_TEMPLATE = 'Text that starts with {{ needs quotes: "{{input.name}}".';
const QUOTE_STAR = "Text that starts with * needs quotes.";

const startOf = (node: unknown) => (node as Node | null)?.range?.[0];

/** Keys are text as typed, so `404` and `1.10` need no quotes. */
const keyText = (key: Scalar) => (typeof key.value === "string" ? key.value : (key.source ?? ""));
const isMerge = ({ key }: Pair) => isScalar(key) && key.type === "PLAIN" && key.source === "<<";

function scalarValue({ value, source = "" }: Scalar): unknown {
  if (typeof value !== "bigint") return value;
  // As a number, 007 would lose its zeros and a long id its last digits.
  if (/^0\d/.test(source)) return source;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

function syntaxHint({ code }: YAMLError, { excerpt, line }: Place, text: string): string | undefined {
  if (code === "TAB_AS_INDENT") return "Indent with spaces.";
  const stray = findStrayText(text);
  // On the faulty line it is the cause. Elsewhere it may be only part of a description.
  if (stray && placeAt("", text, stray.offset).line === line) return stray.hint;
  if (/(:|-)\s+\{\{/.test(excerpt)) return QUOTE_TEMPLATE;
  if (/[:,[-]\s*\*[\s*.]/.test(excerpt)) return QUOTE_STAR;
  if (code === "BLOCK_AS_IMPLICIT_KEY") return 'Check the indentation. Text that contains ": " needs quotes.';
  if (/[[{].*\S[[{]/.test(excerpt)) return "Inside [ ] or { }, text that contains a bracket or a brace needs quotes.";
  return stray?.hint;
}

export class WhitelistDocument {
  readonly diagnostics: Diagnostic[] = [];
  readonly yaml: Document;
  /** Undefined if the text is not YAML. */
  readonly value: unknown;
  readonly #file: string;
  readonly #text: string;
  readonly #targets = new Map<Alias, Node | undefined>();
  readonly #pairs = new Map<YAMLMap, Map<string, Pair>>();
  #values = 0;

  constructor(file: string, text: string) {
    this.#file = file;
    this.#text = text;
    // The library's own check for duplicate keys takes quadratic time.
    this.yaml = parseDocument(text, { intAsBigInt: true, uniqueKeys: false, prettyErrors: false, schema: "core" });
    // What follows a syntax error is mostly its echo.
    const [fault] = [...this.yaml.errors, ...this.yaml.warnings];
    if (fault) {
      const place = placeAt(file, text, fault.pos[0]);
      const cause = fault.code === "MULTIPLE_DOCS" ? "the file must be one document" : fault.message;
      this.#report(`This is not valid YAML: ${cause}.`, fault.pos[0], syntaxHint(fault, place, text));
      return;
    }
    if (text.includes("*")) this.#findAliasTargets();
    this.value = this.#convert(this.yaml.contents, 0);
  }

  /** The key at this path, or the nearest one above it. */
  placeOf(path: KeyPath): Place {
    return placeAt(this.#file, this.#text, this.#walk(path).offset);
  }

  nodeAt(path: KeyPath): Node | undefined {
    return this.#walk(path).node;
  }

  holdsAnchor(path: KeyPath): boolean {
    let holds = false;
    visit(this.nodeAt(path) ?? null, {
      Node(_, { anchor }) {
        if (anchor) holds = true;
      },
    });
    return holds;
  }

  #walk(path: KeyPath): { node: Node | undefined; offset: number } {
    let node = this.#resolve(this.yaml.contents);
    let offset = startOf(node) ?? 0;
    for (const step of path) {
      const pair = isMap(node) ? this.#pairsOf(node, 0).get(String(step)) : undefined;
      const item = isSeq(node) ? node.items[Number(step)] : undefined;
      offset = startOf(pair?.key ?? item) ?? offset;
      node = this.#resolve(pair?.value ?? item);
    }
    return { node, offset };
  }

  #report(message: string, offset = 0, hint?: string) {
    const place = placeAt(this.#file, this.#text, offset);
    this.diagnostics.push({ severity: "error", message, place, ...(hint && { hint }) });
  }

  #findAliasTargets() {
    const anchors = new Map<string, Node>();
    visit(this.yaml, {
      Node: (_, node) => {
        if (node.anchor) anchors.set(node.anchor, node);
        if (!isAlias(node)) return;
        this.#targets.set(node, anchors.get(node.source));
        if (anchors.has(node.source)) return;
        this.#report(`No anchor &${node.source} comes before this.`, startOf(node), QUOTE_STAR);
      },
    });
  }

  #resolve(node: unknown): Node | undefined {
    return isAlias(node) ? this.#targets.get(node) : ((node as Node | null) ?? undefined);
  }

  #spend(node: Node | undefined, depth: number) {
    if (depth <= DEEPEST && ++this.#values <= MOST_VALUES) return;
    const excess = depth > DEEPEST ? `is more than ${DEEPEST} levels deep` : `has more than ${MOST_VALUES} values`;
    const place = placeAt(this.#file, this.#text, startOf(node) ?? 0);
    throw new DiagnosticError(`With its aliases expanded, the file ${excess}.`, { place });
  }

  /** A map's own pairs, and those that `<<` merges in. */
  #pairsOf(map: YAMLMap, depth: number): Map<string, Pair> {
    const known = this.#pairs.get(map);
    if (known) return known;
    const pairs = new Map<string, Pair>();
    for (const pair of map.items.filter((item) => !isMerge(item))) {
      const key = this.#resolve(pair.key);
      const name = isScalar(key) ? keyText(key) : undefined;
      const offset = startOf(pair.key);
      if (name === undefined) this.#report("A key must be text.", offset);
      else if (name === "__proto__") this.#report("__proto__ cannot be a key.", offset, "Qualify it: query.__proto__.");
      else if (pairs.has(name)) this.#report(`The key "${name}" is given twice.`, offset, "Remove or rename one.");
      else pairs.set(name, pair);
    }
    for (const { key, value } of map.items.filter(isMerge)) {
      const merged = this.#resolve(value);
      for (const source of isSeq(merged) ? merged.items.map((item) => this.#resolve(item)) : [merged]) {
        this.#spend(source, depth);
        if (!isMap(source)) this.#report("<< merges only maps.", startOf(key));
        else for (const [name, pair] of this.#pairsOf(source, depth + 1)) if (!pairs.has(name)) pairs.set(name, pair);
      }
    }
    this.#pairs.set(map, pairs);
    return pairs;
  }

  #convert(given: unknown, depth: number): unknown {
    const node = this.#resolve(given);
    this.#spend(node, depth);
    if (isSeq(node)) return node.items.map((item) => this.#convert(item, depth + 1));
    if (!isMap(node)) return isScalar(node) ? scalarValue(node) : null;
    const source = node.flow ? this.#text.slice(node.range?.[0], node.range?.[1]) : "";
    // YAML reads an unquoted {{template}} as a map whose key is a map, which a whitelist never means.
    if (source.startsWith("{{")) return source;
    const object: Record<string, unknown> = {};
    for (const [name, pair] of this.#pairsOf(node, depth)) object[name] = this.#convert(pair.value, depth + 1);
    return object;
  }
}

export function readSettings(file: string): string {
  try {
    return readText(file);
  } catch (error) {
    if (error instanceof DiagnosticError) throw error;
    throw new DiagnosticError(`Cannot read ${displayPath(file)}: ${reasonOf(error)}.`);
  }
}

/** A lone CR ends a line in YAML, though not in this parser. */
export const parseYaml = (file: string, text: string) => new WhitelistDocument(file, text.replace(/\r(?!\n)/g, "\n"));

/** A top-level `x-` key may give an anchor somewhere to stand, and means nothing else. */
export const isAnchorHolder = (document: WhitelistDocument, key: string) =>
  key.startsWith("x-") && document.holdsAnchor([key]);
