import path from "node:path";

/**
 * `call` and `serve` must run generated tools with the very runtime that those import. So what a command takes from
 * the runtime or an adapter stays out of the generator's bundle, and is added to `entryPoints` for the runtime's.
 */
export const shareRuntime = (entryPoints) => ({
  name: "share-runtime",
  setup(build) {
    build.onResolve({ filter: /\/(runtime|adapters)\// }, ({ path: specifier, importer }) => {
      if (!path.relative("src", importer).startsWith(`cli${path.sep}`)) return undefined;
      const module = specifier.replace(/^(\.\.\/)+|\.js$/g, "");
      const out = `chunks/${module.replaceAll("/", "-")}`;
      if (!entryPoints.some((entry) => entry.out === out)) entryPoints.push({ in: `src/${module}.ts`, out });
      // Commands are loaded on demand, so they are chunks too.
      return { path: `../${out}.js`, external: true };
    });
  },
});
