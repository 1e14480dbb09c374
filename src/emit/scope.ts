import { getOrInsert } from "../runtime/maps.js";
import { quote } from "./code.js";
import { RESERVED_WORDS, sharedName } from "./names.js";

const NAMESPACE = "*";
const GLOBALS = ["RegExp", "Infinity", "NaN"];

/** The names of one generated file, and the imports that it turns out to need. */
export class FileScope {
  /** The shared schemas whose validators this file uses. */
  readonly validators = new Set<string>();
  readonly #taken: Set<string>;
  /** Module → exported name → local name. */
  readonly #imports = new Map<string, Map<string, string>>();
  readonly #sharedModule: string | undefined;

  /** `sharedModule` is where the shared schemas are, unless they are in this very file. */
  constructor(exported: string[], sharedModule?: string) {
    this.#taken = new Set([...GLOBALS, ...exported]);
    this.#sharedModule = sharedModule;
  }

  /** A name that nothing else in the file has. */
  declare(wanted: string): string {
    let name = wanted;
    for (let count = 2; this.#taken.has(name) || RESERVED_WORDS.has(name); count++) name = `${wanted}${count}`;
    this.#taken.add(name);
    return name;
  }

  import(module: string, name: string, wanted = name): string {
    const names = getOrInsert(this.#imports, module, () => new Map<string, string>());
    return getOrInsert(names, name, () => this.declare(wanted));
  }

  importType(module: string, name: string): string {
    return this.import(module, `type ${name}`, name);
  }

  /** As a namespace, which lets a bundler drop the parts of zod that are not used. */
  get zod(): string {
    return this.import("zod", NAMESPACE, "z");
  }

  sharedType(key: string): string {
    if (!this.#sharedModule) return sharedName(key);
    return `${this.import(this.#sharedModule, NAMESPACE, "schemas")}.${sharedName(key)}`;
  }

  /** A shared schema's validator has the name of its type. */
  sharedValidator(key: string): string {
    this.validators.add(key);
    return this.sharedType(key);
  }

  /** Packages first, then files, each in order of name. */
  importLines(): string[] {
    const modules = [...this.#imports.keys()].sort();
    const isFile = (module: string) => Number(module.startsWith("."));
    return modules
      .sort((a, b) => isFile(a) - isFile(b))
      .map((module) => `import ${this.#clause(module)} from ${quote(module)};`);
  }

  #clause(module: string): string {
    const names = this.#imports.get(module) ?? new Map<string, string>();
    const onlyTypes = module === this.#sharedModule && this.validators.size === 0;
    const namespace = names.get(NAMESPACE);
    if (namespace) return `${onlyTypes ? "type " : ""}* as ${namespace}`;
    const bindings = [...names].map(([name, local]) =>
      name.replace(/^type /, "") === local ? name : `${name} as ${local}`,
    );
    return `{ ${bindings.sort().join(", ")} }`;
  }
}
