import { expect, test } from "vitest";
import { depot, integer, object, string } from "../support/depot.js";

const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const subtype = (parent, properties, more) => ({ allOf: [ref(parent), object(properties)], ...more });
const base = (discriminator, kind = string) =>
  object({ kind }, { discriminator: { propertyName: "kind", ...discriminator } });
const Drum = subtype("Load", { litres: integer });
const Sack = subtype("Load", { kg: integer });
const mapping = { drum: "Drum" };
const [drum, sack] = [
  { kind: "drum", litres: 1 },
  { kind: "Sack", kg: 1 },
];

test.each([
  [
    "a subtype outside the mapping is chosen by its name",
    { Load: base({ mapping }), Drum, Sack },
    [drum, sack],
    [
      { kind: "drum", kg: 1 },
      { kind: "other", kg: 1 },
    ],
  ],
  [
    "or by the value that it states",
    {
      Load: base({ mapping }),
      Drum,
      Sack: subtype("Load", { kind: { const: "bag" }, kg: integer }),
      Box: subtype("Load", { cm: integer }, { "x-ms-discriminator-value": "box" }),
    },
    [
      { kind: "bag", kg: 1 },
      { kind: "box", cm: 1 },
    ],
    [sack],
  ],
  ["unless the base rules that out", { Load: base({ mapping }, { enum: ["drum"] }), Drum, Sack }, [drum], [sack]],
  [
    "a subtype of a subtype",
    { Load: base({ mapping }), Drum, Keg: subtype("Drum", { bar: integer }) },
    [{ kind: "Keg", litres: 1, bar: 2 }],
    [{ kind: "drum", bar: 2 }],
  ],
  [
    "defaultMapping takes any other value, and none",
    { Load: base({ mapping: { ...mapping, sack: "Sack" }, defaultMapping: "#/components/schemas/Sack" }), Drum, Sack },
    [drum, { kind: "other", kg: 1 }, { kg: 1 }],
    [{ kind: "other", litres: 1 }],
  ],
  [
    "defaultMapping may be the base itself",
    { Load: base({ mapping, defaultMapping: "Load" }), Drum },
    [drum, { kind: "other" }],
    [{ kind: "other", litres: 1 }],
  ],
  [
    "defaultMapping beside a oneOf that leaves it out",
    {
      Load: { oneOf: [ref("Drum")], discriminator: { propertyName: "kind", mapping, defaultMapping: "Other" } },
      Drum: object({ litres: integer }),
      Other: object({ note: string }),
    },
    [drum, { kind: "other", note: "x" }],
    [{ kind: "other", litres: 1 }],
  ],
])("%s", async (_, schemas, accepted, refused) => {
  const paths = { "/loads": { post: { body: object({ load: ref("Load") }) } } };
  const { call, api } = await depot({ spec: { openapi: "3.2.0", paths, components: { schemas } } });
  for (const load of accepted) {
    expect(await call({ load })).toMatchObject({ ok: true });
    expect(JSON.parse(api.last.body)).toEqual({ load });
  }
  for (const load of refused) expect(await call({ load })).toMatchObject({ error: { kind: "invalid_input" } });
});
