import path from "node:path";

/**
 * Commands must run generated tools with the very runtime that those import. So what a command takes from the runtime
 * stays out of the generator's bundle, and is added to `entryPoints` for the runtime's. So do the adapters and the
 * replayer, which the library API runs too.
 */
export const shareRuntime = (entryPoints) => ({
  name: "share-runtime",
  setup(build) {
    build.onResolve({ filter: /\/(runtime|adapters)\// }, ({ path: specifier, importer }) => {
      const isCommand = path.relative("src", importer).startsWith(`cli${path.sep}`);
      if (!isCommand && !/\/adapters\/|\/runtime\/replay\/replayer\.js$/.test(specifier)) return undefined;
      const module = specifier.replace(/^(\.\.\/)+|\.js$/g, "");
      const out = `chunks/${module.replaceAll("/", "-")}`;
      if (!entryPoints.some((entry) => entry.out === out)) entryPoints.push({ in: `src/${module}.ts`, out });
      // Commands are loaded on demand, so they are chunks too.
      return { path: `../${out}.js`, external: true };
    });
  },
});
