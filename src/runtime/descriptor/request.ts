// How arguments become a request, and who it is sent as.
import type { Conversion, FieldPath, Scalar, Source } from "./values.js";

export type Location = "path" | "query" | "header" | "cookie" | "querystring" | "body";

/** In a `Target`, stands for every item of a list. */
export const EACH_ITEM = "[]";

/** A place in the request: `["query", "q"]`, `["body"]`, `["body", "lines", "[]", "currency"]`. */
export type Target = [Location, ...string[]];

/** What a value from `env`, `context` or another input is sent as, since JSON tells 42 from "42" and from [42]. */
export interface WireType {
  /** Of the value or, in a list, of each item. */
  type?: "string" | "integer" | "number" | "boolean";
  /** A single value is sent as a list of one. */
  list?: true;
}

/**
 * Puts one value in the request. Placements apply in order, later ones over earlier ones, and create parent
 * objects, but never a list. An absent argument places nothing.
 */
export type Placement = {
  to: Target;
  /** The call is refused if this parameter or form field would put nothing on the wire. */
  required?: true;
} & (
  | { arg: string }
  | (Source & WireType)
  | ({ sameAs: Target } & WireType)
  /** Literal text and arguments, joined. Places nothing if an argument is absent. */
  | { template: (string | { arg: string })[] }
);

/** How a value is written. Absent keys have OpenAPI's defaults. */
export interface Encoding {
  style?:
    | "simple"
    | "label"
    | "matrix"
    | "form"
    | "spaceDelimited"
    | "pipeDelimited"
    | "tabDelimited"
    | "deepObject"
    | "cookie";
  explode?: boolean;
  allowReserved?: true;
  /** The value is written as this media type (JSON, form or plain text), not in a style. */
  contentType?: string;
}

export interface Parameter extends Encoding {
  in: Exclude<Location, "body">;
  name: string;
  /** A path value that may span segments. */
  slashes?: true;
  /** The fields of a `querystring` form that differ from the default. */
  fields?: Record<string, Encoding>;
}

export interface FileArgument {
  name: string;
  content: string;
  encoding?: "text" | "base64" | undefined;
  contentType?: string | undefined;
}

export interface RequestBody {
  /** `binary` sends one file argument's bytes. */
  kind: "json" | "form" | "multipart" | "text" | "binary";
  mediaType: string;
  /** The other types that a `binary` body's file may have. */
  otherTypes?: string[];
  /** An object body that is sent as `{}` when no placement fills it. */
  required?: true;
  /** Form and multipart fields that differ from the default. `file` marks a file, or a list of files. */
  fields?: Record<string, Encoding & { file?: true }>;
  /** As in OpenAPI 3.2, a field's `contentType` is that of each item of a list. */
  perItem?: true;
}

/** As a whitelist names it: `GET /bins/{id}`. */
export const operationText = ({ method, path }: { method: string; path: string }) => `${method} ${path}`;

export interface RequestDescriptor {
  method: string;
  /** With `{name}` variables. Literal text may still need percent-encoding, and may end in a fixed `?query`. */
  path: string;
  inputs?: Placement[];
  /** Only the parameters that differ from their location's default. */
  parameters?: Parameter[];
  body?: RequestBody;
  accept?: string;
  /**
   * The paths of other operations, which the filled-in path must not match, percent-decoded and ignoring case.
   * `{}` stands for text within one segment, `{*}` for any text, and a final `/**` for any further segments, or none.
   */
  otherPaths?: string[];
  /**
   * Declared wire names, present where the model can choose keys. A name made from such a key is refused if,
   * ignoring case, it is one of these, or nests (`a[b]`, `a.b`) in or around one that is not its own parameter.
   */
  reserved?: { query?: string[]; cookie?: string[]; body?: string[] };
}

/** RFC 7523's grant, and Entra ID's exchange of a user's token. */
export type Grant = "jwt-bearer" | "on-behalf-of";

export type Credential = { scheme: string } & (
  | { type: "bearer"; token: Source }
  | { type: "apiKey"; in: "header" | "query" | "cookie"; name: string; key: Source }
  | { type: "basic"; username: Source; password: Source }
  | {
      type: "oauth";
      /** Without it, client credentials or, with a `subjectToken`, RFC 8693's exchange. */
      grant?: Grant;
      clientId: Source;
      clientSecret?: Source;
      /** Signs a client assertion, in place of a secret. Under `jwt-bearer`, it signs the grant. */
      privateKey?: Source;
      tokenUrl: Source;
      /** The audience of what the key signs, in place of the token URL. */
      issuer?: Source;
      scopes?: string[];
      audience?: Source;
      resource?: Source;
      /** Each user's own token, which is exchanged for one of this API. */
      subjectToken?: Source;
    }
);

/** How a scheme's credential travels, for those that the host's `credentials` provider supplies. */
export type Scheme = { scheme: string } & (
  | { type: "bearer" | "basic" }
  | { type: "apiKey"; in: "header" | "query" | "cookie"; name: string }
);

export interface Pagination {
  style: "page" | "offset" | "cursor" | "link";
  /** The inputs that move: one, or for `link` every paging parameter that a next link may supply. */
  params: { to: Target; arg?: string }[];
  /** The number of the first page or row, when the call gives none. */
  first?: number;
  /** Read from the response before projection. It holds the cursor, or a URL with it. */
  next?: { field: FieldPath } | { lastRow: FieldPath } | { header: string };
  more?: FieldPath;
  /** Its values that mean more rows. Without them, any but false, null and 0. */
  moreWhen?: Scalar[];
  max: number;
}

export interface RateLimit {
  calls: number;
  perMs: number;
}

export interface InputRule {
  arg: FieldPath;
  convert: Conversion;
  /** The API takes the number as a string. */
  asText?: true;
  /** The API takes `base64` in the alphabet for URLs, with no padding. */
  urlSafe?: true;
}

/** The read before a PUT, over whose answer the arguments are laid. */
export interface Merge {
  request: RequestDescriptor;
  unwrap?: FieldPath;
  /** The keys of the PUT's body, one of which the answer must have. */
  fields: string[];
  /** Fields that are read and cannot be sent back. */
  readOnly?: FieldPath[];
  /** The first is the body's. They refer to each other by index, since schemas may repeat. */
  shapes?: MergeShape[];
}

/** What goes back of an object that was read, or of each in a list. */
export interface MergeShape {
  /** Some of its fields are hidden, so no change may replace it whole. */
  partial?: true;
  /** Exposed fields that the read does not give, so the arguments must. */
  needs?: string[];
  /** Fields that are left out if they were read as a mask, which would otherwise end the call. */
  unlessMasked?: string[];
  /** True: it goes back. False: it is left out. A number: it goes back by that shape. */
  fields?: Record<string, boolean | number>;
  /** The same for every other key. Default: true. */
  others?: false | number;
}
