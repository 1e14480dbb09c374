// Tool plans → the text of the generated files.

import indexLayout from "../../templates/code/index.ts.hbs";
import otherPathsLayout from "../../templates/code/other-paths.ts.hbs";
import sharedLayout from "../../templates/code/shared-schemas.ts.hbs";
import type { Plan, SharedSchemas } from "../plan/types.js";
import { escapeText, literal, print, quote } from "./code.js";
import {
  exportName,
  exportNames,
  GENERATED_MARK,
  OTHER_PATHS_MODULE,
  SHARED_MODULE,
  sharedName,
  toolFileName,
  toolModule,
} from "./names.js";
import { FileScope } from "./scope.js";
import { hasManyOtherPaths, toolFile } from "./tool-file.js";
import { typeText } from "./types.js";
import { workflowFile } from "./workflow-file.js";
import { SCHEMA_MODULE, zodCode } from "./zod.js";

interface EmitOptions {
  importExtension: "js" | "ts" | "none";
  whitelistName: string;
  /** From a hook's path relative to the whitelist, to its path relative to the generated files. */
  hookImport(file: string): string;
  /** Of a tool's or workflow's entry in the lock. */
  lockDigest?: (name: string) => string;
}

/** File name → text. */
export function emitFiles(plan: Plan, options: EmitOptions): Map<string, string> {
  const header = `${GENERATED_MARK} from ${escapeText(options.whitelistName)}. Do not edit.`;
  const extension = options.importExtension === "none" ? "" : `.${options.importExtension}`;
  const sibling = (module: string) => `./${module}${extension}`;
  const names = [...plan.tools, ...plan.workflows].map(({ name }) => name).sort();
  const exports = exportNames(names);
  const locate = (name: string) => ({
    module: sibling(toolModule(name)),
    exported: exports.get(name) ?? exportName(name),
  });
  const optionsFor = (name: string) => ({
    header,
    sharedModule: sibling(SHARED_MODULE),
    otherPathsModule: sibling(OTHER_PATHS_MODULE),
    hookModule: (file: string) => hookModule(file, options),
    locate,
    exported: locate(name).exported,
    lockDigest: options.lockDigest?.(name),
  });
  const files = new Map<string, string>();
  const validators = new Set<string>();
  const otherPaths: string[] = [];

  for (const tool of plan.tools) {
    const { exported } = locate(tool.name);
    const file = toolFile(tool, optionsFor(tool.name));
    files.set(toolFileName(tool.name), file.text);
    for (const key of file.validators) validators.add(key);
    if (hasManyOtherPaths(tool)) {
      otherPaths.push(print([`export const ${exported}: string[] = `, literal(tool.reach.request.otherPaths), ";"]));
    }
  }
  for (const workflow of plan.workflows) {
    files.set(toolFileName(workflow.name), workflowFile(workflow, optionsFor(workflow.name)));
  }
  if (Object.keys(plan.schemas).length > 0)
    files.set(`${SHARED_MODULE}.ts`, sharedFile(plan.schemas, validators, header));
  if (otherPaths.length > 0) files.set(`${OTHER_PATHS_MODULE}.ts`, otherPathsLayout({ header, otherPaths }));
  const tools = names.map(locate).map(({ module, exported }) => ({ module: quote(module), exported }));
  return files.set("index.ts", indexLayout({ header, tools }));
}

function hookModule(file: string, { hookImport, importExtension }: EmitOptions): string {
  const path = hookImport(file);
  const specifier = /^\.\.?\//.test(path) ? path : `./${path}`;
  if (importExtension === "ts") return specifier;
  // A bundler tries .ts and .js by itself, but not .mts or .cts.
  const bare = importExtension === "none" ? specifier.replace(/\.[jt]sx?$/, "") : specifier;
  return bare.replace(/\.([cm]?)tsx?$/, ".$1js");
}

/** A type for every shared schema, and a validator for those that tools use, directly or through one another. */
function sharedFile(schemas: SharedSchemas, usedByTools: Iterable<string>, header: string): string {
  const keys = Object.keys(schemas).sort();
  const scope = new FileScope(keys.map(sharedName));
  for (const key of usedByTools) scope.sharedValidator(key);

  const validators = new Map<string, object>();
  // The set grows while it is walked, as one validator names another.
  for (const key of scope.validators) {
    const schema = schemas[key];
    if (!schema) throw new Error(`A plan refers to a shared schema that it lacks: ${key}`);
    const code = print([zodCode(schema, scope), ","], "  ");
    validators.set(key, { code, z: scope.zod, shared: scope.import(SCHEMA_MODULE, "shared") });
  }
  const declarations = keys.map((key) => ({
    name: sharedName(key),
    type: typeText(schemas[key] ?? {}, scope),
    validator: validators.get(key),
  }));
  return sharedLayout({ header, imports: scope.importLines(), declarations });
}
