import { expect, test } from "vitest";
import { depotFiles, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

test("every format says what each setting is", async () => {
  const returns = object({ ok: { type: "boolean" }, items: listOf(object({ id: integer })) });
  const spec = {
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    security: [{ bearer: [] }],
    paths: { "/crates": { get: { parameters: [inQuery("q", string)], returns } } },
  };
  const tool = {
    ...{ output: ["items.id"], outputHeaders: ["X-Total"], maxCalls: 3, failWhen: { ok: [false] } },
    ...{ timeout: "7s", retry: 1, maxChars: 900, display: "table", empty: "No crates.", cache: { ttl: "5m" } },
  };
  const project = scratchProject(depotFiles({ spec, tool, api: { headers: { "X-Mode": "live" } } }));
  const said = [
    ...["header X-Total", "at most 3 a run", "fails when ok = false", "timeout 7s", "retry 1", "maxChars 900"],
    ...["shown as a table", "rows in items", "No crates.", "5m", "header.X-Mode", "the host may supply bearer"],
    "http://127.0.0.1:1",
  ];
  for (const format of ["text", "markdown", "json", "html"]) {
    const { stdout } = await project.toolmint("review", "--format", format);
    expect([format, said.filter((phrase) => !stdout.includes(phrase))]).toEqual([format, []]);
  }
});
