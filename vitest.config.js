import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    // These suites need servers, frameworks or a registry, and have commands of their own.
    exclude: [
      "**/node_modules/**",
      "test/browser/**",
      "test/servers/**",
      "test/frameworks/**",
      "test/install/**",
      "test/platforms/**",
      "test/mcp-clients/**",
    ],
    // By default one core is left idle, which on a small CI machine is half of them.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Tests run the built package as users do, untouched by Vite.
    server: { deps: { external: [/\/dist\//, /toolmint-test-/] } },
  },
});
