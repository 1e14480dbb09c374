import { fileURLToPath } from "node:url";

/** Tests compile with TypeScript 7, which is several times quicker. `TYPESCRIPT=5` takes the older one. */
const isNative = process.env.TYPESCRIPT !== "5";

export const TSC = fileURLToPath(
  new URL(`../../node_modules/${isNative ? "typescript-7" : "typescript"}/bin/tsc`, import.meta.url),
);

/** For files that are named on the command line. TypeScript 5 ignores a tsconfig.json then, and 7 must be told to. */
export const WITHOUT_CONFIG = isNative ? ["--ignoreConfig"] : [];
