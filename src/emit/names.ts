// What generated files and their exports are called.

// No tool's file can have these names, since a tool's name has no hyphen.
export const SHARED_MODULE = "shared-schemas";
export const OTHER_PATHS_MODULE = "other-paths";

const RESERVED_FILES = /^(index|con|prn|aux|nul|com\d|lpt\d)$/;

/** What a module cannot declare, and the index's own export. */
export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export exports
  extends false finally for function globalThis if implements import in instanceof interface let new null package
  private protected public require return static super switch this throw tools true try typeof undefined var void
  while with yield __esModule`.split(/\s+/),
);

/** Windows keeps some file names for devices. */
export function toolModule(name: string): string {
  return RESERVED_FILES.test(name) ? `${name}-tool` : name;
}

export function toolFileName(name: string): string {
  return `${toolModule(name)}.ts`;
}

/** The tool's name in camelCase. `exportNames` also tells apart tools that would share one. */
export function exportName(name: string): string {
  const camel = name.replace(/(?<=[^_])_+(.?)/g, (_, next: string) => next.toUpperCase());
  return RESERVED_WORDS.has(camel) ? `${camel}Tool` : camel;
}

/** Tool name → export. Where `top_10` meets `top10`, the longer keeps its underscores. */
export function exportNames(names: string[]): Map<string, string> {
  const taken = new Set(RESERVED_WORDS);
  const shortestFirst = names.toSorted((a, b) => a.length - b.length);
  return new Map(
    shortestFirst.map((name) => {
      let chosen = taken.has(exportName(name)) ? name : exportName(name);
      while (taken.has(chosen)) chosen += "_";
      taken.add(chosen);
      return [name, chosen];
    }),
  );
}

/** How a tool's types start. It is never how an export starts. */
export function typePrefix(exported: string): string {
  return exported.replace(/^./, (first) => (first === "_" ? "$_" : first.toUpperCase()));
}

/** A shared schema must not hide a global that generated code uses. */
export function sharedName(key: string): string {
  return ["Record", "RegExp", "Uint8Array", "Infinity", "NaN"].includes(key) ? `${key}_` : key;
}
