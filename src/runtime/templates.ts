// toolmint/runtime/templates: the whitelist's Handlebars templates. Handlebars parses them, and they are interpreted
// here, because its compiler needs `eval`, which workers forbid.
import { parse } from "handlebars/lib/handlebars/compiler/base.js";
import type { Template } from "./descriptor.js";
import { oneLine } from "./escape.js";
import { blockParameterOf, pathOf } from "./template-paths.js";

type Call = Pick<hbs.AST.SubExpression, "params"> & { path: hbs.AST.Expression };

interface Scope {
  /** `this`, then `..` and so on. */
  contexts: unknown[];
  /** What `@` reads, then `@../`. */
  frames: object[];
  /** From `as |name|`. */
  named: Map<string, unknown> | undefined;
}

/** The source is parsed when it is first rendered. */
export function template(source: string): Template {
  let program: hbs.AST.Program | undefined;
  return {
    source,
    render(values) {
      program ??= parse(source);
      return render(program, { contexts: [values], frames: [{ root: values }], named: undefined });
    },
  };
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

/** Nothing inherited is read. A string has its `length` too. */
const fieldOf = (value: unknown, key: string): unknown =>
  value != null && Object.hasOwn(value, key) ? (value as Record<string, unknown>)[key] : undefined;

function evaluate(expression: hbs.AST.Expression | undefined, scope: Scope): unknown {
  if (expression?.type === "SubExpression") return call(expression as hbs.AST.SubExpression, scope);
  if (expression?.type !== "PathExpression") return (expression as hbs.AST.StringLiteral | undefined)?.value;
  const { data, depth, parts } = expression as hbs.AST.PathExpression;
  const name = blockParameterOf(expression as hbs.AST.PathExpression);
  if (name !== undefined && scope.named?.has(name)) return parts.slice(1).reduce(fieldOf, scope.named.get(name));
  return parts.reduce(fieldOf, (data ? scope.frames : scope.contexts)[depth]);
}

/** `lookup` is the only helper that takes values outside a block. */
function call({ path, params }: Call, scope: Scope): unknown {
  if (params.length === 0) return evaluate(pathOf(path), scope);
  const from = evaluate(params[0], scope);
  return from && fieldOf(from, String(evaluate(params[1], scope)));
}

function render(program: hbs.AST.Program | undefined, scope: Scope): string {
  let text = "";
  for (const statement of program?.body ?? []) {
    if (statement.type === "ContentStatement") text += (statement as hbs.AST.ContentStatement).value;
    else if (statement.type === "BlockStatement") text += renderBlock(statement as hbs.AST.BlockStatement, scope);
    else if (statement.type === "MustacheStatement") {
      const mustache = statement as hbs.AST.MustacheStatement;
      const value = textOf(call(mustache, scope));
      // In place of HTML escaping, `{{x}}` keeps a value on one line.
      text += mustache.escaped ? oneLine(value) : value;
    }
  }
  return text;
}

const isEmpty = (value: unknown) => (Array.isArray(value) ? value.length === 0 : !value && value !== 0);

function renderBlock(block: hbs.AST.BlockStatement, scope: Scope): string {
  const { path, params, hash, program, inverse } = block;
  if (params.length === 0) return renderSection(block, scope);
  if (path.original === "lookup") return textOf(call(block, scope));
  const value = evaluate(params[0], scope);
  if (path.original === "each") return renderEach(block, value, scope);
  if (path.original === "with") {
    return isEmpty(value) ? render(inverse, scope) : render(program, enter(scope, program, [value]));
  }
  const includeZero = hash?.pairs.find(({ key }) => key === "includeZero")?.value;
  const holds = value === 0 ? Boolean(evaluate(includeZero, scope)) : !isEmpty(value);
  return render(holds === (path.original === "if") ? program : inverse, scope);
}

/** `{{#field}}` repeats for a list, tests a flag, and enters anything else. */
function renderSection(block: hbs.AST.BlockStatement, scope: Scope): string {
  const { program, inverse } = block;
  const value = call(block, scope);
  if (Array.isArray(value)) return renderEach(block, value, scope);
  if (value == null || typeof value === "boolean") return render(value ? program : inverse, scope);
  return render(program, enter(scope, program, [value]));
}

function entriesOf(value: unknown): [string | number, unknown][] {
  if (typeof value !== "object" || value === null) return [];
  return Symbol.iterator in value
    ? Array.from(value as Iterable<unknown>, (item, at) => [at, item])
    : Object.entries(value);
}

function renderEach({ program, inverse }: hbs.AST.BlockStatement, value: unknown, scope: Scope): string {
  const entries = entriesOf(value);
  if (entries.length === 0) return render(inverse, scope);
  const root = scope.contexts.at(-1);
  let text = "";
  for (const [index, [key, item]] of entries.entries()) {
    const frame = { root, key, index, first: index === 0, last: index === entries.length - 1 };
    text += render(program, enter(scope, program, [item, key], [frame, ...scope.frames]));
  }
  return text;
}

/** The scope inside a block. `values` are its new context, and what else `as |…|` can name. */
function enter(scope: Scope, program: hbs.AST.Program | undefined, values: unknown[], frames = scope.frames): Scope {
  const names = program?.blockParams?.map((name, at) => [name, values[at]] as const);
  return {
    contexts: values[0] === scope.contexts[0] ? scope.contexts : [values[0], ...scope.contexts],
    frames,
    named: names ? new Map([...(scope.named ?? []), ...names]) : scope.named,
  };
}
