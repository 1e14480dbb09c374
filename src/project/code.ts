// Follows the imports of hooks and workflows, and gives the lock a digest of each of the project's files among them.
import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { sha256 } from "#platform";
import { type Diagnostic, placeAt } from "../diagnostics/diagnostic.js";
import { decodeText } from "../diagnostics/read-text.js";
import { OTHER_PATHS_MODULE, SHARED_MODULE, toolModule } from "../emit/names.js";
import { codeFileOf, type LockedCode, type LockedFile } from "../review/code.js";
import type { Whitelist } from "../whitelist/load.js";
import { repositoryRoot } from "../whitelist/locate.js";
import { isFile, isInside, realPath, relativePath } from "./files.js";
import { isIgnored } from "./git.js";
import type { Hook } from "./hooks.js";
import { type Import, type Imports, importsOf } from "./imports.js";
import { outDirOf, sourceOf } from "./out-dir.js";
import { isKept, type Resolve, type Resolved, resolveImports } from "./resolve-imports.js";

export interface Code {
  locked: LockedCode;
  /** Real and absolute. */
  files: string[];
  /** An error for each import that may lead to code which the lock does not cover. */
  gaps: Diagnostic[];
}

/** Where an import leads: to a file of the project, or to something that is known by a name wherever the importer is. */
interface Destination {
  file?: string;
  /** What a move leaves as it is. Beside a file, that is a suffix such as `?raw`. */
  name: string;
}

/** Why an import cannot be followed. */
type Gap = Pick<Diagnostic, "message" | "hint">;

export const SCRIPT = /\.[cm]?[jt]sx?$/i;
const RELATIVE = /^\.\.?(\/|$)/;
/** Such as `cloudflare:workers` or `npm:zod`, which a platform provides. */
const OF_PLATFORM = /^(?!file:)[a-z][a-z0-9+.-]+:/;
/** What generated code needs anyway, whether or not it is installed yet. */
const PEERS = /^(toolmint|zod)(\/|$)/;
const INSTALLED = /^.*(?:^|\/)node_modules\/((?:@[^/]+\/)?[^/]+)/;
const ERASED = { name: "" };

/** The same on every system. Bytes that are not text are kept apart, one character each. */
export function codeText(bytes: Buffer): string {
  const { text, invalidAt } = decodeText(bytes);
  return invalidAt === undefined ? text.replace(/\r\n?/g, "\n") : bytes.toString("latin1").replaceAll("\r\n", "\n");
}

interface Source extends Imports {
  /** Its key in the lock. */
  name: string;
  file: string;
  text: string;
}

function readSource(name: string, file: string): Source {
  const bytes = fs.readFileSync(file);
  const isScript = SCRIPT.test(file);
  const text = isScript || !bytes.includes(0) ? codeText(bytes) : bytes.toString("base64");
  return { name, file, text, ...(isScript ? importsOf(file, text) : { imports: [], usesOwnLocation: false }) };
}

/** It need not be found on disk. */
const isProvided = (specifier: string) => isBuiltin(specifier) || OF_PLATFORM.test(specifier) || PEERS.test(specifier);

const needsResolving = ({ kind, specifier }: Import) => kind !== "type" && specifier !== undefined;

class CodeReader {
  readonly code: Code = { locked: {}, files: [], gaps: [] };
  readonly #dir: string;
  readonly #root: string | undefined;
  readonly #outDir: string;
  readonly #generated: Set<string>;

  constructor(whitelist: Whitelist) {
    this.#dir = realPath(whitelist.dir);
    this.#root = repositoryRoot(this.#dir);
    this.#outDir = outDirOf(whitelist);
    this.#generated = new Set(["index", SHARED_MODULE, OTHER_PATHS_MODULE, ...whitelist.toolNames.map(toolModule)]);
  }

