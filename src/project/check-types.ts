// Type-checks what users wrote: hooks and workflows, each against its tool as it would be generated.
import { createRequire } from "node:module";
import path from "node:path";
import type * as Morph from "ts-morph";
import { type Diagnostic, placeAt } from "../diagnostics/diagnostic.js";
import { toolFileName } from "../emit/names.js";
import { groupBy } from "../review/group-by.js";
import { findUp } from "./files.js";
import type { Hook } from "./hooks.js";
import { neededFiles } from "./needed-files.js";
import type { Prepared } from "./prepare.js";

export type Checked = Pick<Prepared, "outDir" | "files" | "hooks">;

// `import` would first scan megabytes of CommonJS for the names that it exports.
const morph = (): typeof Morph => createRequire(import.meta.url)("ts-morph");

const CANNOT_FIND_MODULE = 2307;

/** What a hook needs from its project's tsconfig to be understood. How strict the check is does not depend on it. */
const INHERITED = [
  "paths",
  "pathsBasePath",
  "baseUrl",
  "configFilePath",
  "types",
  "typeRoots",
  "customConditions",
  "jsx",
  "jsxImportSource",
  "experimentalDecorators",
];

/** Each project's errors. Those under one tsconfig share a program, and those without hooks need none. */
export function checkTypes(projects: Checked[]): Diagnostic[][] {
  const hooked = projects.filter(({ hooks }) => hooks.length > 0);
  const errors = new Map<Checked, Diagnostic[]>();
  for (const [tsconfig, group] of groupBy(hooked, ({ outDir }) => findUp("tsconfig.json", outDir))) {
    const program = programOf(group, tsconfig);
    for (const project of group) errors.set(project, errorsOf(project, program));
  }
  return projects.map((project) => errors.get(project) ?? []);
}

function compilerOptions(tsconfig: string | undefined, dir: string): Morph.CompilerOptions {
  const { ts, getCompilerOptionsFromTsConfig } = morph();
  const own = tsconfig ? getCompilerOptionsFromTsConfig(tsconfig).options : {};
  return {
    types: ["*"],
    // Where the search for @types starts.
    configFilePath: path.join(dir, "tsconfig.json"),
    ...Object.fromEntries(Object.entries(own).filter(([key]) => INHERITED.includes(key))),
    strict: true,
    noImplicitAny: own.noImplicitAny ?? own.strict ?? true,
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    allowImportingTsExtensions: true,
    allowJs: true,
    skipLibCheck: true,
    noEmit: true,
  };
}

/** The hooks, what they import, and in memory only those generated files that all of this can mean. */
function programOf(projects: Checked[], tsconfig: string | undefined): Morph.Project {
  const options = compilerOptions(tsconfig, projects[0]?.outDir ?? "");
  const program = new (morph().Project)({ compilerOptions: options });
  const hookFiles = projects.flatMap(({ hooks }) => hooks.map(({ file }) => file));
  const code = usersCode(hookFiles, projects, options);
  for (const { outDir, files, hooks } of projects) {
    const hooked = hooks.map(({ tool }) => toolFileName(tool));
    for (const [name, text] of neededFiles(files, hooked, code))
      program.createSourceFile(path.join(outDir, name), text, { overwrite: true });
  }
  for (const file of hookFiles) program.addSourceFileAtPath(file);
  return program;
}

/** The text of these files and of all that they import, short of packages and generated files. */
function usersCode(entries: string[], projects: Checked[], options: Morph.CompilerOptions): string[] {
  const { ts } = morph();
  const isGenerated = (file: string) =>
    projects.some(({ outDir, files }) => path.dirname(file) === outDir && files.has(path.basename(file)));
  const cache = ts.createModuleResolutionCache("", (name) => name, options);
  const found = new Set(entries);
  const texts: string[] = [];
  for (const file of found) {
    const text = ts.sys.readFile(file) ?? "";
    texts.push(text);
    for (const { fileName } of ts.preProcessFile(text, true, true).importedFiles) {
      const { resolvedModule } = ts.resolveModuleName(fileName, file, options, ts.sys, cache);
      if (!resolvedModule || resolvedModule.isExternalLibraryImport) continue;
      const imported = path.resolve(resolvedModule.resolvedFileName);
      if (!isGenerated(imported)) found.add(imported);
    }
  }
  return texts;
}

