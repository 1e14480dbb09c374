import { isBuiltin } from "node:module";

/**
 * Bundled CommonJS packages `require` Node's own modules, and an ES module has no `require`.
 *
 * The usual cure, a `createRequire(import.meta.url)` banner, does not serve. esbuild sends every `require` through one
 * chunk of helpers, which the adapters share, and there the banner would throw wherever `import.meta.url` is undefined,
 * as in a user's CommonJS bundle.
 */
export const requireBuiltins = {
  name: "require-builtins",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind }) =>
      kind === "require-call" && isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
    }));
  },
};
