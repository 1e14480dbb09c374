import type { SpecNode, Warn } from "./node.js";
import type { References } from "./references.js";
import type { SchemaReader } from "./schemas/reader.js";
import type { OperationParameter } from "./types.js";

/** What reading any part of a spec needs. */
export interface SpecContext {
  root: SpecNode;
  references: References;
  schemas: SchemaReader;
  /** By their objects in the spec, since most operations refer to the same few. */
  parameters: WeakMap<object, OperationParameter>;
  warn: Warn;
}
