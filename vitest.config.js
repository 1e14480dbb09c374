import fs from "node:fs";
import path from "node:path";
import { defineConfig } from "vitest/config";

/** What the suites with a config of their own start from. */
export const common = {
  // By default one core is left idle, which on a small CI machine is half of them.
  maxWorkers: "100%",
  testTimeout: 60_000,
  hookTimeout: 60_000,
  // Tests run the built package as users do, untouched by Vite.
  server: { deps: { external: [/\/dist\//, /toolmint-test-/] } },
  // Node parses these certificates at every start, and the programs that tests start use loopback alone.
  env: { NODE_EXTRA_CA_CERTS: "" },
};

/** These need servers, frameworks or a registry, and have commands of their own. */
const OTHER_SUITES = ["browser", "servers", "frameworks", "install", "platforms", "mcp-clients"];

const at = (file) => path.join(import.meta.dirname, file);
const files = fs
  .readdirSync(at("test"), { withFileTypes: true })
  .filter(({ name }) => !OTHER_SUITES.includes(name))
  .flatMap((entry) => {
    const top = `test/${entry.name}`;
    return entry.isFile() ? top : fs.readdirSync(at(top), { recursive: true }).map((name) => `${top}/${name}`);
  })
  .filter((file) => file.endsWith(".test.js"))
  .map((file) => file.replaceAll(path.sep, "/"));

/**
 * Loading and warming up the package costs more than most files' tests, so a worker keeps it for the next file.
 * But these belong to the whole process: a write in doubt, for one, stops its API's caching for a minute.
 */
const PROCESS_WIDE = /cache|dispatcher|opentelemetry/i;

function needsOwnProcess(file) {
  const text = fs.readFileSync(at(file), "utf8");
  return file.startsWith("test/simulation/") || (text.includes("call(") && PROCESS_WIDE.test(text));
}

export default defineConfig({
  test: {
    projects: [
      { test: { ...common, name: "isolated", include: files.filter(needsOwnProcess) } },
      {
        test: {
          ...common,
          name: "shared",
          include: files.filter((file) => !needsOwnProcess(file)),
          isolate: false,
          setupFiles: ["test/support/setup.js"],
        },
      },
    ],
  },
});
