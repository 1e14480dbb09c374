// What each media type means, in a spec and on the wire.

/** `lines` is JSON values one after another. `unknown` is a wildcard, or no type at all. */
export type MediaKind = "json" | "lines" | "events" | "form" | "multipart" | "xml" | "text" | "binary" | "unknown";

const KINDS: [MediaKind, RegExp][] = [
  ["lines", /nd-?json|jsonl|json-seq|json-lines/],
  ["events", /^text\/event-stream$/],
  ["json", /[/+-]json(-[\d.]+)?$/],
  ["unknown", /^(\*\/\*|application\/\*|)$/],
  ["form", /urlencoded$/],
  ["multipart", /^multipart\/form-data$/],
  ["xml", /[/+]xml$/],
  ["text", /^text\/|\/text$|^multipart\/|(ya?ml|toml|[/+-]csv|javascript|graphql|sql|pgn|jwt|pem-file)$/],
];

/** The type without its parameters, in lower case. */
export const essenceOf = (mediaType: string) =>
  mediaType
    .replace(/[;,].*/s, "")
    .trim()
    .toLowerCase();

/** Whether a range such as `image/*` holds this type. */
export function isInRange(mediaType: string, range: string): boolean {
  const [start = "", end] = essenceOf(range).replace("*/*", "*").split("*");
  const essence = essenceOf(mediaType);
  return end !== undefined && essence.startsWith(start) && essence.endsWith(end);
}

export const charsetOf = (mediaType: string) => /charset="?([\w-]+)/i.exec(mediaType)?.[1];

export function mediaKindOf(mediaType: string): MediaKind {
  const essence = essenceOf(mediaType);
  if (essence === "application/json") return "json";
  return KINDS.find(([, pattern]) => pattern.test(essence))?.[0] ?? "binary";
}
