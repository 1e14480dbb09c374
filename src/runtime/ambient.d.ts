/// <reference types="handlebars" />

/** Handlebars' parser alone, as an ES module. The build bundles it. */
declare module "handlebars/lib/handlebars/compiler/base.js" {
  export function parse(source: string): hbs.AST.Program;
}

// The package's main file loads every store that it supports, and with them Node's `cluster`.
declare module "rate-limiter-flexible/lib/RateLimiterMemory.js" {
  export { RateLimiterMemory as default } from "rate-limiter-flexible";
}
