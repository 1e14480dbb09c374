// The one normal form of Swagger 2.0 and OpenAPI 3.0 to 3.2.

import type { Constraints, JsonType } from "../plan/types.js";
import type { Encoding, Json, Parameter, Scheme } from "../runtime/descriptor.js";
import type { SpecNode, Warn } from "./node.js";
import type { References } from "./references.js";
import type { SchemaReader } from "./schemas/reader.js";

/** A schema with every `$ref`, allOf, anyOf and oneOf worked out. Each part is read when first asked for. */
export interface Schema {
  readonly node: SpecNode | undefined;
  /** That and the others, where several parts of an `allOf` declare one field. */
  readonly nodes?: readonly SpecNode[];
  /** A value is one of these. Reading it throws `SpecError` where the spec is at fault. */
  readonly variants: Variant[];
  readonly description: string | undefined;
  readonly default: Json | undefined;
  /** The first, if it has several. */
  readonly example: Json | undefined;
  /** Enum value → its name, from `x-enum-varnames`, `x-enumNames`, `x-ms-enum`, or the titles of a union of `const`s. */
  readonly enumNames: ReadonlyMap<Json, string>;
  readonly readOnly: boolean;
  readonly writeOnly: boolean;
  readonly sensitive: boolean;
}

/** One type, with its constraints. The same parts of a spec always give the same object. */
export interface Variant {
  /** Absent: any value. */
  type?: JsonType;
  /** A type that the schema admits only because it names none. */
  implied?: true;
  /** The name of the component that it comes from. */
  name?: string;
  /** In an integer's enum, a member past 2^53 is a string of digits, and the format is then `int64`. */
  constraints: Constraints;
  properties: ReadonlyMap<string, Schema>;
  required: readonly string[];
  /** Present in a free-form map. */
  additional?: Schema;
  /** The spec forbids other keys than `properties`, and does not just leave them unsaid. */
  closed?: boolean;
  items?: Schema;
  prefixItems?: Schema[];
}

export interface OperationParameter extends Parameter {
  required: boolean;
  schema: Schema;
  description: string | undefined;
  /** Field name → how a `querystring` parameter's form writes it. */
  encoding?: Map<string, Encoding>;
  /** The parameter's first example, or else its schema's. */
  example(): Json | undefined;
}

export interface Media {
  type: string;
  schema: Schema;
  example?(): Json | undefined;
  /** In an event stream, the JSON that each event's `data` holds. */
  eventData?(): Schema | undefined;
  /** Field name → how a form writes it. */
  encoding?: Map<string, Encoding>;
}

export interface OperationBody {
  required: boolean;
  description: string | undefined;
  content: Media[];
  /** Since OpenAPI 3.2, a form field's content type is that of each item of a list. */
  encodesItems?: boolean;
  /** Under `merge`: it holds changes, which are laid over what is stored. */
  isChanges?: true;
}

export interface OperationResponse {
  /** A code, a range such as `4XX`, or `default`. */
  status: string;
  /** Empty if it has no body. */
  content(): Media[];
}

export interface Operation {
  id: string | undefined;
  /** As it is sent: in upper case, unless `additionalOperations` spells it otherwise. */
  method: string;
  /** As the spec spells it. */
  path: string;
  /** With plain `{name}` variables. */
  template: string;
  summary: string | undefined;
  description: string | undefined;
  deprecated: boolean;
  parameters: OperationParameter[];
  body: OperationBody | undefined;
  /** The successful responses. */
  responses(): OperationResponse[];
  /** The declared responses that are no success. One that cannot be read has no content. */
  errorResponses(): OperationResponse[];
  /** The types that it answers in, where a spec lists them apart from its responses. */
  produces(): Media[];
  /** Alternatives, each the names of schemes that go together. Undefined if the spec says nothing of security here. */
  security: string[][] | undefined;
  /** For each alternative of `security`, a scheme's name → the scopes or roles that it needs. */
  scopes: ReadonlyMap<string, string[]>[];
  /** Absent unless it is an absolute HTTP URL. */
  server: string | undefined;
}

export interface SecurityScheme {
  name: string;
  /** Absent for what is no value in a request, such as mutual TLS, or one that toolmint cannot make, such as Digest. */
  carrier: Scheme | undefined;
  kind: "http" | "apiKey" | "oauth" | "mutualTLS";
  description: string | undefined;
  /** Of the client-credentials flow. */
  tokenUrl: string | undefined;
}

/** What reading any part of a spec needs. */
export interface SpecContext {
  root: SpecNode;
  references: References;
  schemas: SchemaReader;
  /** By their objects in the spec, since most operations refer to the same few. */
  parameters: WeakMap<object, OperationParameter>;
  warn: Warn;
}
