// A depot with a read, a destructive write and tools that need a run; and the ways to serve it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { serveHttp } from "toolmint/mcp";
import { onTestFinished } from "vitest";
import { depot, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { root } from "../support/project.js";

export const CLI = path.join(root, "dist/cli.js");

const pallet = object({ id: integer, name: string, cost: integer });
const parameters = [inPath("id", { type: "integer", minimum: 1 }), inQuery("site")];

const SETUP = {
  spec: {
    paths: {
      "/pallets/{id}": {
        get: { parameters, returns: pallet },
        patch: { parameters, body: object({ bay: string }), returns: pallet },
        delete: { parameters: [...parameters, inQuery("reason")], returns: pallet },
      },
    },
  },
  api: { bind: { site: { context: "site" } } },
  tools: {
    get_pallet: { description: "Look up a pallet by its id.", output: ["id", "name"] },
    label_pallet: { description: "Word the label of a pallet.", output: ["name"], text: "./hooks.ts#label" },
    move_pallet: {
      operation: "PATCH /pallets/{id}",
      description: "Move a pallet to another bay.",
      output: ["id"],
      requires: ["get_pallet"],
      maxCalls: 1,
    },
    scrap_pallet: {
      operation: "DELETE /pallets/{id}",
      description: "Destroy a damaged pallet.",
      input: { reason: { default: "damaged" } },
      output: ["id"],
    },
  },
  files: {
    "hooks.ts": `export function label(_input: unknown, data: { name?: string }): string {
      console.log("wording a label");
      return \`Label: \${data.name}\`;
    }`,
  },
};

/** Mail goes only where the user or the contacts say, and a contact is erased only by an id that was listed. */
export const OFFICE = {
  spec: {
    paths: {
      "/contacts": { get: { returns: listOf(object({ id: integer, email: string })) } },
      "/contacts/{id}": { delete: { parameters: [inPath("id", integer)] } },
      "/mail": { post: { body: object({ to: string }, { required: ["to"] }) } },
    },
  },
  tools: {
    contacts: { output: ["id", "email"], cache: { ttl: "1m" } },
    erase: { operation: "DELETE /contacts/{id}", input: { id: { from: "contacts.id" } }, output: "none", maxCalls: 1 },
    mail: { operation: "POST /mail", input: { to: { from: ["$user", "contacts.email"] } }, output: "none" },
  },
};

export async function palletDepot(toolsetOptions) {
  const made = await depot(SETUP, toolsetOptions);
  made.api.reply({ json: { id: 7, name: "Bolts", cost: 9731 } });
  return made;
}

export const serveArgs = (project, ...more) => [
  CLI,
  "serve",
  "--config",
  project.config,
  "--context",
  "site=north",
  ...more,
];

/** Starts a program that prints the URL at which it serves. */
export async function startServer(args, env) {
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  onTestFinished(() => child.kill("SIGKILL") && exited);
  const lines = [];
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        lines.push(line);
        const [found] = line.match(/http:\S+\/mcp/) ?? [];
        if (found) resolve(found);
      });
    }
    child.on("close", () => reject(new Error(lines.join("\n"))));
  });
  return { url, child, lines, exited };
}

export async function embedded(toolset, options) {
  const server = await serveHttp(toolset, { port: 0, context: { site: "north" }, ...options });
  onTestFinished(() => server.close());
  return server.url;
}
