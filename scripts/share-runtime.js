import path from "node:path";

/**
 * `call` and `serve` must run generated tools with the very runtime that those import. So what a command takes from
 * the runtime or an adapter stays out of the generator's bundle, and is added to `entryPoints` for the runtime's.
 * So is the replayer, which the library API runs too.
 */
export const shareRuntime = (entryPoints) => ({
  name: "share-runtime",
  setup(build) {
    build.onResolve({ filter: /\/(runtime|adapters)\// }, ({ path: specifier, importer }) => {
      const isCommand = path.relative("src", importer).startsWith(`cli${path.sep}`);
      if (!isCommand && !specifier.endsWith("/runtime/replay/replayer.js")) return undefined;
      const module = specifier.replace(/^(\.\.\/)+|\.js$/g, "");
      const out = `chunks/${module.replaceAll("/", "-")}`;
      if (!entryPoints.some((entry) => entry.out === out)) entryPoints.push({ in: `src/${module}.ts`, out });
      // Commands are loaded on demand, so they are chunks too.
      return { path: `../${out}.js`, external: true };
    });
  },
});
