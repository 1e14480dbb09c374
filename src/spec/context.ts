import type { SpecNode, Warn } from "./node.js";
import type { References } from "./references.js";
import type { SchemaReader } from "./schemas/reader.js";

/** What reading any part of a spec needs. */
export interface SpecContext {
  root: SpecNode;
  references: References;
  schemas: SchemaReader;
  warn: Warn;
}
