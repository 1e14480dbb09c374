// The spec of the simulated API. `traits` say how the API behaves, and `claims` what only its spec says.
import { depotSpec, inPath, inQuery, integer, listOf, object, string } from "../support/depot.js";

export const OPERATIONS = {
  list_orders: "GET /orders",
  list_archive: "GET /archive",
  index_orders: "GET /index",
  get_order: "GET /orders/{id}",
  replace_order: "PUT /orders/{id}",
  patch_order: "PATCH /orders/{id}",
  cancel_order: "DELETE /orders/{id}",
  refund: "POST /orders/{id}/refunds",
  get_file: "GET /files/{path}",
};

const SCHEMES = {
  bearer: { type: "http", scheme: "bearer" },
  query: { type: "apiKey", in: "query", name: "access" },
  basic: { type: "http", scheme: "basic" },
  oauth: { type: "oauth2", flows: { clientCredentials: { tokenUrl: "http://127.0.0.1:1/token", scopes: {} } } },
};

export const WRITABLE = ["title", "status", "tenant", "card", "address", "stock"];

export function specOf(traits, claims) {
  const status = { ...integer, enum: claims.statuses ?? [1, 2] };
  const fields = {
    id: { ...string, readOnly: true },
    tenant: string,
    title: string,
    status,
    cents: integer,
    placed: integer,
    note: string,
    link: string,
    card: string,
    owner: object({ name: string, email: string, tenant: string }),
    lines: listOf(object({ sku: string, tenant: string })),
    // A map, with a field beside its keys.
    parcels: object(
      { summary: object({ code: string }) },
      { additionalProperties: object({ code: string, label: string, tenant: string }) },
    ),
    address: { ...object({ city: string, zip: string }), type: ["object", "null"] },
    stock: { type: "object", additionalProperties: { type: "number" } },
    ...(claims.declaresExtra && { extra: string }),
  };
  const order = { $ref: "#/components/schemas/Order" };
  const { links, signs = "more", cursor, firstOffset } = traits.paging ?? {};
  const cursorSchema = { list: listOf({}), object: object({ at: string }) }[cursor] ?? string;
  const page = object({
    items: listOf(order),
    next: cursorSchema,
    pinned: order,
    included: listOf(object({ name: string })),
    ...(signs !== "none" && { total: integer }),
    ...(/more|isLast/.test(signs) && { [signs]: { type: "boolean" } }),
    ...(links === "relations" && { links: listOf(object({ rel: string, href: string })) }),
    ...(links === "hal" && { _links: object({ next: object({ href: string }) }) }),
  });
  const error = { description: "no", content: { "application/json": { schema: object({ title: string }) } } };
  const answers = (data) => {
    const schema = traits.hasEnvelope ? object({ code: integer, message: string, data }) : data;
    const ok = { description: "ok", content: { "application/json": { schema } } };
    return { responses: { 200: ok, ...(claims.declaresErrors && { 409: error }) } };
  };

  const tenant = inQuery("tenant");
  const writeScope = traits.writesTakeTenant ? [tenant] : [];
  const list = {
    parameters: [
      tenant,
      inQuery("status", { ...status, default: claims.defaultStatus }),
      ...["limit", "page"].map((name) => inQuery(name, integer)),
      inQuery("offset", { ...integer, minimum: firstOffset }),
      inQuery("after", cursorSchema, { explode: false }),
      ...["filter", "signature"].map((name) => inQuery(name)),
    ],
    ...answers(traits.hasBareLists ? listOf(order) : page),
  };
  const replacement = object(
    {
      ...Object.fromEntries(WRITABLE.map((name) => [name, fields[name]])),
      ...(traits.hasPin && { pin: { ...string, writeOnly: true } }),
    },
    traits.isClosed ? { additionalProperties: false } : {},
  );
  const refund = object(
    {
      cents: { ...integer, maximum: claims.mostCents },
      ...Object.fromEntries(["reason", "to", "text", "order", "tenant"].map((name) => [name, string])),
      tags: listOf(string),
      labels: { type: "object", additionalProperties: string },
    },
    { required: ["cents"] },
  );
  const image = { description: "ok", content: { "image/png": { schema: { ...string, format: "binary" } } } };

  return depotSpec({
    ...(traits.login && { security: [{ login: [] }] }),
    components: {
      schemas: { Order: object(fields, { required: claims.requiresTenant ? ["id", "tenant"] : [] }) },
      securitySchemes: traits.login && { login: SCHEMES[traits.login] },
    },
    paths: {
      "/orders": { get: list },
      "/archive": { get: list },
      "/index": { get: { parameters: [tenant], ...answers({ type: "object", additionalProperties: order }) } },
      ...(!claims.omitsExport && { "/orders/export": { get: answers(order) } }),
      "/orders/{id}": {
        parameters: [inPath("id")],
        get: { parameters: traits.readsIgnoreTenant ? [] : [tenant], ...answers(order) },
        put: { parameters: writeScope, body: replacement, ...answers(order) },
        patch: { parameters: writeScope, body: object({ title: string, tenant: string }), ...answers(order) },
        delete: { parameters: [tenant], ...answers(order) },
      },
      "/orders/{id}/refunds": { post: { parameters: [inPath("id"), ...writeScope], body: refund, ...answers(order) } },
      "/files/{path}": { get: { parameters: [inPath("path"), tenant], responses: { 200: image } } },
    },
  });
}

/** It takes a field out of the spec, which the API sends all the same. */
export const OVERLAY = {
  overlay: "1.0.0",
  info: { title: "No card", version: "1" },
  actions: [{ target: "$.components.schemas.Order.properties.card", remove: true }],
};
