// The texts that replace a tool's own: `text`, `empty` and `errors`. Their Handlebars templates are checked here, so
// that a slip fails generation and not a call.

import { parse } from "handlebars/lib/handlebars/compiler/base.js";
import { pathOf } from "../../runtime/template-paths.js";
import { type ApiSettings, HOOK, type ToolEntry } from "../../whitelist/schema.js";
import { nonEmpty } from "../compact.js";
import { suggestPath } from "../paths.js";
import type { Keys, Reporter } from "../reporter.js";
import type { LatePlanning } from "../tool.js";
import type { SharedSchemas, ValueSchema } from "../types.js";
import { valueTree } from "../values/alternatives.js";

export function planTexts({ entry, settings, output: { data }, shared, report }: LatePlanning, input: ValueSchema) {
  const { text, empty } = entry;
  const isHook = text !== undefined && HOOK.test(text);
  if (text !== undefined && !isHook && /^\S+\.[cm]?[jt]s(#\S*)?$/.test(text))
    report.error(["text"], "This looks like a hook, which is written ./file.ts#exportName.");
  const success = { input, ...(data && { data }) };
  if (text !== undefined && !isHook) checkTemplate(text, success, shared, ["text"], report);
  if (empty !== undefined) checkTemplate(empty, success, shared, ["empty"], report);
  for (const [status, template] of Object.entries(entry.errors ?? {})) {
    checkTemplate(
      template,
      { input, status: { type: "integer" }, detail: { type: "string" } },
      shared,
      ["errors", status],
      report,
    );
  }
  return { errors: errorTemplates(entry, settings), empty, text: isHook ? { hook: text } : text };
}

/** A tool's own, over its API's. */
export function errorTemplates(entry: ToolEntry, settings: ApiSettings): Record<string, string> | undefined {
  const errors = [settings.errors, entry.errors]
    .flatMap((map) => Object.entries(map ?? {}))
    .map(([status, template]) => [status.toLowerCase(), template]);
  return nonEmpty(errors) && Object.fromEntries(errors);
}

type Block = { values: ValueSchema[]; names: string[] };
type Call = Pick<hbs.AST.BlockStatement, "path" | "params">;

const BLOCK_HELPERS = ["if", "unless", "each", "with"];

/** `values` are what the template can read. Without them, only its syntax is checked. */
export function checkTemplate(
  source: string,
  values: Record<string, ValueSchema> | undefined,
  shared: SharedSchemas,
  keys: Keys,
  report: Reporter,
): void {
  if (!source.includes("{{")) return;
  const tree = valueTree(shared);
  const fail = (message: string, hint?: string) => report.error(keys, message, hint);

  const read = (expression: hbs.AST.Expression, blocks: Block[]): ValueSchema[] => {
    if (expression.type === "SubExpression") return call(expression as hbs.AST.SubExpression, blocks);
    const { type, data, depth, parts, original } = expression as hbs.AST.PathExpression;
    if (type !== "PathExpression" || data || blocks.some(({ names }) => names.includes(parts[0] ?? ""))) return [{}];
    const from = blocks.at(-1 - depth)?.values;
    if (!from) return fail(`{{${original}}} goes above the top of the template's values.`) ?? [{}];
    const path = parts.filter((part) => !/^\d+$/.test(part));
    const found = path.reduce<ValueSchema[] | undefined>(
      (node, key) => node && (tree.step(node, key) ?? (key === "length" ? [{}] : undefined)),
      from,
    );
    const hint = () =>
      suggestPath(
        path.map((text) => ({ text, quoted: true })),
        from,
        tree,
      );
    return found ?? fail(`The template reads {{${original}}}, which this tool does not have.`, hint()) ?? [{}];
  };
  const call = ({ path, params }: Call, blocks: Block[]): ValueSchema[] => {
    if (params.length === 0) return read(pathOf(path), blocks);
    if (path.original !== "lookup")
      fail(
        `The template calls ${path.original}, which is not a helper.`,
        `It can use ${BLOCK_HELPERS.join(", ")} and lookup.`,
      );
    else if (params.length !== 2) fail("lookup takes exactly two values.");
    for (const parameter of params) read(parameter, blocks);
    return [{}];
  };
  const visit = (program: hbs.AST.Program | undefined, blocks: Block[]): void => {
    for (const statement of program?.body ?? []) {
      if (statement.type === "MustacheStatement") call(statement as unknown as Call, blocks);
      else if (/Partial|Decorator/.test(statement.type)) fail("A template cannot use partials or decorators.");
      else if (statement.type === "BlockStatement") {
        const block = statement as hbs.AST.BlockStatement;
        const helper = block.path.original;
        const [subject] = block.params;
        const isHelper = BLOCK_HELPERS.includes(helper);
        if (isHelper && block.params.length !== 1) fail(`{{#${helper}}} takes exactly one value.`);
        const readSubject = () => (subject ? read(subject, blocks) : [{}]);
        const inner = isHelper ? readSubject() : call(block, blocks);
        // `each` over an object gives its values, which a path cannot tell from the object.
        const isOverFields = helper === "each" && inner.some(({ type, ref }) => type === "object" || ref);
        const opened = { values: isOverFields || !isHelper ? [{}] : inner, names: block.program?.blockParams ?? [] };
        visit(block.program, helper === "if" || helper === "unless" ? blocks : [...blocks, opened]);
        visit(block.inverse, blocks);
      }
    }
  };

  let program: hbs.AST.Program;
  try {
    program = parse(source);
  } catch (error) {
    fail(`This is not a valid Handlebars template. ${(error as Error).message.split("\n").at(-1)}`);
    return;
  }
  visit(program, [{ values: [values ? { type: "object", properties: values } : {}], names: [] }]);
}
