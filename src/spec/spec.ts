import { type Diagnostic, orFault } from "../diagnostics/diagnostic.js";
import { getOrInsert } from "../runtime/maps.js";
import { findScheme, isHttpUrl, listedServer, readSecurity, schemeNodes } from "./access.js";
import { readErrorResponses, readProduces, readRequestBody, readSuccesses } from "./bodies.js";
import { type ListedOperation, operationsIn } from "./listing.js";
import { FaultyEntryError, once, SpecError, type SpecNode, tryRead } from "./node.js";
import { declaredParameters, readParameters } from "./parameters.js";
import { readPathTemplate } from "./path-template.js";
import type { Operation, OperationResponse, SecurityScheme, SpecContext } from "./types.js";

const namesIn = (security: Map<string, string[]>[] | undefined) => security?.map((schemes) => [...schemes.keys()]);

const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** A spec of any version. Nothing in it is read, or judged, until it is asked for. */
export class Spec {
  readonly #context: SpecContext;
  readonly #warnings: Map<unknown, Diagnostic>;
  readonly #items: Map<string, SpecNode>;
  readonly #listed = new Map<string, ListedOperation[]>();
  readonly #read = new Map<ListedOperation, Operation>();
  readonly #beforeOverlays: (() => Spec | undefined) | undefined;
  #byId?: Map<string, ListedOperation[]>;

  constructor(context: SpecContext, warnings: Map<unknown, Diagnostic>, beforeOverlays?: () => Spec | undefined) {
    this.#beforeOverlays = beforeOverlays;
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

  /** An operation's `security`, without reading the rest of it. Undefined also if it cannot be read. */
  securityOf({ node }: ListedOperation): Operation["security"] {
    return tryRead(() => namesIn(readSecurity(node, this.#context)));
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
        if (listed.id !== undefined) getOrInsert(this.#byId, listed.id, () => []).push(listed);
      }
    }
    const found = this.#byId.get(selector) ?? [];
    if (found.length === 0) this.#warnOfFaultyPathItems();
    return found;
  }

  /** An operation that cannot be found may be in a path item that cannot be listed. */
  #warnOfFaultyPathItems(): void {
    for (const route of this.paths) {
      const fault = orFault(() => this.#operationsAt(route));
      if (fault instanceof FaultyEntryError && !this.#warnings.has(route))
        this.#warnings.set(route, { ...fault.diagnostic, severity: "warning" });
    }
  }

  /** Throws `SpecError` where the operation has a fault with no single reading. */
  read(listed: ListedOperation): Operation {
    return getOrInsert(this.#read, listed, () => this.#readOperation(listed));
  }

  /** None if there are no overlays, or the operation is theirs. */
  successesBeforeOverlays({ id, method, path: route }: Operation): OperationResponse[] {
    const original = this.#beforeOverlays?.();
    const listed = original?.find(`${method} ${route}`)[0] ?? (id ? original?.find(id)[0] : undefined);
    return original && listed ? readSuccesses(listed.node, original.#context) : [];
  }

  #readOperation({ item, node, method, path: route }: ListedOperation): Operation {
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
      responses: once(() => readSuccesses(node, context)),
      errorResponses: once(() => readErrorResponses(node, context)),
      produces: () => readProduces(node, context),
      security: namesIn(security),
      scopes: security ?? [],
      server: server && isHttpUrl(server) ? server : undefined,
    };
  }

  #operationsAt(route: string): ListedOperation[] {
    const { references } = this.#context;
    return getOrInsert(this.#listed, route, () => operationsIn(route, this.#items.get(route) as SpecNode, references));
  }
}
