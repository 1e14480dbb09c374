// Dotted paths, as a whitelist writes them: owner.name, labels."app.kubernetes.io/name", owner.*, cards.*.id

import { didYouMean } from "../diagnostics/suggest.js";
import { EACH_KEY, formatPath } from "../runtime/paths.js";
import { joinTokens, type PathToken, tokenize } from "./path-tokens.js";
import { listNames } from "./reporter.js";

export { joinTokens, type PathToken, tokenize };

/** A tree that paths can be followed in. */
export interface Tree<Node> {
  step(node: Node, key: string): Node | undefined;
  keys(node: Node): Iterable<string>;
}

export interface PathStep<Node> {
  key: string;
  node: Node;
}

export const isStar = ({ text, quoted }: PathToken) => text === "*" && !quoted;

/** The tokens of a path that may go through maps. */
export const tokenizeThroughMaps = (path: string) =>
  tokenize(path).map((token) => (isStar(token) ? { text: EACH_KEY, quoted: true } : token));

/** Follows a path. A dot is a step where it can be one, and part of a key where it cannot. */
export function followPath<Node>(tokens: PathToken[], from: Node, tree: Tree<Node>): PathStep<Node>[] | undefined {
  if (tokens.length === 0) return [];
  for (let length = 1; length <= tokens.length; length++) {
    const head = tokens.slice(0, length);
    if (length > 1 && head.some(({ quoted }) => quoted)) break;
    const key = joinTokens(head);
    const node = tree.step(from, key);
    const rest = node === undefined ? undefined : followPath(tokens.slice(length), node, tree);
    if (rest) return [{ key, node: node as Node }, ...rest];
  }
  return undefined;
}

/** For a path that cannot be followed: what could stand where it goes wrong. */
export function suggestPath<Node>(tokens: PathToken[], from: Node, tree: Tree<Node>): string {
  const followed: string[] = [];
  let node = from;
  for (const { text } of tokens) {
    const next = tree.step(node, text);
    if (next === undefined) break;
    followed.push(text);
    node = next;
  }
  const keys = [...tree.keys(node)];
  const where = followed.length > 0 ? formatPath(followed) : "It";
  const wanted = tokens[followed.length]?.text.replace(/\[\d*\]$/, "") ?? "";
  const has = `${where} has ${keys.length > 0 ? listNames(keys) : "no fields"}.`;
  if (wanted === EACH_KEY) return `* is every key of a map, and a path steps through lists without it. ${has}`;
  const deeper = keys.filter((key) => {
    const child = tree.step(node, key);
    return child !== undefined && [...tree.keys(child)].includes(wanted);
  });
  const isIndexed = keys.includes(wanted) && wanted !== tokens[followed.length]?.text;
  if (isIndexed) return `A path steps through lists by itself, so write ${wanted} without brackets.`;
  const guess =
    didYouMean(wanted, keys) ?? (deeper[0] && `Did you mean ${formatPath([...followed, deeper[0], wanted])}?`);
  return `${guess ? `${guess} ` : ""}${has}`;
}
