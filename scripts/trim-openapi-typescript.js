// Leaves out openapi-typescript's spec loader, which toolmint never calls and which is slow to load.
import { patchPackage, replacing } from "./patch-package.js";

const unsupported = (name) => `function ${name}() { throw new Error("openapi-typescript's ${name} is not bundled."); }`;

// `parseRef` and `createDiscriminatorProperty` serve $refs, named enums and discriminators. src/emit/types.ts passes
// none of those.
const WITHOUT_REDOCLY = {
  "import { parseRef } from '@redocly/openapi-core/lib/ref-utils.js';": unsupported("parseRef"),
};

// `createRef` tracks a schema's place for those same features, and would throw on a key with a stray `%`.
// `getEntries` sorts and filters only under options that toolmint does not set.
const WITHOUT_HELPERS = {
  "import { createRef, createDiscriminatorProperty, getEntries } from '../lib/utils.mjs';": `
    ${unsupported("createDiscriminatorProperty")}
    const createRef = () => "";
    const getEntries = Object.entries;`,
};

export const trimOpenapiTypescript = patchPackage("openapi-typescript", "7.13.0", {
  "dist/lib/ts.mjs": replacing(WITHOUT_REDOCLY),
  "dist/transform/schema-object.mjs": replacing({ ...WITHOUT_REDOCLY, ...WITHOUT_HELPERS }),
});
