// TypeScript, which only projects with hooks load.
import { createRequire } from "node:module";
import type * as Morph from "ts-morph";

let loaded: typeof Morph | undefined;

export function morph(): typeof Morph {
  // `import` would first scan megabytes of CommonJS for the names that it exports.
  loaded ??= createRequire(import.meta.url)("ts-morph") as typeof Morph;
  return loaded;
}
