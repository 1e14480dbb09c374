import { expect, test } from "vitest";
import { depot, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";

const crate = { $ref: "#/components/schemas/Crate" };
const int64 = { type: "integer", format: "int64" };

const spec = {
  paths: {
    "/orgs/{org}/bins": {
      get: {
        parameters: [
          inPath("org"),
          inQuery("zone", { type: "string", enum: ["north", "south"] }, { required: true }),
          inQuery("limit", integer),
          inQuery("after", int64),
        ],
        returns: object(
          {
            id: int64,
            grid: listOf(listOf(integer)),
            grade: { type: ["string", "null"], enum: ["a", "b", null] },
            marks: { type: "object", additionalProperties: string },
            cost: integer,
          },
          { required: ["id", "grid", "grade", "marks"] },
        ),
      },
    },
    "/crates": { post: { body: crate, returns: crate }, delete: {} },
    "/label": {
      get: {
        responses: {
          200: { description: "ok", content: { "image/png": { schema: { type: "string", format: "binary" } } } },
        },
      },
    },
    "/photos": {
      post: {
        requestBody: {
          required: true,
          content: {
            "multipart/form-data": {
              schema: object({ photo: { type: "string", format: "binary" } }, { required: ["photo"] }),
            },
          },
        },
      },
    },
  },
  components: { schemas: { Crate: object({ kg: { type: "number" }, inner: listOf(crate) }) } },
};

const listBins = {
  input: { org: { context: "org" }, limit: { default: 5 }, after: null },
  output: ["id", "grid", "grade", "marks.*"],
};

const USE = `
import { addCrate, addPhoto, clearCrates, getLabel, listBins } from "./generated/index.js";
import type { AddPhotoInput, ClearCratesOutput, GetLabelOutput, ListBinsContext, ListBinsOutput } from "./generated/index.js";

type Same<A, B> = [A, B] extends [B, A] ? (0 extends 1 & A ? false : true) : false;
export const facts: true[] = [
  true satisfies Same<ListBinsOutput["id"], number | string>,
  true satisfies Same<ListBinsOutput["grid"], number[][]>,
  true satisfies Same<ListBinsOutput["grade"], "a" | "b" | null>,
  true satisfies Same<ListBinsOutput["marks"], Record<string, string>>,
  true satisfies Same<keyof ListBinsOutput, "id" | "grid" | "grade" | "marks">,
  true satisfies Same<ListBinsContext, { org: string }>,
  true satisfies Same<ClearCratesOutput, null>,
  true satisfies Same<GetLabelOutput, Uint8Array>,
  true satisfies Same<AddPhotoInput["photo"]["content"], string>,
];

const context = { org: "acme" };
await listBins.call({ zone: "north", after: "9007199254740993" }, { context });
// @ts-expect-error the context is needed
await listBins.call({ zone: "north" });
// @ts-expect-error the zone is required
await listBins.call({}, { context });
// @ts-expect-error there is no such zone
await listBins.call({ zone: "east" }, { context });
// @ts-expect-error the organisation is bound
await listBins.call({ zone: "north", org: "other" }, { context });

const added = await addCrate.call({ inner: [{ inner: [{ inner: [{ kg: 1 }] }] }] });
export const kg: number | undefined = added.ok ? added.data.inner?.[0]?.inner?.[0]?.kg : 0;
// @ts-expect-error a weight is a number at any depth
await addCrate.call({ inner: [{ inner: [{ inner: [{ kg: "heavy" }] }] }] });
await addPhoto.call({ photo: { name: "a.txt", content: "a" } });
await clearCrates.call({});
await getLabel.call({});
`;

test("arguments, data and context are typed as the whitelist has them", async () => {
  const tools = {
    list_bins: listBins,
    add_crate: { operation: "POST /crates" },
    clear_crates: { operation: "DELETE /crates", output: "none" },
    get_label: { operation: "GET /label" },
    add_photo: { operation: "POST /photos" },
  };
  const { project } = await depot({ spec, tools, files: { "use.ts": USE } });
  expect(await project.typecheck("use.ts")).toMatchObject({ code: 0, output: "" });
});

test("a field with labels is typed with the codes that have none, which a filter does not offer", async () => {
  const fields = { state: integer, kind: string, big: int64, on: { type: "boolean" } };
  const row = object(fields, { required: Object.keys(fields) });
  const one = { labels: { 1: "one" } };
  const output = { state: { labels: { 1: "draft", 2: "sent" } }, kind: one, big: one, on: { labels: { true: "yes" } } };
  const use = `import type { TOutput } from "./generated/index.js";
    type Same<A, B> = [A, B] extends [B, A] ? true : false;
    type Row = TOutput[number];
    true satisfies Same<Row["state"], "draft" | "sent" | number>;
    true satisfies Same<Row["on"], "yes" | false>;
    true satisfies Same<Extract<Row["kind"] | Row["big"], "one">, "one">;
    "other" satisfies Row["kind"] & Row["big"];`;
  const { project, schema } = await depot({
    spec: { paths: { "/bins": { get: { returns: listOf(row) } } } },
    tool: { output, where: { state: {} } },
    files: { "use.ts": use },
  });
  expect(await project.typecheck("use.ts")).toMatchObject({ code: 0, output: "" });
  expect(schema.properties.state).toMatchObject({ type: "string", enum: ["draft", "sent"] });
});

test("a hook is checked against its tool, and sees defaults as present", async () => {
  const tool = {
    ...listBins,
    validate: "./hooks.ts#input",
    text: "./hooks.ts#default",
    cache: { ttl: "1s", when: "./more/hooks.ts#input" },
  };
  const files = {
    "hooks.ts": `
      export const input = (args: { limit: number }, context: { org: string }) => args.limit > 9 ? context.org : undefined;
      export default (_: unknown, data: { grid: number[][] }) => \`\${data.grid.length} rows\`;`,
    "more/hooks.ts": "export const input = (_: unknown, data: { cost: number }) => data.cost > 0;",
  };
  const { project, api, call } = await depot({ spec, tool, files });
  api.reply({ json: { grid: [[1], [2]] } });
  expect((await call({ zone: "north" }, { context: { org: "acme" } })).text).toBe("2 rows");

  const { output } = await project.typecheck();
  const lines = project.read("generated/t.ts").split("\n");
  const faulty = [...output.matchAll(/^generated\/t\.ts\((\d+),/gm)].map(([, line]) => lines[line - 1].trim());
  expect(faulty).toEqual(["when: input3,"]);
});
