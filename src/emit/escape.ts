// Characters that end a line, reorder it, or cannot be seen in a review.
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;
/** Printable ASCII but for `"` and `\`. */
const PLAIN = /^[ !#-[\]-~]*$/;

/** The one way by which outside text enters code: the result is safe in a line comment, and between quotes. */
export function escapeText(text: string): string {
  if (PLAIN.test(text)) return text;
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function quote(text: string): string {
  return PLAIN.test(text) ? `"${text}"` : escapeText(JSON.stringify(text));
}

export function propertyKey(key: string): string {
  // Written plainly or quoted, this key would set the object's prototype.
  if (key === "__proto__") return `[${quote(key)}]`;
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : quote(key);
}
