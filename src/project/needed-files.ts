// The part of the generated files that some code can mean. The compiler reads all that an index exports, used or not.
import { typePrefix } from "../emit/names.js";

const INDEX = "index.ts";
const INDEXED = /^import \{ (\S+) \} from "\.\/([\w-]+)[^"]*";$/gm;
const SIBLING = /^import .* from "\.\/([\w-]+)(?:\.[jt]s)?";$/gm;
const TYPE_SUFFIX = /(Input|Output|Answer|Context|Workflow)$/;

/** Takes `tools` from a module, by name or through a namespace. A workflow's own `tools` is neither. */
const TAKES_TOOLS = [
  /\{[^{}]*\btools\b[^{}]*\}\s*(from\b|=\s*await import\b)/,
  /(?:\*\s*as\s+([\w$]+)|([\w$]+)\s*=\s*await import\b)[\s\S]*(\b\1\2\s*(\.|\[.)tools\b|\btools\b[^{}]*\}\s*=\s*\1\2\b)/,
  /\bimport\([^()]*\)\)?\.tools\b/,
];

/** File name → text: `wanted`, each tool that `code` names, what those import, and an index of no others. */
export function neededFiles(files: Map<string, string>, wanted: string[], code: string[]): Map<string, string> {
  if (code.some((text) => TAKES_TOOLS.some((pattern) => pattern.test(text)))) return files;
  const words = new Set(code.flatMap((text) => text.match(/[\w$]+/g) ?? []));
  const prefixes = new Set([...words].map((word) => word.replace(TYPE_SUFFIX, "")));
  const named = [...(files.get(INDEX) ?? "").matchAll(INDEXED)]
    .filter(([, exported = ""]) => words.has(exported) || prefixes.has(typePrefix(exported)))
    .map(([, , module]) => module);
  const imported = code.flatMap((text) => [...text.matchAll(/\/([\w-]+)(?:\.[jt]s)?["']/g)].map(([, name]) => name));

  const needed = new Map([
    [INDEX, `export {};\n${named.map((module) => `export * from "./${module}.js";\n`).join("")}`],
  ]);
  const names = new Set([...wanted, ...[...named, ...imported].map((module) => `${module}.ts`)]);
  // The set grows while it is walked.
  for (const name of names) {
    const text = files.get(name);
    if (name === INDEX || text === undefined) continue;
    needed.set(name, text);
    for (const [, module] of text.matchAll(SIBLING)) names.add(`${module}.ts`);
  }
  return needed;
}
