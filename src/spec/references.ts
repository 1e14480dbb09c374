import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { DiagnosticError } from "../diagnostics/diagnostic.js";
import { getOrInsert } from "../runtime/maps.js";
import { SpecDocument } from "./document.js";
import { SpecError, SpecNode, type Warn } from "./node.js";

const FIX_REF = "update: { $ref: … }";
const URL_START = /^([a-z][a-z0-9+.-]+:|\/\/)/i;
const MAX_CHAIN = 100;

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** Passes over faulty entries, which may be in parts that no tool uses. */
function search(node: SpecNode, matches: (node: SpecNode) => boolean): SpecNode | undefined {
  const queue = [node];
  for (const next of queue) {
    if (matches(next)) return next;
    for (const child of next.children()) if (!child.isFaulty && typeof child.value === "object") queue.push(child);
  }
  return undefined;
}

/** The files of one spec, each read when a `$ref` first needs it. */
export class References {
  readonly documents = new Map<string, SpecDocument>();
  readonly #folders: string[];
  readonly #parsed: Map<string, SpecDocument>;
  readonly #warn: Warn;
  readonly #targets = new WeakMap<object, SpecNode>();

  /** A `$ref` may only lead into `folders`. `parsed` holds the files that other readers of this spec have opened. */
  constructor(folders: string[], warn: Warn, parsed = new Map<string, SpecDocument>()) {
    this.#parsed = parsed;
    this.#folders = folders.filter(fs.existsSync).flatMap((folder) => [folder, fs.realpathSync(folder)]);
    this.#warn = warn;
  }

  open(file: string): SpecDocument {
    const document = getOrInsert(this.#parsed, file, () => new SpecDocument(file));
    this.documents.set(file, document);
    return document;
  }

  /** What a node stands for: the end of its chain of `$ref`s, with their siblings laid over it. */
  resolve(node: SpecNode): SpecNode {
    let siblings: Record<string, unknown> | undefined;
    let current = node;
    for (let steps = 0; typeof current.fields.$ref === "string"; steps++) {
      if (steps > MAX_CHAIN) throw new SpecError(node, "This $ref leads back to itself.", FIX_REF);
      const { $ref: _, ...own } = current.fields;
      if (Object.keys(own).length > 0) siblings = { ...own, ...siblings };
      current = this.target(current);
    }
    return siblings ? current.readAs({ ...current.fields, ...siblings }) : current;
  }

  /** What this node's own `$ref` names. */
  target(node: SpecNode): SpecNode {
    const { fields } = node;
    return getOrInsert(this.#targets, fields, () => this.lookUp(node, fields.$ref as string));
  }

  lookUp(from: SpecNode, ref: string): SpecNode {
    const hash = ref.includes("#") ? ref.indexOf("#") : ref.length;
    const [address, fragment] = [ref.slice(0, hash), decode(ref.slice(hash + 1))];
    const keys = fragment === "" ? [] : fragment.replace(/^\//, "").split("/");
    const pointer = keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const bases = address === "" ? basesOf(from) : [this.#resolveAddress(from, ref, address)];
    const isPointer = fragment === "" || fragment.startsWith("/");

    for (const base of bases) {
      const anchored = isPointer || keys.length > 1 ? undefined : search(base, (n) => isAnchor(n, fragment, base));
      if (anchored) return anchored;
      const found = pointer.reduce((node, key) => node.get(key), base);
      if (!found.exists) continue;
      if (!isPointer) this.#warn(from, `The $ref ${ref} lacks a slash after #, and is read as if it had one.`);
      return found;
    }
    throw new SpecError(from, `The $ref ${ref} points at nothing.`, FIX_REF);
  }

  #resolveAddress(from: SpecNode, ref: string, address: string): SpecNode {
    const named = this.#namedBySelf(from, address);
    if (named) return SpecNode.rootOf(named);
    const isUrl = URL_START.test(address);
    const file = path.resolve(path.dirname(from.document.file), decode(address).replaceAll("\\", "/"));
    const isFile = !isUrl && (this.documents.has(file) || fs.existsSync(file));

    const embedded = isFile ? undefined : schemaWithId(from, address);
    if (embedded) return embedded;
    const copy = isFile ? undefined : this.#localCopy(from, address);
    if (copy) return SpecNode.rootOf(copy);
    if (isUrl) {
      throw new SpecError(
        from,
        `The $ref ${ref} is a URL, which is never fetched. Keep a copy beside the spec.`,
        FIX_REF,
      );
    }
    if (!this.documents.has(file) && !this.#isAllowed(isFile ? fs.realpathSync(file) : file)) {
      throw new SpecError(from, `The $ref ${ref} leads out of both the whitelist's folder and the spec's.`, FIX_REF);
    }
    try {
      return SpecNode.rootOf(this.open(file));
    } catch (error) {
      if (!(error instanceof DiagnosticError) || error.diagnostic.place) throw error;
      throw new SpecError(from, `The $ref ${ref} cannot be read. ${error.message}`, FIX_REF);
    }
  }

  #isAllowed(file: string): boolean {
    return this.#folders.some((folder) => isInside(folder, file));
  }

  /** The referring file and the spec's main file, if they have a `$self`. */
  #withSelf(from: SpecNode): SpecDocument[] {
    const [main = from.document] = this.documents.values();
    return [from.document, main].filter((document) => selfOf(document) !== undefined);
  }

  #namedBySelf(from: SpecNode, address: string): SpecDocument | undefined {
    return this.#withSelf(from).find((document) => baseUriOf(document) === idOf(from, address));
  }

