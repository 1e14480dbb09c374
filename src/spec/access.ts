// Where a spec says that its API is, and which credentials it takes.

import path from "node:path";
import type { Scheme } from "../runtime/descriptor.js";
import { SpecError, type SpecNode, tryRead } from "./node.js";
import type { SecurityScheme, SpecContext } from "./types.js";

export const isHttpUrl = (text: string) => /^https?:\/\/[^/?#{}\s]+[^?#{}]*$/i.test(text) && URL.canParse(text);

/** The first server of the nearest owner that lists any, as written. It may be relative. */
export function listedServer(root: SpecNode, ...nearer: SpecNode[]): string | undefined {
  if (root.fields.swagger) return swaggerServer(root, nearer);
  const [server] = [...nearer, root].flatMap((owner) => owner.get("servers").children());
  if (!server) return undefined;
  const variables = server.get("variables");
  return (
    (server.text("url") ?? "")
      .replace(/\{([^{}]*)\}/g, (whole, name) => variables.get(name).text("default") ?? whole)
      .trim()
      .replace(/^\/\//, "https://")
      // API Gateway writes `/{basePath}` with the default `/prod`.
      .replace(/(?<!:)\/{2,}/g, "/")
      .replace(/\/+$/, "")
  );
}

function swaggerServer(root: SpecNode, nearer: SpecNode[]): string {
  const schemes = [...nearer, root].map((owner) => owner.texts("schemes")).find((list) => list.length > 0) ?? [];
  const scheme = schemes.includes("http") && !schemes.includes("https") ? "http" : "https";
  const host = root.text("host")?.replace(/\/+$/, "") ?? "";
  const origin = host === "" || host.includes("://") ? host : `${scheme}://${host}`;
  return `${origin}/${root.text("basePath")?.replace(/^\/+/, "") ?? ""}`.replace(/\/+$/, "");
}

const KINDS = new Map<string | undefined, SecurityScheme["kind"]>([
  ["apikey", "apiKey"],
  ["mutualtls", "mutualTLS"],
  ["oauth2", "oauth"],
  ["openidconnect", "oauth"],
]);

export function schemeNodes({ root }: SpecContext): SpecNode[] {
  return [...root.get("components").get("securitySchemes").children(), ...root.get("securityDefinitions").children()];
}

/** From 3.2 on, a name that no component has may be the URI of a scheme. */
function schemeAtUri(from: SpecNode, uri: string, { references }: SpecContext): SpecNode | undefined {
  const node = /[#/.]/.test(uri) ? tryRead(() => references.resolve(references.lookUp(from, uri))) : undefined;
  return node?.text("type") ? node : undefined;
}

export function findScheme(name: string, context: SpecContext): SecurityScheme | undefined {
  const node = schemeNodes(context).find(({ key }) => key === name) ?? schemeAtUri(context.root, name, context);
  return node && readScheme(name, node, context);
}

function readScheme(name: string, listed: SpecNode, { references }: SpecContext): SecurityScheme {
  const node = references.resolve(listed);
  const type = node.text("type")?.toLowerCase();
  const flow = node.text("flow") === "application" ? node : node.get("flows").get("clientCredentials");
  const kind = KINDS.get(type) ?? "http";
  return {
    name,
    kind,
    carrier: carrierOf(name, kind, node),
    description: node.text("description"),
    tokenUrl: flow.text("tokenUrl"),
  };
}

function carrierOf(scheme: string, kind: SecurityScheme["kind"], node: SpecNode): Scheme | undefined {
  if (kind === "oauth") return { scheme, type: "bearer" };
  if (kind === "apiKey") {
    const [location, name] = [node.text("in")?.toLowerCase(), node.text("name")];
    if (name && (location === "header" || location === "query" || location === "cookie")) {
      return { scheme, type: "apiKey", in: location, name };
    }
    throw new SpecError(node, `The API key ${scheme} needs both name and in.`, "update: { name: …, in: header }");
  }
  const method = (node.text("scheme") ?? node.text("type"))?.toLowerCase();
  return method === "bearer" || method === "basic" ? { scheme, type: method } : undefined;
}

/** Alternatives, each a map from a scheme's name to the scopes that it needs. Undefined if none is stated. */
export function readSecurity(operation: SpecNode, context: SpecContext): Map<string, string[]>[] | undefined {
  const owner = [operation, context.root].find(({ fields }) => Array.isArray(fields.security));
  return owner
    ?.get("security")
    .children()
    .map((requirement) => {
      const keys = Object.keys(requirement.fields);
      return new Map(keys.map((key) => [schemeName(requirement, key, context), requirement.texts(key)]));
    });
}

/** The name under which a whitelist's `auth` lists a scheme: its component's, or else its URI from the main file. */
function schemeName(requirement: SpecNode, key: string, context: SpecContext): string {
  const { root, references } = context;
  const components = schemeNodes(context);
  const scheme = components.some((node) => node.key === key) ? undefined : schemeAtUri(requirement, key, context);
  if (!scheme) return key;
  const isSame = (node: SpecNode) => node.document === scheme.document && node.jsonPath === scheme.jsonPath;
  const component = components.find((node) => tryRead(() => isSame(references.resolve(node))));
  if (component || requirement.document === root.document) return component?.key ?? key;
  const file = path.relative(path.dirname(root.document.file), scheme.document.file).replaceAll(path.sep, "/");
  return file + scheme.pointer;
}
