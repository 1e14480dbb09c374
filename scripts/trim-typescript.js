// openapi-typescript builds types with TypeScript's node factory and prints them with its printer. Loading the whole
// compiler for that would take longer than generating does, so only those two are bundled.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { version as esbuildVersion, transform } from "esbuild";
import { patchPackage } from "./patch-package.js";

/** What src/emit/types.ts reads from the compiler, and openapi-typescript for the schemas that it is given there. */
const KEPT = [
  "addSyntheticLeadingComment",
  "createPrinter",
  "EmitHint",
  "factory",
  "isArrayTypeNode",
  "isTupleTypeNode",
  "NewLineKind",

  "SyntaxKind",
];

// The named exports make esbuild fail on a name that the compiler no longer declares.
const EXPORTS = `
export { ${KEPT} };
export default { ${KEPT} };`;

/** The compiler is one big function. This makes its body an ES module, from which esbuild can drop what is unused. */
async function asModule(source) {
  const { default: ts } = await import("typescript");
  const file = ts.createSourceFile("typescript.js", source, ts.ScriptTarget.Latest);
  const statements = file.statements.find(ts.isExpressionStatement)?.expression.expression?.expression?.body
    ?.statements;
  if (!statements) throw new Error("found no function around the compiler.");

  // Of the statements that fill namespaces and export tables, the printer needs one: `Debug`, with its assertions.
  const debug = statements.find((statement) => statement.getText(file).endsWith("(Debug || (Debug = {}));"));
  if (!debug) throw new Error("found no Debug namespace.");

  // esbuild keeps an unused variable unless it is told that computing the value has no side effect.
  const droppable = ({ name, initializer }) =>
    `var ${name.getText(file)}${initializer ? ` = /* @__PURE__ */ (() => (${initializer.getText(file)}))()` : ""};`;
  const declarations = statements.flatMap((statement) => {
    if (ts.isVariableStatement(statement)) return statement.declarationList.declarations.map(droppable);
    return ts.isFunctionDeclaration(statement) || statement === debug ? statement.getText(file) : [];
  });
  return `${declarations.join("\n")}\n${EXPORTS}`;
}

/** The compiler's messages are half of what remains. They are one object, which esbuild keeps or drops whole. */
function withoutUnusedMessages(code) {
  const used = new Set(code.match(/(?<=\bDiagnostics\.)\w+/g));
  const trimmed = code.replace(/^ {2}(\w+): diag\(.*?\),?\n/gms, (entry, name) => (used.has(name) ? entry : ""));
  if (trimmed === code) throw new Error("found no table of messages.");
  return trimmed;
}

async function trim(source) {
  const used = await transform(await asModule(source), { format: "esm", treeShaking: true });
  const { code } = await transform(withoutUnusedMessages(used.code), { format: "esm", minify: true });
  return code;
}

/** Trimming takes seconds, so its result is kept until the compiler, esbuild or this file changes. */
async function trimWithCache(source) {
  const thisFile = fs.readFileSync(new URL(import.meta.url));
  const key = createHash("sha256").update(source).update(esbuildVersion).update(thisFile).digest("hex");
  const cached = `node_modules/.cache/trimmed-typescript-${key}.js`;
  if (!fs.existsSync(cached)) {
    // Written under another name first, so that a build beside this one never reads half a file.
    const draft = `${cached}.${process.pid}`;
    fs.mkdirSync(path.dirname(cached), { recursive: true });
    fs.writeFileSync(draft, await trim(source));
    fs.renameSync(draft, cached);
  }
  return fs.readFileSync(cached, "utf8");
}

export const trimTypeScript = patchPackage("typescript", "5.9.3", { "lib/typescript.js": trimWithCache });
