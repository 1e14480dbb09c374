// When two spellings are one link, one text or one number.

/** Lower case, but the Kelvin sign and its like stay apart from the letters that they would turn into. */
function lower(text: string): string {
  return text.replace(/[A-Z]+|\P{ASCII}/gu, (letters) => {
    const lowered = letters.toLowerCase();
    return lowered.toUpperCase() === letters ? lowered : letters;
  });
}

/** NFC. The three signs that it would turn into ASCII stay, or they would pass for part of a plain id. */
export const composed = (text: string) => (/[\u037e\u1fef\u212a]/.test(text) ? text : text.normalize("NFC"));

const SCHEME = /(?<![a-z\d+.-])[\d+.-]*[a-z][a-z\d+.-]+:/i;
/** A path, a query or a second name: what sets `app:/open`, `app:to?a=1` and `app:user:bo` apart from `Note:this`. */
const STRUCTURE = /^[^/?=]*[/?=].*[\p{L}\p{N}]|^[a-z][\w-]*:\w/isu;
/** As in `Due:2031/03/04` and `Price:$5/day`. */
const QUANTITY = /^\p{Sc}?\d[\d:.,/+TZ-]{0,60}\p{L}*[^\p{L}\p{N}]*$/u;

/** Where a link with a scheme starts in a word, or -1. Any name can be a scheme, so it goes by what follows. */
export function schemeIn(word: string): number {
  const found = SCHEME.exec(word);
  const rest = found ? word.slice(found.index + found[0].length) : "";
  return found && STRUCTURE.test(rest) && !QUANTITY.test(rest) ? found.index : -1;
}

const PARTS = /^([a-z][a-z\d+.-]*:)?([/\\]{2})?([^/\\?#]*@)?([\p{L}\p{M}\p{N}_.-]*)/iu;

/** A link with its scheme and host in lower case. In the rest, another case is another link. */
export function linkForm(link: string): string {
  return link.replace(PARTS, (_, scheme = "", slashes = "", user = "", name: string) => {
    const isHost = slashes || (name.includes(".") && (user || !scheme));
    return lower(scheme) + slashes + user + (isHost ? lower(name) : name);
  });
}

const HOST_END = /(?<=[\p{L}\p{N}])\.[\p{L}\p{N}-]+(?::\d+)?(?=[/\\?#])/u;

/** A word without its letter case, but for that of a link in it. */
export function caseless(word: string): string {
  const [scheme, host] = [schemeIn(word), HOST_END.exec(word)];
  if (scheme >= 0 && !(host && host.index < scheme)) return lower(word.slice(0, scheme)) + linkForm(word.slice(scheme));
  if (!host) return lower(composed(word));
  const end = host.index + host[0].length;
  return lower(word.slice(0, end)) + word.slice(end);
}

/** Not `007`, `+7` or `1e3`, which may be ids. */
const DECIMAL = /^(-?(?:0|[1-9]\d{0,39}))(?:\.(?=\d)(\d{0,40}?)0*)?$/;

/** A text as `digitsOf` would write it, if it is a number. */
export function numberIn(text: string): string | undefined {
  const [, whole, fraction] = DECIMAL.exec(text) ?? [];
  return fraction ? `${whole}.${fraction}` : whole;
}