function errorsOf({ outDir, hooks }: Checked, project: Morph.Project): Diagnostic[] {
  const toolFileOf = ({ tool }: Hook) => path.join(outDir, toolFileName(tool));
  const program = project.getProgram();
  const faults = [...new Set([...hooks.map(toolFileOf), ...hooks.map(({ file }) => file)])].flatMap((file) => {
    const source = project.getSourceFileOrThrow(file);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map((fault) => ({
      file,
      source,
      offset: fault.getStart() ?? 0,
      code: fault.getCode(),
      text: morph().ts.flattenDiagnosticMessageText(fault.compilerObject.messageText, "\n"),
    }));
  });

  if (faults.some(({ code, text }) => code === CANNOT_FIND_MODULE && /'(zod|toolmint\/runtime)'/.test(text))) {
    const message = "The hooks cannot be type-checked, since toolmint or zod is not installed where the tools are.";
    return [{ severity: "error", message, hint: "Run `npm install toolmint zod`." }];
  }

  return faults.map(({ file, source, offset, text }): Diagnostic => {
    const inCode = placeAt(file, source.getFullText(), offset);
    const ofTool = hooks.filter((hook) => toolFileOf(hook) === file);
    const misfit = ofTool.length > 0 ? hookAt(source, offset, ofTool) : undefined;
    if (misfit) {
      const { reference, tool, place } = misfit;
      return { severity: "error", message: `The hook ${reference} does not fit ${tool}: ${text}`, place, tool };
    }
    const inFile = hooks.filter((hook) => hook.file === file);
    const statement = source.getStatements().find((candidate) => candidate.getEnd() > offset);
    const broken = inFile.find(({ exportName }) => wordsOf(statement).includes(exportName)) ?? inFile[0];
    if (!broken) return { severity: "error", message: `The generated code does not compile: ${text}`, place: inCode };
    const where = `${broken.reference.split("#")[0]}:${inCode.line}:${inCode.column}`;
    const message = `The hook ${broken.reference} has a type error at ${where}: ${text}`;
    return { severity: "error", message, place: broken.place, tool: broken.tool };
  });
}

const wordsOf = (node: Morph.Node | undefined) => node?.getText().split(/[^\w$]+/) ?? [];

/** The hook that an error in a tool's file is about: the one in that property, or in that import. */
function hookAt(source: Morph.SourceFile, offset: number, hooks: Hook[]): Hook | undefined {
  const { SyntaxKind } = morph().ts;
  const node = source.getDescendantAtPos(offset);
  const imported = node?.getFirstAncestorByKind(SyntaxKind.ImportDeclaration);
  if (imported) return hooks.find(({ exportName }) => wordsOf(imported).includes(exportName));
  const property = node?.getFirstAncestorByKind(SyntaxKind.PropertyAssignment);
  const candidates = hooks.filter(({ key }) => key === property?.getName());
  if (candidates.length < 2) return candidates[0];
  // A tool has a `convert` for each field, in the whitelist's order or not.
  const local = wordsOf(property)[1];
  const named = source
    .getImportDeclarations()
    .flatMap((declaration) => declaration.getNamedImports())
    .find((each) => (each.getAliasNode() ?? each.getNameNode()).getText() === local);
  const file = path.resolve(named?.getImportDeclaration().getModuleSpecifierSourceFile()?.getFilePath() ?? "");
  return candidates.find((hook) => hook.exportName === named?.getName() && hook.file === file) ?? candidates[0];
}
