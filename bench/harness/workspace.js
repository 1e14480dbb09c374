import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { parse, stringify } from "yaml";
import { inBench, inRoot, runNode, startNode, TOOLMINT } from "./process.js";

/** A temporary folder of projects, and the loopback API that every one of them calls. */
export class Workspace {
  #dir = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "toolmint-bench-")));
  #api = startNode([inBench("programs/api.js")], { stderr: "inherit" });
  #made = new Map();
  #projects = 0;
  origin;

  static async open() {
    const workspace = new Workspace();
    [workspace.origin] = await once(createInterface(workspace.#api.child.stdout), "line");
    return workspace;
  }

  /** What several rows need is made once, and outside any measurement. */
  shared(key, make) {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key);
  }

  /** A new project with toolmint, zod 4 and Node's types installed, or else with the peers' packages. */
  project({ peers = false } = {}) {
    const project = new Project(path.join(this.#dir, String(this.#projects++)));
    project.write("package.json", JSON.stringify({ type: "module", dependencies: { zod: peers ? "^3" : "^4" } }));
    const link = (target, name) => fs.symlinkSync(target, project.at(name), "junction");
    if (peers) link(inBench("node_modules"), "node_modules");
    else {
      fs.mkdirSync(project.at("node_modules"));
      link(inRoot(""), "node_modules/toolmint");
      for (const name of ["node_modules/zod", "node_modules/@types"]) link(inRoot(name), name);
    }
    return project;
  }

  async close() {
    this.#api.child.stdin.end();
    await this.#api.exited;
    fs.rmSync(this.#dir, { recursive: true, force: true });
  }
}

class Project {
  constructor(dir) {
    this.dir = dir;
    fs.mkdirSync(dir);
  }

  at = (file) => path.resolve(this.dir, file);
  read = (file) => fs.readFileSync(this.at(file), "utf8");
  toolmint = (args, options) => runNode([TOOLMINT, ...args], { cwd: this.dir, ...options });
  readWhitelist = () => parse(this.read("toolmint.yaml"));
  writeWhitelist = (whitelist) => this.write("toolmint.yaml", stringify(whitelist, { aliasDuplicateObjects: false }));

  write(file, content) {
    fs.mkdirSync(path.dirname(this.at(file)), { recursive: true });
    fs.writeFileSync(this.at(file), content);
    return this.at(file);
  }

  remove(...files) {
    for (const file of files) fs.rmSync(this.at(file), { recursive: true, force: true });
  }

  forgetCaches = () => this.remove(".cache", "node_modules/.cache");

  /** Runs openapi-mcp-generator into `out`, on every operation or on those marked `x-mcp`. */
  omg(spec, baseUrl, { onlyMarked }) {
    const files = ["--input", spec, "--output", "out", "--force"];
    const selection = onlyMarked ? ["--default-include", "false"] : [];
    const omg = inBench("node_modules/.bin/openapi-mcp-generator");
    return runNode([omg, ...files, "--base-url", baseUrl, ...selection], { cwd: this.dir });
  }

  /** Leaves only what one `generate` makes. */
  generateAfresh() {
    this.remove("generated", "toolmint.lock.json");
    this.forgetCaches();
    return this.toolmint(["generate"]);
  }

  /** Writes an entry for every operation, with every input exposed, no credentials and a loopback address. */
  async allowEverything(spec, origin) {
    this.remove("toolmint.yaml");
    const sample = await this.toolmint(["init", spec, "--all"]);
    const whitelist = this.readWhitelist();
    const [[name, { tools }]] = Object.entries(whitelist.apis);
    this.writeWhitelist({ apis: { [name]: { spec, baseUrl: origin, tools } } });
    return { sample, tools };
  }

  /** Compiles TypeScript into one module, as an application's build would, and gives its URL. */
  async bundle(entry = "generated/index.ts", name = "bundle.js", options = {}) {
    const outfile = this.at(name);
    await build({
      entryPoints: [this.at(entry)],
      outfile,
      bundle: true,
      format: "esm",
      platform: "node",
      packages: "external",
      logLevel: "error",
      ...options,
    });
    return pathToFileURL(outfile).href;
  }
}
