// JSON, also with comments and trailing commas.
import { printParseErrorCode, visit } from "jsonc-parser/lib/esm/main.js";
import { type Container, isContainer, noteRepeat, type Offsets, setEntry } from "./entries.js";

/** The end of every key. Text inside a string may match too, which only costs time. */
const KEY_END = /"(?<![^\\]\\")\s*:/g;
/** A number that may not print as it is typed. */
const UNUSUAL_NUMBER = /(?:[\d.]{16}|\.\d*0|\.0{6}\d+|\d[eE][+-]?\d+|-0)\s*[,\]}]/;

export class JsonSyntaxError extends Error {
  readonly offset: number;
  /** YAML would read a comment as part of the key or value beside it. */
  readonly hasComments: boolean;

  constructor(message: string, offset: number, hasComments: boolean) {
    super(message);
    this.offset = offset;
    this.hasComments = hasComments;
  }
}

export function parseJson(text: string): unknown {
  try {
    const value = JSON.parse(text);
    if (isLossless(text, value)) return value;
  } catch {
    // The slower parser allows comments, and says where a fault is.
  }
  return parseJsonWithOffsets(text);
}

/** Whether `JSON.parse` kept every key, and each number's spelling. */
function isLossless(text: string, value: unknown): boolean {
  if (typeof value === "string") return true;
  return countKeys(value) === (text.match(KEY_END)?.length ?? 0) && !UNUSUAL_NUMBER.test(text);
}

/** It does not recurse, since JSON may nest deeper than the stack. */
function countKeys(root: unknown): number {
  let count = 0;
  const pending = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (Array.isArray(value)) for (const item of value) pending.push(item);
    else if (isContainer(value))
      for (const key in value) {
        count++;
        if (typeof value[key] === "object") pending.push(value[key]);
      }
  }
  return count;
}

export function parseJsonWithOffsets(text: string, offsets?: Offsets): unknown {
  const top: unknown[] = [];
  const open = [{ container: top as unknown as Container, key: "" }];
  const current = () => open.at(-1) as (typeof open)[number];
  let error: { message: string; offset: number } | undefined;
  let hasComments = false;

  const add = (value: unknown, spelling?: string) => {
    const { container, key } = current();
    if (Array.isArray(container)) return setEntry(container, String(container.length), value, spelling);
    if (Object.hasOwn(container, key)) noteRepeat(container, key, container[key], value);
    setEntry(container, key, value, spelling);
  };
  const begin = (container: object, start: number) => {
    offsets?.set(container, { start, keys: new Map() });
    open.push({ container: container as Container, key: "" });
  };
  const end = () => add(open.pop()?.container);

  visit(
    text,
    {
      onObjectBegin: (offset) => begin({}, offset),
      onArrayBegin: (offset) => begin([], offset),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty(key, offset) {
        current().key = key;
        offsets?.get(current().container)?.keys.set(key, offset);
      },
      onLiteralValue: (value, offset, length) =>
        add(value, typeof value === "number" ? text.slice(offset, offset + length) : undefined),
      onComment(offset) {
        // The slashes of an unquoted URL are no comment.
        hasComments ||= !/\w:$/.test(text.slice(Math.max(0, offset - 2), offset));
      },
      onError(code, offset) {
        const words = printParseErrorCode(code).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
        error ??= { message: words.toLowerCase(), offset };
      },
    },
    { allowTrailingComma: true },
  );
  if (error) throw new JsonSyntaxError(error.message, error.offset, hasComments);
  return top[0];
}
