// Changes values in a whitelist's text, and leaves every other character as it is.
import { isDeepStrictEqual } from "node:util";
import { isMap, isScalar, isSeq, type Node, type Pair, type YAMLMap, type YAMLSeq } from "yaml";
import { isObject, type JsonObject } from "../runtime/json.js";
import { type KeyPath, valueAt, type WhitelistDocument } from "../whitelist/document.js";
import { endOfBlock } from "./insert.js";
import { inline } from "./yaml-lines.js";

const WIDTH = 100;

interface Splice {
  start: number;
  end: number;
  text: string;
}

/** A pair of a map, or an item of a list. */
interface Member {
  start: number;
  end: number;
  isKept: boolean;
}

const rangeOf = (node: unknown) => (node as Node | null)?.range ?? undefined;
const keyOf = ({ key }: Pair) => (isScalar(key) ? (typeof key.value === "string" ? key.value : key.source) : undefined);
/** What tells an item of `input` from the others. */
const nameOf = (item: unknown) => (isObject(item) ? Object.keys(item)[0] : item);

/**
 * The text with `value` at each path, or with nothing there for undefined. A node that an alias shares is changed for
 * all its users, so the result must be read back before it is trusted.
 */
export function rewrite(document: WhitelistDocument, text: string, changes: { at: KeyPath; value: unknown }[]): string {
  const wanted = structuredClone(document.value);
  for (const { at, value } of changes) {
    const [parent, key] = [valueAt(wanted, at.slice(0, -1)) as JsonObject, String(at.at(-1))];
    if (value === undefined) delete parent[key];
    else parent[key] = value;
  }
  const editor = new Editor(text);
  editor.change(document.yaml.contents, document.value, wanted, { isFlow: false });
  return editor.edited();
}

/** Where a node stands: inside brackets or not, and as the value of which pair. */
interface Setting {
  isFlow: boolean;
  pair?: Pair;
}

class Editor {
  readonly #text: string;
  readonly #eol: string;
  readonly #splices: Splice[] = [];

  constructor(text: string) {
    this.#text = text;
    this.#eol = text.includes("\r\n") ? "\r\n" : "\n";
  }

  /** Of two insertions at one place, the inner was made first, and comes first. */
  edited(): string {
    let [text, at] = ["", 0];
    for (const splice of this.#splices.sort((a, b) => a.start - b.start || a.end - b.end)) {
      text += this.#text.slice(at, Math.max(at, splice.start)) + splice.text;
      at = Math.max(at, splice.end);
    }
    return text + this.#text.slice(at);
  }

  change(node: unknown, before: unknown, after: unknown, setting: Setting): void {
    if (isDeepStrictEqual(before, after)) return;
    const isEmptied = Object.keys(after ?? {}).length === 0;
    if (isMap(node) && node.items.length > 0 && isObject(after) && !isEmptied) {
      this.#changeMap(node, before as JsonObject, after);
    } else if (isSeq(node) && node.items.length > 0 && Array.isArray(after) && !isEmptied) {
      this.#changeList(node, before as unknown[], after);
    } else this.#replace(node, after, setting);
  }

  #changeMap(map: YAMLMap, before: JsonObject, after: JsonObject): void {
    const own = new Set(map.items.map(keyOf));
    const members = map.items.map((pair): Member => {
      const key = keyOf(pair) ?? "";
      const isKept = Object.hasOwn(after, key) || !Object.hasOwn(before, key);
      if (isKept) this.change(pair.value, before[key], after[key], { isFlow: Boolean(map.flow), pair });
      return { start: rangeOf(pair.key)?.[0] ?? 0, end: this.#endOf(pair.value ?? pair.key), isKept };
    });
    // A key that `<<` has merged in is overridden by one of the map's own.
    const added = Object.keys(after).filter((key) => !own.has(key) && !isDeepStrictEqual(before[key], after[key]));
    const indent = this.#columnOf(members[0]?.start ?? 0);
    const written = (key: string) =>
      `${inline(key)}:${map.flow ? ` ${inline(after[key])}` : this.#valueText(after[key], indent)}`;
    this.#changeMembers(map, members, added.map(written), indent);
  }

