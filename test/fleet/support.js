// A repository of agents on one API, for the tests of shared files, policies and --all.
import { execFileSync } from "node:child_process";
import { depotSpec, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";
import { scratchProject } from "../support/project.js";

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const id = [inPath("id", integer)];
const freeForm = { type: "object", additionalProperties: string };

export const crm = () =>
  depotSpec({
    components: {
      schemas: {
        Person: object({ id: integer, name: string, ssn: string, home: object({ city: string }) }),
        Team: object({ name: string, parent: ref("Team"), office: object({ head: ref("Person") }) }),
        Folder: object({ name: string, folders: listOf(ref("Folder")) }),
      },
    },
    paths: {
      "/people": {
        get: {
          operationId: "listPeople",
          parameters: [inQuery("q"), inQuery("sudo"), { name: "X-Act-As", in: "header", schema: string }],
          returns: listOf(ref("Person")),
        },
        post: { operationId: "addPerson", body: object({ name: string, rights: object({ sudo: string }) }) },
      },
      "/people/{id}": {
        get: { operationId: "getPerson", parameters: id, returns: ref("Person") },
        put: { operationId: "putPerson", parameters: id, body: ref("Person") },
        delete: { operationId: "dropPerson", parameters: id },
      },
      "/teams": { get: { operationId: "listTeams", returns: object({ data: listOf(ref("Team")) }) } },
      "/folders": { get: { operationId: "listFolders", returns: listOf(ref("Folder")) } },
      "/tags": {
        get: {
          operationId: "getTags",
          parameters: [inQuery("filter", freeForm)],
          returns: object({ id: integer, tags: freeForm }),
        },
        post: { operationId: "setTags", body: object({ tags: freeForm }) },
      },
      "/raw": { get: { operationId: "getRaw" } },
      "/export": {
        get: {
          operationId: "export",
          responses: { 200: { description: "ok", content: { "text/csv": { schema: string } } } },
        },
      },
      "/search": { post: { operationId: "search", body: object({ q: string }), returns: object({ hits: integer }) } },
      "/refunds": { post: { operationId: "refund", body: object({ amount: integer }, { required: ["amount"] }) } },
      "/api/v1/spaces/{space}/secrets": { get: { operationId: "listSecrets", parameters: [inPath("space")] } },
    },
  });

export const tool = (operation, more) => ({
  operation,
  description: `Calls ${operation} for staff.`,
  output: "none",
  ...more,
});

export const SETTINGS = { spec: "../../apis/crm.json", baseUrl: "https://127.0.0.1:1" };

export const agent = (tools, top) => ({ ...top, apis: { crm: { ...SETTINGS, tools } } });

export function repository(files) {
  const project = scratchProject({ "apis/crm.json": crm(), ".gitignore": "node_modules\n", ...files });
  const identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: project.dir, stdio: "pipe" }).toString();
  git("init", "-q", "-b", "main");
  const commit = () => git("add", "-A") + git("commit", "-qm", "Change");
  return { ...project, root: project.dir, git, commit };
}

/** `file:line message hint` for each error. */
export const errorsOf = ({ diagnostics }, { dir }) =>
  diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ place, message, hint }) =>
      `${place?.file.slice(dir.length + 1)}:${place?.line} ${message} ${hint ?? ""}`.trim(),
    );
