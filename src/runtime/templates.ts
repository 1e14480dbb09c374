// toolmint/runtime/templates: the whitelist's text templates.
// The package's main file requires "fs", which fails in an ES module bundle.
import Handlebars from "handlebars/dist/cjs/handlebars.js";
import type { Template } from "./descriptor.js";
import { oneLine } from "./escape.js";

const engine = Handlebars.create();
/** Stated, so that Handlebars refuses silently and does not write to the console. */
const OWN_PROPERTIES_ONLY = { allowProtoPropertiesByDefault: false, allowProtoMethodsByDefault: false };

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

engine.registerHelper({ $raw: textOf, $line: (value: unknown) => oneLine(textOf(value)), log: () => "" });

/** Passes `{{x}}` through `$line` and `{{{x}}}` through `$raw`, in place of HTML escaping. */
function wrapValues(program: hbs.AST.Program | undefined): void {
  for (const statement of program?.body ?? []) {
    if (statement.type === "BlockStatement") {
      wrapValues((statement as hbs.AST.BlockStatement).program);
      wrapValues((statement as hbs.AST.BlockStatement).inverse);
    } else if (statement.type === "MustacheStatement") {
      const { path, params, hash, escaped, loc } = statement as hbs.AST.MustacheStatement;
      const helper = escaped ? "$line" : "$raw";
      Object.assign(statement, {
        path: { type: "PathExpression", data: false, depth: 0, parts: [helper], original: helper, loc },
        params: [params.length > 0 ? { type: "SubExpression", path, params, hash, loc } : path],
        hash: undefined,
      });
    }
  }
}

/** The source is compiled when it is first rendered. */
export function template(source: string): Template {
  let compiled: Handlebars.TemplateDelegate | undefined;
  return {
    source,
    render(values) {
      if (!compiled) {
        const program = Handlebars.parseWithoutProcessing(source);
        wrapValues(program);
        compiled = engine.compile(program, { noEscape: true, preventIndent: true });
      }
      return compiled(values, OWN_PROPERTIES_ONLY);
    },
  };
}
