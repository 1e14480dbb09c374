import { generate, verify } from "toolmint";
import { expect } from "vitest";
import { parse } from "yaml";
import { depotFiles } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { scratchProject } from "../support/project.js";

/**
 * A generated project whose API has these routes, and answers 404 elsewhere. A route, by its path or its whole URL,
 * is the JSON, or a function of the query and the request that gives a reply.
 */
export async function live(setup, routes) {
  const api = await mockApi();
  api.reply((request) => {
    const { pathname, searchParams } = new URL(request.url, api.origin);
    const route = routes[request.url] ?? routes[pathname];
    if (route === undefined) return { status: 404, json: { message: "value-of-a-failure" } };
    return typeof route === "function" ? route(searchParams, request) : { json: route };
  });
  const project = scratchProject(depotFiles(typeof setup === "function" ? setup(api.origin) : setup, api.origin));
  const { config } = project;
  const { diagnostics } = await generate({ config });
  expect(diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message)).toEqual([]);
  return {
    api,
    project,
    sent: () => api.requests.map(({ line }) => line),
    verify: (options) => verify({ config, ...options }),
    /** Lists the overlay, with any other edit of the API's entry, and generates. */
    adopt(overlay, edit, options) {
      const whitelist = parse(project.read("toolmint.yaml"));
      whitelist.apis.depot.overlays = [overlay];
      edit?.(whitelist.apis.depot);
      project.write("toolmint.yaml", whitelist);
      return generate({ config, ...options });
    },
  };
}

export const told = ({ differences }) =>
  differences.map(({ subject, message, hint }) => [`${subject}:`, message, hint].filter(Boolean).join(" "));

export const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