  async read(hooks: Hook[]): Promise<Code> {
    const seen = new Set<string>();
    let names = hooks.map(({ reference }) => codeFileOf(reference));
    // One step of imports at a time, since they are resolved together.
    while (names.length > 0) {
      const sources = [...new Set(names)].flatMap((name) => {
        const file = path.resolve(this.#dir, name);
        return seen.has(name) || !isFile(file) ? [] : readSource(name, realPath(file));
      });
      const importers = new Map(sources.map(({ file, imports }) => [file, imports.filter(needsResolving)]));
      const resolve = await resolveImports(this.#dir, importers);
      names = [];
      for (const source of sources) {
        const locked = await this.#lockedFile(source, resolve);
        seen.add(source.name);
        this.code.locked[source.name] = locked;
        this.code.files.push(source.file);
        names.push(...(locked.imports ?? []));
      }
    }
    return this.code;
  }

  #nameOf = (file: string) => codeFileOf(relativePath(this.#dir, file));

  /** The digest leaves out the paths that a move rewrites. Where they lead is in `imports`, in their order. */
  async #lockedFile({ file, text, imports, usesOwnLocation }: Source, resolve: Resolve): Promise<LockedFile> {
    const parts: unknown[] = [path.extname(file), usesOwnLocation ? this.#nameOf(file) : ""];
    const files: string[] = [];
    let offset = 0;
    for (const each of imports) {
      const { start, end } = each;
      const destination = await this.#follow(each, file, resolve(file, each));
      if ("message" in destination) {
        this.code.gaps.push({ severity: "error", ...destination, place: placeAt(file, text, start) });
        continue;
      }
      parts.push(text.slice(offset, start), destination.name, destination.file !== undefined);
      if (destination.file) files.push(destination.file);
      offset = end;
    }
    parts.push(text.slice(offset));

    const twin = twinOf(file);
    if (twin && !(await isBuildOutput(twin))) files.push(twin);
    const digest = sha256(JSON.stringify(parts)).slice(0, 32);
    return { digest, ...(files.length > 0 && { imports: files.map(this.#nameOf) }) };
  }

  async #follow({ specifier, kind }: Import, file: string, resolved?: Resolved): Promise<Destination | Gap> {
    if (kind === "type") return ERASED;
    if (specifier === undefined) {
      return {
        message: "A hook reaches this import, whose path is computed, so the lock cannot cover what it loads.",
        hint: "Write each path that it may load as a literal.",
      };
    }
    // An alias can point any name at a file of the project.
    if (isProvided(specifier) && !(resolved && (await this.#isOwn(resolved.file)))) return { name: specifier };
    if (resolved) return this.#destinationOf(specifier, resolved);
    const unwritten = RELATIVE.test(specifier) && this.#generatedAt(realPath(path.resolve(file, "..", specifier)));
    if (unwritten) return unwritten;
    if (kind === "import-statement" && !(await isKept(file, specifier))) return ERASED;
    return {
      message: `A hook reaches this import of ${specifier}, which cannot be found, so the lock cannot cover it.`,
      hint: "Install or build it, or give its alias to tsconfig's paths. Then run `toolmint generate`.",
    };
  }

  /** Neither installed nor built. */
  async #isOwn(file: string): Promise<boolean> {
    const top = this.#root ?? this.#dir;
    return isFile(file) && isInside(top, file) && !INSTALLED.test(relativePath(top, file)) && !(await isIgnored(file));
  }

  async #destinationOf(specifier: string, { file, suffix }: Resolved): Promise<Destination> {
    const source = (await isBuildOutput(file)) ? (twinOf(file) as string) : file;
    // `check` vouches only for the .ts files that carry toolmint's first line.
    const generated = source.endsWith(".ts") && sourceOf(source) && this.#generatedAt(source);
    if (generated) return generated;
    if (!RELATIVE.test(specifier)) {
      const installed = INSTALLED.exec(relativePath(this.#dir, file))?.[1];
      const isLinkedIn = this.#root !== undefined && !isInside(this.#root, file);
      // An alias can be pointed at another package.
      if (installed || isLinkedIn) return { name: `${specifier} in ${installed ?? "a link"}` };
    }
    return { file: source, name: suffix };
  }

  /** The lock itself says what the generated files hold, and they may not have been written yet. */
  #generatedAt(file: string): Destination | undefined {
    const module = relativePath(this.#outDir, file).replace(/\.[jt]s$/, "") || "index";
    return this.#generated.has(module) ? { name: `generated ${module}` } : undefined;
  }
}

/** `rules.js` beside `rules.ts`, or the reverse. Loaders differ on which of them `./rules.js` means. */
function twinOf(file: string): string | undefined {
  const twin = file.replace(/\.([cm]?)([jt])(sx?)$/, (_, kind, first, rest) => {
    return `.${kind}${first === "j" ? "t" : "j"}${rest}`;
  });
  return twin !== file && isFile(twin) ? twin : undefined;
}

/** Compiled in place from its twin, and ignored by git: some checkouts have it, and others do not. */
async function isBuildOutput(file: string): Promise<boolean> {
  return /\.[cm]?jsx?$/.test(file) && twinOf(file) !== undefined && isIgnored(file);
}

export const readCode = (whitelist: Whitelist, hooks: Hook[]) => new CodeReader(whitelist).read(hooks);
