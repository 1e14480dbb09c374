// What an operation answers when it succeeds.
import { essenceOf, type MediaKind, mediaKindOf } from "../../runtime/media-types.js";
import { intendedVariants, isBytes } from "../../spec/schema.js";
import type { Media, Operation, Schema } from "../../spec/types.js";
import { preferredMedia } from "../media-types.js";

const RESPONSE_KINDS: MediaKind[] = ["json", "unknown", "lines", "text", "xml", "form", "multipart", "binary"];

export interface Answer extends Media {
  /** `lines`: a list of values, one a line, which `schema` describes one by one. */
  shape: "json" | "lines" | "text" | "binary";
}

export interface Response {
  /** One for each successful status that has a body. */
  answers: Answer[];
  /** Another successful status has none. */
  mayBeEmpty: boolean;
  accept: string | undefined;
}

function shapeOf({ type, schema }: Media): Answer["shape"] {
  const kind = mediaKindOf(type);
  const variants = intendedVariants(schema);
  if (variants.some(isBytes)) return kind === "text" || kind === "xml" ? "text" : "binary";
  if (kind === "lines") return variants.some((variant) => variant.type === "array") ? "json" : "lines";
  if (kind === "json" || kind === "unknown") return "json";
  if (essenceOf(type) === "text/event-stream") return "text";
  // Specs often name the wrong type for an object. The runtime goes by what really arrives.
  if (kind !== "xml" && variants.some((variant) => variant.properties.size > 0 || variant.type === "array"))
    return "json";
  return kind === "binary" ? "binary" : "text";
}

export function responseOf(operation: Operation): Response {
  const successes = operation.responses();
  const chosen = successes.flatMap((offered) => preferredMedia(offered, RESPONSE_KINDS) ?? []);
  const isJson = ({ type }: Media) => mediaKindOf(type) === "json";
  const accepted =
    chosen.length > 0 && chosen.every(isJson)
      ? chosen
      : [...chosen, ...successes.flat().filter(({ type }) => mediaKindOf(type) === "binary")];
  const types = accepted.map(({ type }) =>
    mediaKindOf(type) === "unknown" ? "application/json, */*;q=0.8" : type.replace("*+", ""),
  );
  return {
    answers: chosen.map((media) => ({
      type: media.type,
      schema: media.schema,
      // Read only when asked for: under `output: none`, the response's schema is not judged.
      get shape() {
        return shapeOf(media);
      },
      get example() {
        return media.example;
      },
    })),
    mayBeEmpty: chosen.length < successes.length,
    accept: [...new Set(types.filter((type) => /^[ -~]+\/[ -~]+$/.test(type)))].join(", ") || undefined,
  };
}

/** The schemas of the answers that have fields. */
export const structuredSchemas = ({ answers }: Response): Schema[] =>
  answers.filter(({ shape }) => shape === "json" || shape === "lines").map(({ schema }) => schema);
