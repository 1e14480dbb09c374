// Types for the imports that have none of their own.

// The build turns each file in templates/ into its render function.
declare module "*.hbs" {
  const render: (view: object) => string;
  export default render;
}

// The package's entry point loads its spec loader too. This file does not, but it ships without types.
declare module "openapi-typescript/dist/transform/schema-object.mjs" {
  export { transformSchemaObject as default } from "openapi-typescript";
}
