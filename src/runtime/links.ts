// toolmint/runtime/links: finds the links in a text, for `linksFrom`.
//
// Clients disagree on where a link ends, so each is given at its longest: to the end of its word. A link that is given
// too long, or still encoded, equals no vouched one. Any doubt therefore refuses the call.
import { Tokenizer, type TokenizerCallbacks } from "htmlparser2";
import { LinkifyIt } from "linkify-it";
import tlds from "tlds" with { type: "json" };
import { schemeIn } from "./guards/spelling.js";
import { boundsOf } from "./guards/user-words.js";

/** Names that are not delegated, and that resolve on some network. */
const PRIVATE_TLDS = ["example", "test", "invalid", "local", "localhost", "internal", "lan", "corp", "onion"];

let linkify: LinkifyIt | undefined;

/** Anything with `://`, the schemes whose links can look like prose, `//host`, `\\host` and `www.`. */
const START =
  /(?<![a-z\d+.-])[a-z\d+.-]+:[/\\]{2}|(?:https?|ftp|wss?|file|mailto|javascript|vbscript):.|\b(?:tel|sms|xmpp|magnet|blob|sip|skype|callto|facetime|geo|intent|bitcoin):.|\bdata:[^,]{0,200}[/;][^,]{0,200},|(?<![\p{L}\p{N}])(?:[/\\]{2}[\p{L}\p{N}[%]|(?<![.@_-])www\.[\p{L}\p{N}])/iu;

/** Where Markdown, HTML and CSS put a target. Whatever stands there is followed, however it is spelt. */
const INLINE_TARGET = /(?:\]|\burl)\([ \t\r\n]*(?:<([^<>\n]*)>|((?:[^ \t\r\n()]|\([^ \t\r\n()]*\))*\(?))/gi;
const DEFINED_TARGET = /\]:[ \t\r\n>]*(?:<([^<>\n]*)>|([^ \t\r\n]+))(?=[ \t]*(.?))/gs;
const AUTOLINK = /<([a-z][a-z\d+.-]+:[^\s<>|]*)[|>]/gi;
const ATTRIBUTE =
  /(?:[\s"'/:](?:href|src|srcset|imagesrcset|srcdoc|action|formaction|poster|data|background|ping|cite|content|codebase|lowsrc|dynsrc|to|values)\s*=|@import)\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*))/gi;
/** CSS can spell a target with escapes, or give it to `image-set`. */
const ODD_STYLE = /\\|image-set|image\(|src\(/i;

/** Tags that part words. Any other, known or not, can stand in the middle of one. */
const BLOCK_TAGS = /^(p|div|br|hr|h[1-6]|li|[uod]l|d[td]|t[rdh]|table|pre|blockquote|section|article|header|footer)$/i;

const LONGEST_TAIL = 8;

/** Each link without the punctuation after it, and then with more and more of that, which may be its own. */
export function findLinks(text: string): string[][] {
  const links = viewsOf(text).flatMap((view) => [
    ...targetsIn(view).map((target) => [target]),
    ...piecesOf(view).filter(isLink).map(readingsOf),
  ]);
  return links.map((each) => each.map((link) => link.replaceAll("&amp;", "&")));
}

/** The text as it is, with its character references read, and as a browser would show it. */
function viewsOf(text: string): string[] {
  if (!/[<&]/.test(text)) return [text];
  // `&copy=1` in a URL is no reference.
  const strict = text.replace(/&(?!#|\w+;)/g, "&amp;");
  return [...new Set([text, shownText(strict.replaceAll("<", "&lt;")), shownText(strict)])];
}

const ignore = () => {};
const UNSHOWN = {
  onattribdata: ignore,
  onattribentity: ignore,
  onattribend: ignore,
  onattribname: ignore,
  oncdata: ignore,
  oncomment: ignore,
  ondeclaration: ignore,
  onend: ignore,
  onopentagend: ignore,
  onprocessinginstruction: ignore,
  onselfclosingtag: ignore,
} satisfies Partial<TokenizerCallbacks>;

/** By the tokenizer, since the parser's time grows with the square of the nesting. */
function shownText(html: string): string {
  const parts: string[] = [];
  const ontag = (start: number, end: number) => BLOCK_TAGS.test(html.slice(start, end)) && parts.push(" ");
  const tokenizer = new Tokenizer(
    {},
    {
      ...UNSHOWN,
      ontext: (start, end) => parts.push(html.slice(start, end)),
      ontextentity: (codePoint) => parts.push(String.fromCodePoint(codePoint)),
      onopentagname: ontag,
      onclosetag: ontag,
    },
  );
  tokenizer.write(html);
  tokenizer.end();
  return parts.join("");
}

/** These are read from the raw text, and not from a tree, since no two parsers agree on what is inside a tag. */
function targetsIn(text: string): string[] {
  const markup = /<[a-z].*/is.exec(text)?.[0] ?? "";
  // `[1]: See below` defines nothing: only a title may follow a target.
  const defined = [...text.matchAll(DEFINED_TARGET)].filter(
    ([, , bare = "", next = ""]) => /^["'(\r\n]?$/.test(next) || bare.includes("]:"),
  );
  const found = [...text.matchAll(INLINE_TARGET), ...defined, ...text.matchAll(AUTOLINK)].map(
    ([, bracketed, bare]) => bracketed ?? bare ?? "",
  );
  const attributes = [...markup.matchAll(ATTRIBUTE)].map(([, ...value]) => value.join(""));
  const style = /(?:<style|style\s*=).*/is.exec(markup)?.[0] ?? "";
  const odd = ODD_STYLE.test(style) ? [style] : [];
  return [...found, ...attributes, ...odd].filter((target) => !/^(#[\w-]*)?$/.test(target));
}

/** Words, cut where markup ends a link. A cut is not made where a client that reads on would go somewhere else. */
function piecesOf(text: string): string[] {
  return text.split(/[ \t\r\n<]+|\]\(/).flatMap((word) => {
    const cut = word.search(/[>|]/);
    if (cut < 0) return word;
    const [before, after] = [word.slice(0, cut), word.slice(cut + 1)];
    const readsOn = /[@/\\]/.test(after) && after.search(START) !== 0 && isLink(before);
    return readsOn ? word : [before.replace(/(?<=["'])\/$/, ""), after];
  });
}

const isLink = (piece: string) => START.test(piece) || hasTarget(piece);

function readingsOf(piece: string): string[] {
  const start = piece.search(START);
  // `Link:` before a link is a label, and `app:/open?url=` is a link itself.
  const isWhole = start < 0 || hasTarget(piece.slice(0, start)) || schemeIn(piece.slice(0, start + 1)) >= 0;
  const link = isWhole ? piece.replace(/^[\w-]+=(?=["'])/, "") : piece.slice(start);
  const [from, to] = boundsIn(link);
  const tail = Math.min(link.length - to, LONGEST_TAIL);
  return Array.from({ length: tail + 1 }, (_, more) => link.slice(from, to + more));
}

/**
 * Without the punctuation and asterisks around it, but with the bracket that closes one of its own. `_` and `~` are
 * common in names, so they stay.
 */
function boundsIn(link: string): [start: number, end: number] {
  const [start, end] = boundsOf(link.replaceAll("*", '"').replace(/^!(?=\[)/, '"'));
  const bare = link.slice(start, end);
  const isOpen = bare.lastIndexOf("(") > bare.lastIndexOf(")");
  // An email address can start with these marks, so only one that is closed again is punctuation.
  const closer = { "*": "*", "'": "'", "`": "`", "{": "}" }[link.charAt(start - 1)];
  const isOwn = closer && bare.includes("@") && !link.includes(closer, end);
  return [isOwn ? start - 1 : start, isOpen && link[end] === ")" ? end + 1 : end];
}

/** Whether a word holds a scheme, a bare host or an address, once what a client would ignore in it is gone. */
function hasTarget(word: string): boolean {
  const plain = word
    .normalize("NFKC")
    .replace(/%([2-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/[\\*~`\p{Default_Ignorable_Code_Point}]/gu, "")
    .replace(/(?<=\w)。(?=\w)/g, ".");
  if (schemeIn(plain) >= 0) return true;
  if (!plain.includes(".")) return /\blocalhost(:\d|\/)/i.test(plain);
  linkify ??= new LinkifyIt({ fuzzyLink: true, fuzzyIP: true, tlds: [...tlds, ...PRIVATE_TLDS] });
  // The library passes over a host that is very long, or that touches `_`, `-`, `@` or another script. Not all
  // clients do, so it is also asked about the end of each possible host by itself.
  const endings = [...plain.matchAll(/(?<=[^.\p{P}]|[_-])\.(?:([a-z\d]+(?:--[a-z\d-]+)?)|([\p{L}\p{M}]+))/giu)];
  const addresses = plain.match(/(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?!\.?\d)/g) ?? [];
  const alone = new Set([...endings.map(([ending]) => `a${ending}`), ...addresses]);
  return linkify.test([...alone].join(" ")) || linkify.test(plain);
}
