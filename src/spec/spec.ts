import path from "node:path";
import { type Diagnostic, DiagnosticError } from "../diagnostics/diagnostic.js";
import type { OperationSummary } from "../plan/types.js";
import { readErrorResponses, readRequestBody, readSuccesses } from "./bodies.js";
import type { SpecContext } from "./context.js";
import type { SpecDocument } from "./document.js";
import { FaultyEntryError, SpecError, SpecNode, tryRead, type Warn } from "./node.js";
import { declaredParameters, readParameters } from "./parameters.js";
import { readPathTemplate } from "./path-template.js";
import { References } from "./references.js";
import { SchemaReader } from "./schemas/reader.js";
import { findScheme, readSecurity, schemeNodes } from "./security.js";
import { isHttpUrl, listedServer } from "./servers.js";
import type { Operation, SecurityScheme } from "./types.js";

const METHODS = /^(get|put|post|patch|delete|head|options|trace|query)$/i;
const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
/** What API Gateway's `ANY` stands for, less the methods that are of no use to a tool. */
const ANY_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** An operation that has been found, and not yet read. */
export interface ListedOperation extends OperationSummary {
  item: SpecNode;
  node: SpecNode;
}

export interface SpecFiles {
  file: string;
  overlays?: string[];
  /** The whitelist's folder. A `$ref` may lead into it, as into the spec's own. */
  folder: string;
}

/** The version that a spec's main file states. Throws `DiagnosticError` unless toolmint reads that version. */
export function versionOf(document: SpecDocument): string {
  const root = SpecNode.rootOf(document);
  const version = root.text("openapi") ?? root.text("swagger");
  if (version !== undefined && /^(2(\.0)?|3(\.[012](\..*)?)?)$/.test(version)) return version;
  const message = version
    ? `Version ${version} is not one that toolmint reads.`
    : "This is not an OpenAPI document: it has no openapi or swagger key.";
  throw new DiagnosticError(message, {
    hint: (!version && document.strayTextHint) || "toolmint reads Swagger 2.0 and OpenAPI 3.0, 3.1 and 3.2.",
    place: document.placeOf([]),
  });
}

interface Loaded {
  spec: Spec;
  /** The overlays' errors. */
  faults: Diagnostic[];
}

/** A spec with its overlays → its first reading, its parsed files, those that loading opened, and the overlays' diagnostics. */
export type SpecCache = Map<
  string,
  { loaded: Loaded; parsed: Map<string, SpecDocument>; opened: string[]; overlayDiagnostics: Diagnostic[] }
>;

/** Reads the spec's main file and applies its overlays. */
export async function loadSpec(
  { file, overlays = [], folder }: SpecFiles,
  cache: SpecCache = new Map(),
): Promise<Loaded> {
  const key = JSON.stringify([file, ...overlays]);
  const known = cache.get(key);
  // Where a `$ref` may lead depends on the whitelist's folder, so a spec of several files shares only its parsing.
  if (known && ![...known.parsed.values()].some(({ mayReferToFiles }) => mayReferToFiles)) return known.loaded;

  const warnings = new Map<unknown, Diagnostic>();
  const warn: Warn = (node, message) => {
    const hint = `At ${node.jsonPath} in ${path.relative(folder, node.document.file)}.`;
    if (!warnings.has(hint + message)) warnings.set(hint + message, { severity: "warning", message, hint });
  };
  const { parsed, opened, overlayDiagnostics } = known ?? {
    parsed: new Map(),
    opened: [],
    overlayDiagnostics: [] as Diagnostic[],
  };
  const references = new References([folder, path.dirname(file)], warn, parsed);
  const document = references.open(file);
  for (const other of opened) references.open(other);
  for (const overlay of known ? [] : overlays) {
    const { applyOverlay } = await import("./overlay.js");
    overlayDiagnostics.push(...applyOverlay(overlay, document, references));
  }
  const faults = overlayDiagnostics.filter(({ severity }) => severity === "error");
  for (const warning of overlayDiagnostics.filter(({ severity }) => severity === "warning"))
    warnings.set(warning, warning);

  const isJsonSchema = /^3\.[12]/.test(versionOf(document));
  const root = SpecNode.rootOf(document);
  const components = root.get("definitions").uncheckedValue
    ? root.get("definitions")
    : root.get("components").get("schemas");
  const schemas = new SchemaReader(references, components, isJsonSchema, warn);
  const loaded = { spec: new Spec({ root, references, schemas, warn }, warnings), faults };
  cache.set(key, { loaded, parsed, opened: [...references.documents.keys()], overlayDiagnostics });
  return loaded;
}

/** A spec of any version. Nothing in it is read, or judged, until it is asked for. */
export class Spec {
  readonly #context: SpecContext;
  readonly #warnings: Map<unknown, Diagnostic>;
  readonly #items: Map<string, SpecNode>;
  readonly #listed = new Map<string, ListedOperation[]>();
  #byId?: Map<string, ListedOperation[]>;

  constructor(context: SpecContext, warnings: Map<unknown, Diagnostic>) {
    this.#context = context;
    this.#warnings = warnings;
    // Azure keeps the keys that differ only in their query under x-ms-paths.
    const items = ["x-ms-paths", "paths"].flatMap((key) =>
      context.references.resolve(context.root.get(key)).children(),
    );
    this.#items = new Map(items.filter(({ key }) => !key.startsWith("x-")).map((item) => [item.key, item]));
  }

