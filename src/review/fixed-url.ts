import type { Source } from "../runtime/descriptor.js";

/** As much of a URL as the whitelist or the spec spells out. Where the host gives the rest, that reads as `host`. */
export function fixedUrl(source: Source | undefined): URL | null {
  if (!source) return null;
  const rest = "value" in source ? source.value : ("env" in source && source.default) || "host";
  return URL.parse(`${source.prefix ?? ""}${rest}`);
}
