// The folder of generated tools: how it differs from a plan, which of its files are ours, and which zod it gets.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { displayPath } from "../diagnostics/render.js";
import { GENERATED_MARK, OTHER_PATHS_MODULE, SHARED_MODULE, toolFileName } from "../emit/names.js";
import type { Lock } from "../review/lock.js";
import { DESCRIPTOR_FORMAT } from "../runtime/descriptor.js";
import type { Whitelist } from "../whitelist/load.js";
import { type FileWrite, realPath } from "./files.js";

export const outDirAt = (dir: string, outDir = "generated") => realPath(path.resolve(dir, outDir));

export const outDirOf = ({ dir, data }: Whitelist) => outDirAt(dir, data.outDir);

/** A file's text as generated, whatever a checkout or an editor did to its line ends. */
const readNormalised = (file: string) => new TextDecoder().decode(fs.readFileSync(file)).replaceAll("\r\n", "\n");

/** A copy that someone saved under another name has our first line too, but we did not write it. */
function hasItsOwnName(name: string, text: string): boolean {
  if (["index", SHARED_MODULE, OTHER_PATHS_MODULE].some((module) => name === `${module}.ts`)) return true;
  // The first name in what it exports. The project's formatter may have changed its quotes and its layout.
  const tool = /^export const [^{]*\{[^{]*?\bname: ["'](\w+)["']/m.exec(text)?.[1];
  return tool !== undefined && toolFileName(tool) === name;
}

/** A merge may have put its conflict around the first line too. */
const CONFLICT_START = /^<{7} .*\n/;

/** The text of a file that toolmint wrote. */
function generatedText(file: string): string | undefined {
  const text = fs.lstatSync(file).isFile() ? readNormalised(file) : "";
  return text.startsWith(GENERATED_MARK, CONFLICT_START.exec(text)?.[0].length) ? text : undefined;
}

function ownerOf(text: string, outDir: string): string | undefined {
  const header = text.replace(CONFLICT_START, "").slice(GENERATED_MARK.length);
  const named = /^ from (.+)\. Do not edit\.\n/.exec(header)?.[1];
  return named && path.resolve(outDir, named);
}

const HEADER_BYTES = 512;

/** The whitelist that a generated file names as its source. Undefined for any other file. */
export function sourceOf(file: string): string | undefined {
  // Every file of a repository is asked, so only its start is read.
  const start = Buffer.alloc(HEADER_BYTES);
  const descriptor = fs.openSync(file, "r");
  try {
    fs.readSync(descriptor, start);
  } finally {
    fs.closeSync(descriptor);
  }
  const text = start.includes(GENERATED_MARK) ? generatedText(file) : undefined;
  return text && ownerOf(text, path.dirname(file));
}

/** Removes this whitelist's tools from the folders that its old locks name. */
export function leftBehind(whitelist: Whitelist, oldLocks: Lock[]): FileWrite[] {
  const folders = new Set(oldLocks.map(({ outDir }) => outDirAt(whitelist.dir, outDir)));
  folders.delete(outDirOf(whitelist));
  const isOwn = (file: string) => {
    const text = generatedText(file);
    const owner = text && hasItsOwnName(path.basename(file), text) && ownerOf(text, path.dirname(file));
    return owner && realPath(owner) === realPath(whitelist.file);
  };
  return [...folders]
    .filter((dir) => fs.existsSync(`${dir}/.`))
    .flatMap((dir) => fs.readdirSync(dir).map((name) => path.join(dir, name)))
    .filter((file) => file.endsWith(".ts") && isOwn(file))
    .sort()
    .map((file) => ({ file, action: "remove" }));
}

export function compareOutDir(whitelist: Whitelist, files: Map<string, string>) {
  const outDir = outDirOf(whitelist);
  const writes: FileWrite[] = [];
  const removals: FileWrite[] = [];
  let hasTools = false;
  const faults = new Map<string, Diagnostic>();
  const refuse = (message: string, hint: string) =>
    faults.set(message, { severity: "error", message, hint, place: whitelist.placeOf("outDir") });

  function read(file: string): string | undefined {
    const text = generatedText(file);
    hasTools ||= text !== undefined;
    return text;
  }

  function claim(text: string) {
    // The files of a whitelist that was renamed or removed pass to this one.
    const owner = ownerOf(text, outDir);
    if (owner && fs.existsSync(owner) && realPath(owner) !== realPath(whitelist.file)) {
      const message = `${displayPath(outDir)} holds the tools of ${displayPath(owner)}.`;
      refuse(message, "An outDir belongs to one whitelist. Give this one its own.");
    }
    if (Number(/^ {2}format: (\d+),$/m.exec(text)?.[1]) > DESCRIPTOR_FORMAT) {
      refuse(`A newer release of toolmint wrote ${displayPath(outDir)}.`, "Upgrade toolmint.");
    }
  }

  const exists = fs.existsSync(outDir);
  if (exists && !fs.statSync(outDir).isDirectory()) {
    refuse(`The outDir ${displayPath(outDir)} is a file.`, "Name a folder.");
    return { changes: [], hasTools, diagnostics: [...faults.values()] };
  }

  for (const [name, content] of files) {
    const file = path.join(outDir, name);
    if (!exists || !fs.lstatSync(file, { throwIfNoEntry: false })) {
      writes.push({ file, action: "add", content });
      continue;
    }
    const text = read(file);
    if (text === content) continue;
    if (text === undefined) {
      const message = `${displayPath(file)} is in the way, and toolmint did not write it.`;
      refuse(message, "Move it, or give the tools a folder of their own with outDir.");
    } else claim(text);
    writes.push({ file, action: "change", content });
  }

  for (const name of exists ? fs.readdirSync(outDir).sort() : []) {
    const file = path.join(outDir, name);
    const text = name.endsWith(".ts") && !files.has(name) ? read(file) : undefined;
    if (text === undefined || !hasItsOwnName(name, text)) continue;
    claim(text);
    removals.push({ file, action: "remove" });
  }
  // The index is written last and removals follow it, so it never names a file that is not there.
  return { changes: [...writes, ...removals], hasTools, diagnostics: [...faults.values()] };
}

function zodVersionAt(dir: string): string | undefined {
  try {
    return createRequire(path.join(dir, "index.js"))("zod/package.json").version;
  } catch {
    return undefined;
  }
}

/** Under zod 3 the tools fail in ways that do not name the cause. With no zod at all, there is nothing to say yet. */
export function checkZod(outDir: string, severity: Diagnostic["severity"]): Diagnostic[] {
  const version = zodVersionAt(outDir);
  if (version === undefined || version.startsWith("4.")) return [];
  const message = `Generated tools need zod 4, but zod ${version} is installed.`;
  return [{ severity, message, hint: "Install zod@4: older code can import zod/v3 from it." }];
}
