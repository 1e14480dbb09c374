import { type Diagnostic, DiagnosticError, orFault } from "../diagnostics/diagnostic.js";
import { SAVE_AS_UTF8 } from "../diagnostics/read-text.js";
import { isObject } from "../runtime/json.js";
import type { SpecDocument } from "./document.js";
import { type EntryFault, faultsIn, isContainer, spellingAt } from "./parse/entries.js";

/**
 * A value in a spec, which knows where it stands. Reading the value of a faulty entry, such as a repeated key, or any
 * value under it, throws `SpecError`. So such a fault stops only the tools that reach it.
 */
export class SpecNode {
  readonly document: SpecDocument;
  readonly parent: SpecNode | undefined;
  readonly key: string;
  readonly #value: unknown;
  #fault: { node: SpecNode; kind: EntryFault } | undefined;

  constructor(value: unknown, document: SpecDocument, parent?: SpecNode, key = "") {
    this.#value = value;
    this.document = document;
    this.parent = parent;
    this.key = key;
  }

  static rootOf(document: SpecDocument): SpecNode {
    return new SpecNode(document.data, document);
  }

  get value(): unknown {
    if (this.#fault) throw new FaultyEntryError(this.#fault.node, this.#fault.kind);
    return this.#value;
  }

  /** The value, even of a faulty entry: for a search, which passes over parts that no tool uses. */
  get uncheckedValue(): unknown {
    return this.#value;
  }

  /** The value's own keys, or none where it is not an object. */
  get fields(): Record<string, unknown> {
    const { value } = this;
    if (!isObject(value)) return {};
    const faults = faultsIn(value);
    if (!faults) return value;
    const guarded = { ...value };
    for (const key of faults.keys()) Object.defineProperty(guarded, key, { get: () => this.get(key).value });
    return guarded;
  }

  /** Whether reading the value throws. */
  get isFaulty(): boolean {
    return this.#fault !== undefined;
  }

  get exists(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  get(key: string): SpecNode {
    const value = this.#value;
    const has = isContainer(value) && Object.hasOwn(value, key);
    const child = new SpecNode(has ? value[key] : undefined, this.document, this, key);
    const kind = has ? faultsIn(value)?.get(key) : undefined;
    child.#fault = this.#fault ?? (kind && { node: child, kind });
    return child;
  }

  /** A number or boolean as the file spells it, where that is not how it prints: `08`, `1.10`, `True`. */
  get spelling(): string | undefined {
    const container = this.parent?.uncheckedValue;
    const isScalar = typeof this.#value === "number" || typeof this.#value === "boolean";
    return isScalar && isContainer(container) ? spellingAt(container, this.key) : undefined;
  }

  /** A scalar as it was typed. */
  get asText(): string {
    return this.spelling ?? String(this.value);
  }

  /** Unquoted YAML makes numbers of some names, so those are text too. */
  text(key: string): string | undefined {
    const value = this.fields[key];
    if (typeof value === "string") return value;
    return typeof value === "number" ? this.get(key).asText : undefined;
  }

  flag(key: string): boolean {
    const value = this.fields[key];
    return value === true || value === "true";
  }

  texts(key: string): string[] {
    return [this.fields[key]].flat().filter((item) => typeof item === "string");
  }

  children(): SpecNode[] {
    const { value } = this;
    return isContainer(value) ? Object.keys(value).map((key) => this.get(key)) : [];
  }

  /** Another value in this one's place: what a tolerated mistake or an older version is read as. */
  readAs(value: unknown): SpecNode {
    return new SpecNode(value, this.document, this.parent, this.key);
  }

  get path(): string[] {
    return this.parent ? [...this.parent.path, this.key] : [];
  }

  /** As a `$ref` in the same file spells it. */
  get pointer(): string {
    return `#${this.path.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("")}`;
  }

  /** As an overlay's `target` spells it. */
  get jsonPath(): string {
    if (!this.parent) return "$";
    const { key } = this;
    if (Array.isArray(this.parent.uncheckedValue)) return `${this.parent.jsonPath}[${key}]`;
    return this.parent.jsonPath + (/^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `['${key.replace(/['\\]/g, "\\$&")}']`);
  }
}

const overlayHint = (node: SpecNode, action: string) =>
  "list an overlay under the API's overlays: " +
  `{ overlay: 1.0.0, actions: [{ target: ${JSON.stringify(node.jsonPath)}, ${action} }] }`;

/** A fault in a spec that has no single reading. */
export class SpecError extends DiagnosticError {
  readonly #node: SpecNode;
  protected hint: string | undefined;
  protected isAtKey = false;

  /** `action` is the overlay action that would fix it. */
  constructor(node: SpecNode, message: string, action = "update: { … }") {
    super(message);
    this.#node = node;
    this.hint = `Fix the spec, or ${overlayHint(node, action)}`;
  }

  override get diagnostic(): Diagnostic {
    return this.toDiagnostic();
  }

  toDiagnostic(tool?: string): Diagnostic {
    const [node, atKey] = [this.#node, this.isAtKey];
    return {
      severity: "error",
      message: this.message,
      hint: this.hint,
      tool,
      get place() {
        return node.document.placeOf(node.path, { atKey });
      },
    };
  }
}

const ENTRY_FAULTS: Record<EntryFault, (key: string, node: SpecNode) => [message: string, hint: string | undefined]> = {
  "repeated key": (key, node) => [
    `The key ${key} is given twice.`,
    `Merge the two, or ${overlayHint(node, "remove: true")}, with a second action that adds the right value.`,
  ],
  "invalid bytes": (key) => [`The entry ${key} has bytes that are not valid UTF-8.`, SAVE_AS_UTF8],
  "no-break space": (key, node) => [`The entry ${key} has a misplaced no-break space.`, node.document.strayTextHint],
};

export class FaultyEntryError extends SpecError {
  constructor(node: SpecNode, kind: EntryFault) {
    const [message, hint] = ENTRY_FAULTS[kind](JSON.stringify(node.key), node);
    super(node, message);
    this.hint = hint;
    this.isAtKey = true;
  }
}

/** Reads a part that no tool uses. Such a part is not judged, so a fault in it gives nothing. */
export function tryRead<T>(read: () => T): T | undefined {
  const result = orFault(read);
  return result instanceof DiagnosticError ? undefined : result;
}

/** Reports a mistake in the spec that has one reading. */
export type Warn = (node: SpecNode, message: string) => void;

/** A reading that is made when it is first asked for, and then kept. One that throws is made again. */
export function once<Value>(read: () => Value): () => Value {
  let known: { value: Value } | undefined;
  return () => {
    known ??= { value: read() };
    return known.value;
  };
}
