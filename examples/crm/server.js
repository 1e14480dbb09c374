// Serves specs/crm.yaml on loopback, from memory. Run it alone with `node examples/crm/server.js`.
import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { sampleData } from "./data.js";

const TOKEN = "demo-crm-token";
const WAREHOUSE_DELAY_MS = 3000;
const STATEMENT_DELAY_MS = 300;

const problem = (status, detail) => [
  status,
  { title: http.STATUS_CODES[status], detail, traceId: crypto.randomUUID() },
];

/** One page of the rows that match every filter that is given. */
function page(rows, filters, { cursor = 0, limit = 50 }) {
  const found = rows.filter((row) => Object.entries(filters).every(([key, value]) => !value || row[key] === value));
  const end = Number(cursor) + Number(limit);
  const nextCursor = end < found.length ? String(end) : null;
  return [200, { results: found.slice(Number(cursor), end), total: found.length, nextCursor }];
}

const etagOf = (record) => `"${createHash("sha256").update(JSON.stringify(record)).digest("hex").slice(0, 12)}"`;
const withEtag = (record) => [200, record, { etag: etagOf(record) }];

/** A row by its id, if it belongs to one of these customers. */
const findOwned = (rows, id, customers) =>
  rows.find((row) => row.id === id && customers.some((customer) => customer.id === row.customerId));

const ROUTES = {
  "GET /customers": ({ customers, query }) =>
    page(customers, { name: query.q, tier: query.tier, region: query.region }, query),
  "GET /customers/{id}": ({ customer }) => [200, customer],
  "PATCH /customers/{id}": ({ customer, body }) => [200, Object.assign(customer, body)],
  "DELETE /customers/{id}": ({ customer }) => {
    customer.deletedAt = new Date().toISOString();
    return [204];
  },
  "GET /customers/{id}/orders": ({ data, customer, query }) =>
    page(data.orders, { customerId: customer.id, status: query.status }, query),
  "POST /customers/{id}/notes": ({ data, body }) => {
    if (!body?.text) return problem(422, "text is required");
    data.notes.push({
      visibility: "customer",
      ...body,
      id: data.notes.length + 1,
      createdAt: new Date().toISOString(),
    });
    return [201, data.notes.at(-1)];
  },
  "GET /customers/{id}/forecast": () =>
    sleep(WAREHOUSE_DELAY_MS, [200, { revenue: 18_400, currency: "EUR", margin: 0.41 }], { ref: false }),
  "GET /customers/{id}/delivery": ({ data, customer }) => withEtag(data.deliveries.get(customer.id)),
  "PUT /customers/{id}/delivery": ({ data, customer, body, headers }) => {
    if (!body) return problem(422, "A body is required");
    const isStale = headers["if-match"] && headers["if-match"] !== etagOf(data.deliveries.get(customer.id));
    if (isStale) return problem(412, "The settings have changed");
    data.deliveries.set(customer.id, body);
    return withEtag(body);
  },
  "GET /customers/{id}/invoices": ({ data, customer }) => {
    const invoices = data.invoices.get(customer.id);
    return [200, invoices ? { code: 0, message: "ok", data: invoices } : { code: 4102, message: "No billing account" }];
  },
  "GET /customers/{id}/charges": ({ data, customer, query }) => page(data.charges, { customerId: customer.id }, query),
  "GET /charges/{id}": ({ data, customers, id }) => {
    const charge = findOwned(data.charges, id, customers);
    return charge ? [200, charge] : problem(404, "No such charge");
  },
  "POST /refunds": ({ data, customers, body }) => {
    const charge = findOwned(data.charges, body?.charge, customers);
    if (!charge) return problem(404, "No such charge");
    const left = charge.amount - charge.refunded;
    const { amount = left } = body;
    if (!(amount > 0 && amount <= left)) return problem(422, `The amount must be above 0, and at most ${left}`);
    charge.refunded += amount;
    return [201, charge];
  },
  "POST /customers/{id}/statements": ({ data, customer }) => {
    const statement = { id: `st_${data.statements.length + 1}`, customerId: customer.id, state: "running" };
    data.statements.push(statement);
    setTimeout(() => Object.assign(statement, { state: "ready", balance: 99.9 }), STATEMENT_DELAY_MS).unref();
    return [202, statement];
  },
  "GET /statements/{id}": ({ data, customers, id }) => {
    const statement = findOwned(data.statements, id, customers);
    return statement ? [200, statement] : problem(404, "No such statement");
  },
  "GET /tickets": ({ data }) => [200, data.tickets],
  "GET /tickets/{id}": ({ data, id }) => {
    const ticket = data.tickets.find((each) => each.id === Number(id));
    return ticket ? [200, ticket] : problem(404, "No such ticket");
  },
  "DELETE /tickets/{id}": ({ data, id }) => {
    data.tickets = data.tickets.filter((each) => each.id !== Number(id));
    return [204];
  },
};

async function answer(request, data) {
  if (request.headers.authorization !== `Bearer ${TOKEN}`) return problem(401, "The token is missing or wrong");
  const { pathname, searchParams } = new URL(request.url, "http://crm");
  const query = Object.fromEntries(searchParams);
  const [, collection, id] = pathname.split("/");
  const route = ROUTES[`${request.method} ${pathname.replace(/^(\/\w+\/)[^/]+/, "$1{id}")}`];
  if (!route) return problem(404, "No such route");

  const customers = data.customers.filter(
    ({ tenantId, deletedAt }) => tenantId === query.tenantId && (!deletedAt || query.includeDeleted === "true"),
  );
  const customer = customers.find((candidate) => candidate.id === Number(id));
  if (collection === "customers" && id && !customer)
    return problem(404, `CRM-1042: no row in crm_customer for key ${id}`);
  const body = await json(request).catch(() => undefined);
  return route({ data, customers, customer, id, query, body, headers: request.headers });
}

/** `log` gets the line of each request, and the size of each answer. `data` is the CRM's records. */
export async function startCrm(port = 0) {
  const data = sampleData();
  const log = [];
  const server = http.createServer(async (request, response) => {
    const entry = { line: `${request.method} ${request.url}` };
    log.push(entry);
    const [status, body, headers] = await answer(request, data);
    const text = JSON.stringify(body) ?? "";
    entry.bytes = Buffer.byteLength(text);
    const type = status < 400 ? "application/json" : "application/problem+json";
    response.writeHead(status, { "content-type": type, ...headers });
    response.end(text);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, token: TOKEN, data, log, close };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { url, token } = await startCrm(Number(process.env.PORT ?? 4010));
  console.log(`export CRM_URL=${url} CRM_TOKEN=${token}`);
}
