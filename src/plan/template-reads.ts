// What a template can reveal of its values. It follows runtime/templates.ts, with paths in place of values.
import { parse } from "handlebars/lib/handlebars/compiler/base.js";
import { EACH_KEY, liesIn, startsWith } from "../runtime/paths.js";
import { blockParameterOf, pathOf } from "../runtime/template-paths.js";

/** A path from the template's root, through lists. `EACH_KEY` is any key. */
interface Ref {
  path: string[];
  /** All that must hold for it to be read, each in words that are equal only if they mean the same. */
  when: string[];
  /** It is an item of the list at `path`. */
  isItem?: true;
}

export interface Read extends Ref {
  /** Only whether it has a value, or how many. */
  tested?: true;
}

interface Scope {
  /** `this`, then `..` and so on. */
  contexts: Ref[];
  named: Map<string, Ref>;
  when: { words: string; holder?: Ref | undefined }[];
}

/** What the reader knows of the values. */
export interface Known {
  isList(path: string[]): boolean;
  nameOf(path: string[]): string;
}

const ROOT: Ref = { path: [], when: [] };
const UNKNOWN: Known = { isList: () => true, nameOf: (path) => JSON.stringify(path) };

/** A template that cannot be parsed reads everything. */
export function readsOf(source: string, { isList, nameOf } = UNKNOWN): Read[] {
  const reads: Read[] = [];
  const wordsFor = (ref: Ref | undefined) => (ref ? [nameOf(ref.path), ...ref.when].join(" ") : "");

  /** Without a key, it goes to any item or field. */
  function step({ path, when, isItem }: Ref, key?: string): Ref {
    const only = (words: string): Ref => ({
      path,
      when: [...when, `${when.length} ${words} ${nameOf(path)}`],
      isItem: true,
    });
    // Nothing is known of what lies below any key.
    if (path.includes(EACH_KEY)) return only(`then ${key}`);
    if (isItem || !isList(path) || key === "length") return { path: [...path, key ?? EACH_KEY], when };
    return key === undefined ? { path, when, isItem: true } : only(`item ${key}`);
  }
  const follow = (ref: Ref, keys: string[]) => keys.reduce((from, key) => step(from, key), ref);

  function note(ref: Ref | undefined, scope: Scope, tested?: true): void {
    if (!ref) return;
    // A value is there only if what holds it is, so such a condition hides nothing.
    const isImplied = ({ holder }: Scope["when"][number]) =>
      holder && startsWith(ref.path, holder.path) && startsWith(ref.when, holder.when);
    const conditions = scope.when.filter((each) => !isImplied(each)).map(({ words }) => words);
    reads.push({ path: ref.path, when: [...ref.when, ...conditions], tested });
  }

  function evaluate(expression: hbs.AST.Expression | undefined, scope: Scope): Ref | undefined {
    if (expression?.type === "SubExpression") return call(expression as hbs.AST.SubExpression, scope);
    if (expression?.type !== "PathExpression") return undefined;
    const { data, depth, parts } = expression as hbs.AST.PathExpression;
    const [name = "", ...rest] = parts;
    const parameter = blockParameterOf(expression as hbs.AST.PathExpression);
    const named = parameter === undefined ? undefined : scope.named.get(parameter);
    if (named) return follow(named, rest);
    const context = scope.contexts[depth];
    if (!data) return context && follow(context, parts);
    if (name === "root") return follow(ROOT, rest);
    // `@key` and `@index` say which item this is, and `@` alone holds the root.
    return name ? context && step(context, `@${name}`) : ROOT;
  }

  function call({ path, params }: Pick<hbs.AST.SubExpression, "path" | "params">, scope: Scope): Ref | undefined {
    if (params.length === 0) return evaluate(pathOf(path), scope);
    const [from, key] = params.map((each) => evaluate(each, scope));
    if (!from) return undefined;
    if (!key) return step(from, String((params[1] as hbs.AST.StringLiteral | undefined)?.value));
    note(key, scope);
    return step({ ...from, when: [...from.when, `key ${wordsFor(key)}`] });
  }

  function visit(program: hbs.AST.Program | undefined, scope: Scope): void {
    for (const statement of program?.body ?? []) {
      const block = statement as hbs.AST.BlockStatement;
      if (statement.type === "BlockStatement" && block.path.original !== "lookup") visitBlock(block, scope);
      else if (/^(Mustache|Block)Statement$/.test(statement.type)) note(call(block, scope), scope);
    }
  }

  function visitBlock({ path, params, hash, program, inverse }: hbs.AST.BlockStatement, scope: Scope): void {
    const helper = params.length > 0 ? path.original : "section";
    const subject = evaluate(params[0] ?? pathOf(path), scope);
    const options = (hash?.pairs ?? []).map(({ key, value }) => ({ key, ref: evaluate(value, scope) }));
    for (const ref of [subject, ...options.map(({ ref }) => ref)]) note(ref, scope, true);
    const test = subject ? wordsFor(subject) : String((params[0] as hbs.AST.StringLiteral | undefined)?.value);
    const kind = helper === "unless" ? "if" : helper;
    const repeats = helper === "each" || (helper === "section" && subject && !subject.isItem && isList(subject.path));
    const item = subject && repeats ? step(subject) : (subject ?? { path: [""], when: [] });
    const words = [kind, test, ...options.map(({ key, ref }) => key + wordsFor(ref))].join(" ");
    const under = (state: string): Scope => ({
      ...scope,
      when: [...scope.when, { words: `${state} ${words}`, holder: state === "set" ? item : undefined }],
    });
    const [outside, otherwise] = helper === "unless" ? [under("unset"), under("set")] : [under("set"), under("unset")];
    // A section enters a list or an object, and only tests a flag.
    if (helper === "section") visit(program, under("flag"));
    const names = (program?.blockParams ?? []).map((name, at): [string, Ref] => [name, at ? step(item, "@key") : item]);
    const inside = {
      ...outside,
      contexts: item === scope.contexts[0] ? scope.contexts : [item, ...scope.contexts],
      named: new Map([...scope.named, ...names]),
    };
    visit(program, kind === "if" ? outside : inside);
    visit(inverse, otherwise);
  }

  try {
    visit(parse(source), { contexts: [ROOT], named: new Map(), when: [] });
    return reads;
  } catch {
    return [ROOT];
  }
}

/** The fields of `data` that a template prints under no condition. */
export const printedBy = (source: string) =>
  readsOf(source, { ...UNKNOWN, isList: () => false })
    .filter(({ path, when, tested }) => path[0] === "data" && when.length === 0 && !tested && !path.includes(EACH_KEY))
    .map(({ path }) => path.slice(1));

/** Whether these reads always reveal at least as much as that one. */
export const covers = (reads: Read[], read: Read) =>
  reads.some(
    ({ path, when, tested }) =>
      (tested ? read.tested && path.length === read.path.length : path.length <= read.path.length) &&
      liesIn(read.path, path) &&
      when.every((words) => read.when.includes(words)),
  );
