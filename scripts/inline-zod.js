import { fileURLToPath } from "node:url";

/** These check toolmint's own files and MCP's messages. Their schemas never mix with a tool's, so any zod will do. */
const INTERNAL_USERS = /src[\\/](whitelist|review|policy)[\\/]|@modelcontextprotocol/;

/** Bundles the few parts of zod that those modules use, because the installed package is about a hundred files to load. */
export const inlineZod = {
  name: "inline-zod",
  setup(build) {
    build.onResolve({ filter: /^zod(\/v4)?$/ }, ({ path, importer }) =>
      INTERNAL_USERS.test(importer)
        ? { path: fileURLToPath(import.meta.resolve(path)), sideEffects: false }
        : undefined,
    );
  },
};
