// Specs of any size, for seeing how time and memory grow.

const json = (schema) => ({ content: { "application/json": { schema } } });
const ok = (schema) => ({ 200: { description: "Done.", ...json(schema) } });
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const [string, integer] = [{ type: "string" }, { type: "integer" }];
const query = (name, schema) => ({ name, in: "query", description: `Filters by ${name}.`, schema });

/** Four operations for each resource. Each resource refers to the next, and the last to the first. */
export function syntheticSpec(operations) {
  const resources = operations / 4;
  const [paths, schemas] = [{}, {}];
  for (let number = 0; number < resources; number++) {
    const name = `Shelf${number}`;
    const state = { type: "string", enum: ["free", "full", "closed"] };
    const writable = {
      name: { ...string, maxLength: 80 },
      state,
      slots: integer,
      tags: { type: "array", items: string },
    };
    const neighbour = ref(`Shelf${(number + 1) % resources}`);
    schemas[`New${name}`] = { type: "object", required: ["name"], properties: writable };
    schemas[name] = { type: "object", properties: { id: integer, ...writable, neighbour } };
    const operation = (verb, more) => ({
      operationId: verb + name,
      summary: `${verb} shelves of aisle ${number}`,
      ...more,
    });
    const parameters = [{ name: "id", in: "path", required: true, schema: integer }];
    paths[`/aisle-${number}/shelves`] = {
      get: operation("list", {
        parameters: [query("state", state), query("limit", { ...integer, maximum: 100 })],
        responses: ok({ type: "array", items: ref(name) }),
      }),
      post: operation("create", {
        requestBody: { required: true, ...json(ref(`New${name}`)) },
        responses: ok(ref(name)),
      }),
    };
    paths[`/aisle-${number}/shelves/{id}`] = {
      get: operation("get", { parameters, responses: ok(ref(name)) }),
      delete: operation("delete", { parameters, responses: { 204: { description: "Gone." } } }),
    };
  }
  return { openapi: "3.1.0", info: { title: "Depot", version: "1" }, paths, components: { schemas } };
}

const stockRow = {
  type: "object",
  properties: { id: integer, name: string, bay: string, count: integer, checked: string },
};

export const STOCK_SPEC = {
  openapi: "3.1.0",
  info: { title: "Stock", version: "1" },
  paths: {
    "/stock": {
      get: {
        parameters: ["total", "offset", "limit"].map((name) => query(name, integer)),
        responses: ok({ type: "array", items: stockRow }),
      },
    },
    "/stock/{id}": {
      get: { parameters: [{ name: "id", in: "path", required: true, schema: integer }], responses: ok(stockRow) },
    },
    "/moves": {
      post: {
        requestBody: json({
          type: "object",
          required: ["ids"],
          properties: { ids: { type: "array", items: integer } },
        }),
        responses: ok({ type: "object", properties: { id: integer } }),
      },
    },
  },
};