  /** The file that lies beside another as this address lies beside that one's `$self`. A URI may lack the extension. */
  #localCopy(from: SpecNode, address: string): SpecDocument | undefined {
    const wanted = URL.parse(idOf(from, address) ?? "");
    for (const document of this.#withSelf(from)) {
      const folder = URL.parse(".", baseUriOf(document));
      if (!wanted || !folder || wanted.protocol !== folder.protocol || wanted.host !== folder.host) continue;
      const relative = decode(path.posix.relative(folder.pathname, wanted.pathname));
      for (const extension of ["", ".yaml", ".yml", ".json"]) {
        const file = path.resolve(path.dirname(document.file), relative + extension);
        if (!fs.existsSync(file) || !fs.statSync(file).isFile() || !this.#isAllowed(fs.realpathSync(file))) continue;
        const copy = this.open(file);
        if (selfOf(copy) === undefined || baseUriOf(copy) === wanted.href) return copy;
      }
    }
    return undefined;
  }
}

/** An anchor belongs to the nearest `$id` around it. */
const isAnchor = (node: SpecNode, name: string, base: SpecNode) =>
  (node.fields.$anchor === name || node.fields.$dynamicAnchor === name) && idOf(node) === idOf(base);

function selfAndAncestors(node: SpecNode): SpecNode[] {
  return node.parent ? [node, ...selfAndAncestors(node.parent)] : [node];
}

/**
 * Where `#…` may start: the nearest schema with an `$id`, then the file. Last come schemas with definitions of
 * their own, since tools such as Pydantic paste whole JSON Schema documents into a spec.
 */
function basesOf(node: SpecNode): SpecNode[] {
  const ancestors = selfAndAncestors(node);
  return [
    ...ancestors.filter(({ fields }) => typeof fields.$id === "string").slice(0, 1),
    SpecNode.rootOf(node.document),
    ...ancestors.filter(({ fields }) => fields.$defs ?? fields.definitions),
  ];
}

const selfOf = (document: SpecDocument) => SpecNode.rootOf(document).text("$self");

const resolveUri = (base: string | undefined, uri: string) => URL.parse(uri, base)?.href.replace(/#$/, "");

const baseUriOf = (document: SpecDocument) => resolveUri(pathToFileURL(document.file).href, selfOf(document) ?? "");

/** The base URI at a node, by the `$id`s around it, or `relative` resolved against that. */
function idOf(node: SpecNode, relative = ""): string | undefined {
  const ids = selfAndAncestors(node).flatMap((ancestor) => ancestor.text("$id") ?? []);
  return [relative, ...ids].filter(Boolean).reduceRight(resolveUri, baseUriOf(node.document));
}

/** The schema in the same file whose `$id` is this address. */
function schemaWithId(from: SpecNode, address: string): SpecNode | undefined {
  const wanted = idOf(from, address);
  if (wanted === undefined) return undefined;
  return search(SpecNode.rootOf(from.document), (node) => typeof node.fields.$id === "string" && idOf(node) === wanted);
}
