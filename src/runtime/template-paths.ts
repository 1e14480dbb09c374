// How Handlebars reads a path. What renders a template, checks it and reviews it must all agree on that.

/** What stands first in a tag. A literal there names one field, so `{{"a.b"}}` is `{{[a.b]}}`, and `{{""}}` is `this`. */
export function pathOf(head: hbs.AST.Expression): hbs.AST.Expression {
  if (!head.type.endsWith("Literal")) return head;
  const name = String((head as hbs.AST.StringLiteral).original);
  const path = { ...head, type: "PathExpression", data: false, depth: 0, parts: name ? [name] : [], original: name };
  return path;
}

/** The name from `as |name|` that a path can start with. One that goes through `this` or `..` has none. */
export const blockParameterOf = ({ depth, parts, original }: hbs.AST.PathExpression): string | undefined =>
  depth > 0 || /^\.|this\b/.test(original) ? undefined : parts[0];
