import { essenceOf, type MediaKind, mediaKindOf } from "../runtime/media-types.js";

/** The first of the best kind. Plain application/json comes before every other JSON type. */
export function preferredMedia<Media extends { type: string }>(
  offered: Media[],
  kinds: MediaKind[],
): Media | undefined {
  const rank = ({ type }: Media) =>
    essenceOf(type) === "application/json" ? -1 : kinds.indexOf(mediaKindOf(type)) + (type.includes("*") ? 0.5 : 0);
  return offered.toSorted((a, b) => rank(a) - rank(b))[0];
}
