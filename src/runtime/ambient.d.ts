/// <reference types="handlebars" />

/** Handlebars' parser alone, as an ES module. The build bundles it. */
declare module "handlebars/lib/handlebars/compiler/base.js" {
  export function parse(source: string): hbs.AST.Program;
}
