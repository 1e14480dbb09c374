// node test/frameworks/example.js frameworks/ai-sdk ["question"]
// Runs one of examples/ with the frameworks that are installed here.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { here, installToolmint, root } from "./support/install.js";

const installed = path.join(here, "node_modules/toolmint");
if (!fs.existsSync(installed)) installToolmint(installed);
const [name] = process.argv.splice(2, 1);
const outfile = path.join(here, ".cache/examples", `${name}.js`);
const entryPoints = [path.join(root, "examples", `${name}.ts`)];
await build({ entryPoints, outfile, bundle: true, format: "esm", platform: "node", packages: "external" });
await import(pathToFileURL(outfile));
