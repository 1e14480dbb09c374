// The operations of a path item. Finding one by its id lists them all, so a listing reads as little as it can.
import type { OperationSummary } from "../plan/types.js";
import type { SpecNode } from "./node.js";
import type { References } from "./references.js";

const METHODS = /^(get|put|post|patch|delete|head|options|trace|query)$/i;
/** What API Gateway's `ANY` stands for, less the methods that are of no use to a tool. */
const ANY_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/** An operation that has been found, and not yet read. */
export interface ListedOperation extends Pick<OperationSummary, "id" | "method" | "path"> {
  item: SpecNode;
  node: SpecNode;
}

/** A faulty entry must not hide the operation. Reading the operation reports it. */
function textOf(node: SpecNode, key: string): string | undefined {
  const entry = node.get(key);
  return entry.isFaulty ? String(entry.uncheckedValue) : node.text(key);
}

export function operationsIn(path: string, listed: SpecNode, references: References): ListedOperation[] {
  const item = references.resolve(listed);
  return Array.from(operationNodes(item), ([method, entry]) => {
    const node = references.resolve(entry);
    return { id: textOf(node, "operationId"), method, path, item, node };
  });
}

export const summaryOf = ({ id, method, path, node }: ListedOperation): OperationSummary => ({
  id,
  method,
  path,
  summary: textOf(node, "summary") ?? textOf(node, "description"),
  tags: node.get("tags").isFaulty ? [] : node.texts("tags"),
  deprecated: !node.get("deprecated").isFaulty && node.flag("deprecated"),
});

/** By method. */
function operationNodes(item: SpecNode): Map<string, SpecNode> {
  const nodes = new Map<string, SpecNode>();
  for (const key of Object.keys(item.fields)) if (METHODS.test(key)) nodes.set(key.toUpperCase(), item.get(key));
  // An additional method is sent as it is spelled, since HTTP's methods are case-sensitive.
  for (const node of item.get("additionalOperations").children())
    nodes.set(METHODS.test(node.key) ? node.key.toUpperCase() : node.key, node);
  const anyMethod = item.get("x-amazon-apigateway-any-method");
  for (const method of anyMethod.exists ? ANY_METHODS : []) if (!nodes.has(method)) nodes.set(method, anyMethod);
  return nodes;
}
