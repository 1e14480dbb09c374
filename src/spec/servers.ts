import type { SpecNode } from "./node.js";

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
