import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { common } from "../../vitest.config.js";

const shared = {
  ...common,
  setupFiles: ["support/offline.js"],
  testTimeout: 120_000,
  // The frameworks take seconds to load, so a worker keeps them from one file to the next.
  isolate: false,
};

/** Takes the peers, and the copy of toolmint that imports them, from lowest/. */
const lowestPeers = {
  name: "lowest-peers",
  enforce: "pre",
  resolveId(id) {
    if (!/^(toolmint|langchain|@langchain|@mastra|@opentelemetry)(\/|$)/.test(id)) return undefined;
    return this.resolve(id, fileURLToPath(new URL("lowest/peers.test.js", import.meta.url)), { skipSelf: true });
  },
};

export default defineConfig({
  test: {
    globalSetup: ["support/install.js"],
    projects: [
      { test: { ...shared, name: "latest", include: ["*.test.js"] } },
      {
        plugins: [lowestPeers],
        test: {
          ...shared,
          name: "lowest",
          include: ["loops.test.js", "approval.test.js", "lowest/*.test.js"],
          provide: { lowest: true },
        },
      },
    ],
  },
});
