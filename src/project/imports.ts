// Reads what a file of code imports. esbuild cannot tell where an import stands, and drops those of types.
import type * as Morph from "ts-morph";
import { morph } from "./compiler.js";

export interface Import {
  /** Undefined if it is computed. */
  specifier: string | undefined;
  /** As esbuild names them, and `type` for what is gone when the code runs. */
  kind: "import-statement" | "dynamic-import" | "require-call" | "type";
  /** Where the specifier stands, with its quotes. */
  start: number;
  end: number;
}

export interface Imports {
  /** In the order of the text. */
  imports: Import[];
  /** It asks where it is, so it may do something else in another folder. */
  usesOwnLocation: boolean;
}

const OWN_LOCATION = ["__dirname", "__filename"];

/** What this node imports, if anything. */
function importAt(node: Morph.ts.Node): [Import["kind"], Morph.ts.Node | undefined] | undefined {
  const { ts } = morph();
  if (ts.isImportDeclaration(node))
    return [node.importClause?.isTypeOnly ? "type" : "import-statement", node.moduleSpecifier];
  if (ts.isExportDeclaration(node)) return [node.isTypeOnly ? "type" : "import-statement", node.moduleSpecifier];
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return ["type", node.argument.literal];
  if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference))
    return [node.isTypeOnly ? "type" : "require-call", node.moduleReference.expression];
  if (!ts.isCallExpression(node)) return undefined;
  if (node.expression.kind === ts.SyntaxKind.ImportKeyword) return ["dynamic-import", node.arguments[0]];
  const isRequire = ts.isIdentifier(node.expression) && node.expression.text === "require";
  return isRequire ? ["require-call", node.arguments[0]] : undefined;
}

export function importsOf(file: string, text: string): Imports {
  const { ts } = morph();
  const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
  const found: Imports = { imports: [], usesOwnLocation: false };

  // Generated code can nest deeper than the stack allows.
  const nodes: Morph.ts.Node[] = [source];
  for (const node of nodes) {
    const [kind, named] = importAt(node) ?? [];
    if (kind && named) {
      const specifier = ts.isStringLiteralLike(named) ? named.text : undefined;
      found.imports.push({ specifier, kind, start: named.getStart(source), end: named.end });
    }
    const isImportMeta = ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword;
    if (isImportMeta || (ts.isIdentifier(node) && OWN_LOCATION.includes(node.text))) found.usesOwnLocation = true;
    ts.forEachChild(node, (child) => void nodes.push(child));
  }
  found.imports.sort((a, b) => a.start - b.start);
  return found;
}