  /** The items that stay are in their order, and new ones follow them. */
  #changeList(list: YAMLSeq, before: unknown[], after: unknown[]): void {
    let next = 0;
    const members = list.items.map((item, at): Member => {
      const isKept = next < after.length && nameOf(after[next]) === nameOf(before[at]);
      if (isKept) this.change(item, before[at], after[next++], { isFlow: Boolean(list.flow) });
      const start = rangeOf(item)?.[0] ?? 0;
      return { start: list.flow ? start : this.#text.lastIndexOf("-", start - 1), end: this.#endOf(item), isKept };
    });
    const added = after.slice(next).map((item) => (list.flow ? inline(item) : `- ${itemText(item)}`));
    this.#changeMembers(list, members, added, this.#columnOf(members[0]?.start ?? 0));
  }

  #changeMembers({ flow }: YAMLMap | YAMLSeq, members: Member[], added: string[], indent: number): void {
    const last = members.at(-1) as Member;
    if (flow) {
      const lastKept = members.findLastIndex(({ isKept }) => isKept);
      for (const [at, { start, isKept }] of members.slice(0, Math.max(lastKept, 0)).entries()) {
        if (!isKept) this.#splice(start, members[at + 1]?.start ?? start, "");
      }
      const start = members[lastKept]?.end ?? members[0]?.start ?? 0;
      const text = [...(lastKept < 0 ? [] : [""]), ...added].join(", ");
      this.#splice(start, last.end, text);
      return;
    }
    // The comments above a member stay: they may be about those that follow it too.
    for (const { start, end, isKept } of members) {
      if (isKept) continue;
      const before = this.#text.slice(0, start).trimEnd().length;
      const lineEnd = before + (/^[ \t]*/.exec(this.#text.slice(before, start))?.[0].length ?? 0);
      const isFirst = start === members[0]?.start;
      const blockEnd = endOfBlock(this.#text, end, indent + 1);
      const gap = isFirst ? (/^(\r?\n[ \t]*(?=\r?\n))*/.exec(this.#text.slice(blockEnd))?.[0].length ?? 0) : 0;
      this.#splice(lineEnd, blockEnd + gap, "");
    }
    const end = endOfBlock(this.#text, last.end, indent + 1);
    if (added.length > 0) this.#splice(end, end, added.map((line) => this.#eol + " ".repeat(indent) + line).join(""));
  }

  #replace(node: unknown, value: unknown, { isFlow, pair }: Setting): void {
    const end = this.#endOf(node ?? pair?.key);
    if (!pair) {
      this.#splice(rangeOf(node)?.[0] ?? end, end, isFlow ? inline(value) : itemText(value));
      return;
    }
    const [keyStart = 0, keyEnd = 0] = rangeOf(pair.key) ?? [];
    const text = isFlow ? ` ${inline(value)}` : this.#valueText(value, this.#columnOf(keyStart));
    // A comment on the key's line stays on it.
    const rest = text.includes("\n") ? (/^[^\r\n]*/.exec(this.#text.slice(end))?.[0] ?? "") : "";
    this.#splice(keyEnd, end + rest.length, `:${rest}${text}`);
  }

  /** What follows a key's colon. A long list has a line for each item, and so has one with rules in it. */
  #valueText(value: unknown, indent: number): string {
    const text = inline(value);
    if (!Array.isArray(value) || (indent + text.length < WIDTH && !value.some(isObject))) return ` ${text}`;
    return value.map((item) => `${this.#eol}${" ".repeat(indent + 2)}- ${itemText(item)}`).join("");
  }

  /** The end of its own text, without the comments and blank lines that its range may take in. */
  #endOf(node: unknown): number {
    const last = (isMap(node) || isSeq(node)) && !node.flow ? (node.items.at(-1) as Pair | Node) : undefined;
    if (last) return this.#endOf(isMap(node) ? ((last as Pair).value ?? (last as Pair).key) : last);
    let end = rangeOf(node)?.[1] ?? 0;
    while (/\s/.test(this.#text[end - 1] ?? "")) end--;
    return end;
  }

  #columnOf(offset: number): number {
    return offset - this.#text.lastIndexOf("\n", offset - 1) - 1;
  }

  #splice(start: number, end: number, text: string): void {
    this.#splices.push({ start, end, text });
  }
}

/** As an item of a list that has a line for each. */
function itemText(item: unknown): string {
  const [first, second] = isObject(item) ? Object.entries(item) : [];
  return first && !second ? `${inline(first[0])}: ${inline(first[1])}` : inline(item);
}
