// How each platform builds and starts examples/deploy. Each gives the command that serves on `env.PORT`.
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { expect } from "vitest";
import { example, home, must, outside, program } from "./install.js";

const shipped = (file) => path.join(outside, file);

async function bundle(entry, file, options) {
  const outfile = shipped(file);
  const common = { absWorkingDir: example, entryPoints: [entry], outfile, bundle: true, metafile: true };
  const { warnings, metafile } = await build({ ...common, ...options });
  expect(warnings).toEqual([]);
  return { outfile, metafile };
}

/** As wrangler bundles. */
export const bundleWorker = (entry, file) =>
  bundle(entry, file, {
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:workers"],
    minify: true,
  });

const nodeBundle = (format, file) => async () => [
  process.execPath,
  (await bundle("node.ts", file, { platform: "node", format })).outfile,
];

async function workerd(env) {
  const wrangler = JSON.parse(fs.readFileSync(path.join(example, "wrangler.json"), "utf8"));
  await bundleWorker(wrangler.main, "worker.js");
  const bindings = Object.entries(env).map(([name, text]) => `(name = "${name}", text = "${text}")`);
  const config = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (
          modules = [(name = "worker.js", esModule = embed "worker.js")],
          compatibilityDate = "${wrangler.compatibility_date}",
          bindings = [${bindings}],
          globalOutbound = "loopback",
        )),
        (name = "loopback", network = (allow = ["local"])),
      ],
      sockets = [(name = "http", address = "127.0.0.1:${env.PORT}", http = (), service = "main")],
    );`;
  fs.writeFileSync(shipped("config.capnp"), config);
  return [program("@cloudflare", "bin/workerd"), "serve", shipped("config.capnp")];
}

async function next() {
  const command = path.join(home, "node_modules/next/dist/bin/next");
  await must(process.execPath, [command, "build"], path.join(example, "next"));
  return [process.execPath, command, "start", "next", "--hostname", "127.0.0.1"];
}

export const platforms = {
  "esbuild, ESM": nodeBundle("esm", "server.mjs"),
  "esbuild, CommonJS": nodeBundle("cjs", "server.cjs"),
  Bun: () => [program("@oven", "bin/bun"), "--no-install", "bun.ts"],
  Deno: () => [program("@deno", "deno"), "run", "--allow-net=127.0.0.1", "--allow-env", "deno.ts"],
  workerd,
  "Next.js": next,
};
