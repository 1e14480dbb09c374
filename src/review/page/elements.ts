// Text reaches the document only as text nodes, through `el`.
import { escapeInvisible } from "../../diagnostics/invisible.js";

/** What is false or empty draws nothing. */
export type Content = Node | string | false | undefined | null | Content[];

export const $ = <Found extends HTMLElement = HTMLElement>(selector: string) =>
  document.querySelector(selector) as Found;

export function nodes(content: Content): (Node | string)[] {
  if (Array.isArray(content)) return content.flatMap(nodes);
  return content ? [typeof content === "string" ? escapeInvisible(content) : content] : [];
}

type TagName = keyof HTMLElementTagNameMap;

/** `el("p.lead", "text", child)`. */
export function el<Name extends TagName>(selector: Name | `${Name}.${string}`, ...content: Content[]) {
  const [name, ...classes] = selector.split(".");
  const element = document.createElement(name as Name);
  if (classes.length > 0) element.className = classes.join(" ");
  for (const node of nodes(content)) element.append(node);
  return element;
}

/** For text of a spec or a whitelist, which may run from right to left. */
export const foreign = (selector: TagName | `${TagName}.${string}`, content: Content) =>
  content ? Object.assign(el<TagName>(selector, content), { dir: "auto" }) : undefined;

/** A name this short fits any screen. */
const SHORT_NAME = 20;

/** Lets a long name or path wrap between its words. */
export function breakable(name: string): Content {
  if (name.length <= SHORT_NAME) return name;
  return name.split(/(?<=[_./])(?=\w)|(?<=[a-z])(?=[A-Z])/).map((word, index) => [index > 0 && el("wbr"), word]);
}

export const code = (text: string) => foreign("code", breakable(text));
export const number = (count: number) => count.toLocaleString("en-US");
export const plural = (count: number, one: string, many = `${one}s`) => (count === 1 ? one : many);
export const counted = (count: number, noun: string) => `${number(count)} ${plural(count, noun)}`;
export const anchor = (route: string, ...content: Content[]) => Object.assign(el("a", content), { href: `#${route}` });
export const tag = (tone: string, text = tone) => el(`span.tag.${tone}`, text);

export const joined = (items: Content[], separator: string): Content =>
  items.filter(Boolean).map((item, index) => [index > 0 && separator, item]);

/** A message, whose code spans stand between backticks. */
export const sentence = (message: string) =>
  el(
    "span.sentence",
    message.split("`").map((part, index) => (index % 2 ? code(part) : part)),
  );

export const card = (title: Content, note: Content, ...content: Content[]) =>
  el("section.card", el("h2", title, note && el("small", note)), content);

export const row = (label: string | Node, ...content: Content[]) =>
  el("div.row", typeof label === "string" ? el("span.soft", label) : label, el("div", content));

export const heading = (title: Content, ...lead: Content[]) => el("header", el("h1", title), el("p.lead", lead));
