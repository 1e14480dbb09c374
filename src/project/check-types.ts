// Type-checks what users wrote: hooks and workflows, each against its tool as it would be generated.
import path from "node:path";
import type * as Morph from "ts-morph";
import { type Diagnostic, placeAt } from "../diagnostics/diagnostic.js";
import { toolFileName } from "../emit/names.js";
import { groupBy } from "../runtime/maps.js";
import { morph } from "./compiler.js";
import { findUp } from "./files.js";
import type { Hook } from "./hooks.js";
import type { Prepared } from "./prepare.js";

type Checked = Pick<Prepared, "outDir" | "files" | "hooks">;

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

/** The disk, with the generated files as they would be written. */
function fileSystemWith(projects: Checked[]): Morph.FileSystemHost {
  const disk = new (morph().Project)().getFileSystem();
  const generated = (file: string) =>
    projects.find(({ outDir }) => outDir === path.resolve(file, ".."))?.files.get(path.basename(file));
  const overrides: Partial<Morph.FileSystemHost> = {
    readFileSync: (file, encoding) => generated(file) ?? disk.readFileSync(file, encoding),
    fileExistsSync: (file) => generated(file) !== undefined || disk.fileExistsSync(file),
    directoryExistsSync: (dir) =>
      projects.some(({ outDir }) => outDir === path.resolve(dir)) || disk.directoryExistsSync(dir),
  };
  return Object.assign(Object.create(disk), overrides);
}

const toolFileOf = (outDir: string, { tool }: Hook) => path.join(outDir, toolFileName(tool));

const checkedFiles = ({ outDir, hooks }: Checked) => [
  ...new Set([...hooks.map((hook) => toolFileOf(outDir, hook)), ...hooks.map(({ file }) => file)]),
];

/** It starts from the hooks and their tools, so the compiler reads only the generated files that those import. */
function programOf(projects: Checked[], tsconfig: string | undefined): Morph.Project {
  const program = new (morph().Project)({
    compilerOptions: compilerOptions(tsconfig, projects[0]?.outDir ?? ""),
    fileSystem: fileSystemWith(projects),
  });
  for (const file of projects.flatMap(checkedFiles)) program.addSourceFileAtPath(file);
  return program;
}

function errorsOf(checked: Checked, project: Morph.Project): Diagnostic[] {
  const { outDir, hooks } = checked;
  const program = project.getProgram();
  const faults = checkedFiles(checked).flatMap((file) => {
    const source = project.getSourceFileOrThrow(file);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map((fault) => ({
      file,
      source,
      offset: fault.getStart() ?? 0,
      code: fault.getCode(),
      text: morph().ts.flattenDiagnosticMessageText(fault.compilerObject.messageText, "\n"),
    }));
  });

  const missingModules = faults
    .filter(({ code }) => code === CANNOT_FIND_MODULE)
    .map(({ source, offset }) => source.getDescendantAtPos(offset)?.getText().slice(1, -1));
  if (missingModules.includes("zod") || missingModules.includes("toolmint/runtime")) {
    const message = "The hooks cannot be type-checked, since toolmint or zod is not installed where the tools are.";
    return [{ severity: "error", message, hint: "Run `npm install toolmint zod`." }];
  }

  return faults.map(({ file, source, offset, text }): Diagnostic => {
    const inCode = placeAt(file, source.getFullText(), offset);
    const ofTool = hooks.filter((hook) => toolFileOf(outDir, hook) === file);
    const misfit = ofTool.length > 0 ? hookAt(source, offset, ofTool) : undefined;
    if (misfit) {
      const { reference, tool, place } = misfit;
      return { severity: "error", message: `The hook ${reference} does not fit ${tool}: ${text}`, place, tool };
    }
    const inFile = hooks.filter((hook) => hook.file === file);
    const statement = source.getStatements().find((candidate) => candidate.getEnd() > offset);
    const broken = inFile.find(({ exportName }) => identifiersIn(statement).includes(exportName)) ?? inFile[0];
    if (!broken) return { severity: "error", message: `The generated code does not compile: ${text}`, place: inCode };
    const where = `${broken.reference.split("#")[0]}:${inCode.line}:${inCode.column}`;
    const message = `The hook ${broken.reference} has a type error at ${where}: ${text}`;
    return { severity: "error", message, place: broken.place, tool: broken.tool };
  });
}

const identifiersIn = (node: Morph.Node | undefined) =>
  node?.getDescendantsOfKind(morph().ts.SyntaxKind.Identifier).map((identifier) => identifier.getText()) ?? [];

/** The hook that an error in a tool's file is about: the one in that property, or in that import. */
function hookAt(source: Morph.SourceFile, offset: number, hooks: Hook[]): Hook | undefined {
  const { SyntaxKind } = morph().ts;
  const node = source.getDescendantAtPos(offset);
  const imported = node?.getFirstAncestorByKind(SyntaxKind.ImportDeclaration);
  if (imported) return hooks.find(({ exportName }) => identifiersIn(imported).includes(exportName));
  const property = node?.getFirstAncestorByKind(SyntaxKind.PropertyAssignment);
  const candidates = hooks.filter(({ key }) => key === property?.getName());
  if (candidates.length < 2) return candidates[0];
  // A tool has a `convert` for each field, in the whitelist's order or not.
  const local = identifiersIn(property)[1];
  const named = source
    .getImportDeclarations()
    .flatMap((declaration) => declaration.getNamedImports())
    .find((each) => (each.getAliasNode() ?? each.getNameNode()).getText() === local);
  const file = path.resolve(named?.getImportDeclaration().getModuleSpecifierSourceFile()?.getFilePath() ?? "");
  return candidates.find((hook) => hook.exportName === named?.getName() && hook.file === file) ?? candidates[0];
}