  get title(): string | undefined {
    return this.#context.root.get("info").text("title");
  }

  /** The spec's own server, which may be relative. */
  get server(): string | undefined {
    return listedServer(this.#context.root);
  }

  /** Warnings about what has been read so far. */
  get warnings(): Diagnostic[] {
    const documents = [...this.#context.references.documents.values()];
    return [...documents.flatMap(({ warning }) => warning ?? []), ...this.#warnings.values()];
  }

  /** The files that have been read so far. */
  get files(): string[] {
    return [...this.#context.references.documents.keys()];
  }

  get paths(): string[] {
    return [...this.#items.keys()];
  }

  get schemeNames(): string[] {
    return schemeNodes(this.#context).map(({ key }) => key);
  }

  scheme(name: string): SecurityScheme | undefined {
    return findScheme(name, this.#context);
  }

  /** Every operation, but for those of path items that cannot be read. */
  operations(): ListedOperation[] {
    return this.paths.flatMap((route) => this.tryOperationsAt(route) ?? []);
  }

  tryOperationsAt(route: string): ListedOperation[] | undefined {
    return tryRead(() => this.#operationsAt(route));
  }

  /** The operations that an operationId or `METHOD /path` names: one, unless the spec repeats an id. */
  find(selector: string): ListedOperation[] {
    const [, method, route] = /^(\S+)\s+(\S.*)$/.exec(selector.trim()) ?? [];
    if (route && this.#items.has(route)) {
      const operations = this.#operationsAt(route);
      const exact = operations.filter((listed) => listed.method === method);
      return exact.length > 0
        ? exact
        : operations.filter((listed) => listed.method.toUpperCase() === method?.toUpperCase());
    }
    if (!this.#byId) {
      this.#byId = new Map();
      for (const listed of this.operations()) {
        if (listed.id !== undefined) this.#byId.set(listed.id, [...(this.#byId.get(listed.id) ?? []), listed]);
      }
    }
    const found = this.#byId.get(selector) ?? [];
    if (found.length === 0) this.#warnOfFaultyPathItems();
    return found;
  }

  /** An operation that cannot be found may be in a path item that cannot be listed. */
  #warnOfFaultyPathItems(): void {
    for (const route of this.paths) {
      try {
        this.#operationsAt(route);
      } catch (error) {
        if (!(error instanceof DiagnosticError)) throw error;
        if (error instanceof FaultyEntryError && !this.#warnings.has(route))
          this.#warnings.set(route, { ...error.diagnostic, severity: "warning" });
      }
    }
  }

  /** Throws `SpecError` where the operation has a fault with no single reading. */
  read({ item, node, method, path: route }: ListedOperation): Operation {
    const context = this.#context;
    const template = readPathTemplate(route);
    if (/[{}]/.test(template.template.replace(/\{[^{}]+\}/g, "")))
      throw new SpecError(item, `The path ${route} has a stray brace.`);
    if (!HTTP_TOKEN.test(method))
      throw new SpecError(node, `${JSON.stringify(method)} is not an HTTP method.`, "remove: true");
    const security = readSecurity(node, context);
    const declared = declaredParameters(item, node, context);
    const server = listedServer(context.root, node, item);
    return {
      id: node.text("operationId"),
      method,
      path: route,
      deprecated: node.flag("deprecated"),
      template: template.template,
      summary: node.text("summary"),
      description: node.text("description") ?? item.text("summary") ?? item.text("description"),
      parameters: readParameters(declared, template, node, context),
      body: readRequestBody(node, declared, context),
      responses: () => readSuccesses(node, context),
      errorResponses: () => readErrorResponses(node, context),
      security: security.map((schemes) => [...schemes.keys()]),
      scopes: security,
      server: server && isHttpUrl(server) ? server : undefined,
    };
  }

  #operationsAt(route: string): ListedOperation[] {
    const known = this.#listed.get(route);
    if (known) return known;
    const { references } = this.#context;
    const item = references.resolve(this.#items.get(route) as SpecNode);
    const listed = operationNodes(item).map(([method, entry]): ListedOperation => {
      const node = references.resolve(entry);
      // A faulty entry must not hide the operation. Reading the operation reports it.
      const text = (key: string) => (node.get(key).isFaulty ? String(node.get(key).uncheckedValue) : node.text(key));
      return {
        id: text("operationId"),
        method,
        path: route,
        // Finding an operation by its id lists them all, and needs no more of them.
        get summary() {
          return text("summary") ?? text("description");
        },
        get tags() {
          return node.get("tags").isFaulty ? [] : node.texts("tags");
        },
        get deprecated() {
          return !node.get("deprecated").isFaulty && node.flag("deprecated");
        },
        item,
        node,
      };
    });
    this.#listed.set(route, listed);
    return listed;
  }
}

function operationNodes(item: SpecNode): [method: string, node: SpecNode][] {
  const stated = [
    ...item.children().filter(({ key }) => METHODS.test(key)),
    ...item.get("additionalOperations").children(),
  ];
  // An additional method is sent as it is spelled, since HTTP's methods are case-sensitive.
  const byMethod = new Map(stated.map((node) => [METHODS.test(node.key) ? node.key.toUpperCase() : node.key, node]));
  const anyMethod = item.get("x-amazon-apigateway-any-method");
  for (const method of anyMethod.exists ? ANY_METHODS : []) if (!byMethod.has(method)) byMethod.set(method, anyMethod);
  return [...byMethod];
}
