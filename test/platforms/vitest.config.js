import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/platforms/*.test.js"], testTimeout: 60_000, hookTimeout: 600_000 },
});
