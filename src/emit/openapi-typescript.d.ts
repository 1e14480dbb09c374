// The package's entry point loads its spec loader too. This file does not, but it ships without types.
declare module "openapi-typescript/dist/transform/schema-object.mjs" {
  export { transformSchemaObject as default } from "openapi-typescript";
}
