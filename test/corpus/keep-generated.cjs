// Preloaded by compile-generated.js. When a process has run `toolmint generate`, this copies what it wrote.
const fs = require("node:fs");
const path = require("node:path");

if (process.argv[2] === "generate" && require("node:worker_threads").isMainThread) {
  process.on("exit", (code) => {
    if (code !== 0) return;
    const name = path.parse(fs.readdirSync("specs")[0]).name;
    fs.cpSync("generated", fs.mkdtempSync(path.join(process.env.KEEP_GENERATED, `${name}-`)), { recursive: true });
  });
}
