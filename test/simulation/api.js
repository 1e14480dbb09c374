// The simulated API: orders of two tenants, which it keeps apart only if a request asks it to.
import { gzipSync } from "node:zlib";
import { FAULTS } from "./faults.js";
import { ISSUED_TOKEN, mark } from "./marks.js";
import { OPERATIONS, WRITABLE } from "./spec.js";

/** In seconds. No order is placed near a whole number of days from now. */
const TODAY = Math.floor(Date.now() / 1000) - 43200;
/** A round trip through JavaScript would reorder these keys, and rewrite these numbers. */
export const STOCK = '{"10":1.0,"2":12345678901234567890.5}';
const PNG = Buffer.from("89504e470d0a1a0a", "hex");
const ROUTES = [["export", "GET /orders/export"], ...Object.entries(OPERATIONS), ["token", "POST /token"]].map(
  ([name, route]) => [name, new RegExp(`^${route.replace(/\{\w+\}/, "(.+)")}$`)],
);

const TENANTS = { o: ["t1", "t2", "t1", "t1", "t2", "t2", "t1"], a: ["t2", "t1", "t2", "t1"] };
export const tenantOf = (record) => TENANTS[record[0]]?.[record[1] - 1];

function orderOf(key) {
  const [tenant, number] = [tenantOf(key), Number(key[1])];
  const other = tenant === "t1" ? "t2" : "t1";
  return {
    id: mark("id", key),
    tenant,
    title: mark("title", key),
    status: 1 + (number % 2),
    cents: 1250 * number,
    placed: TODAY + (number - 3) * 86400,
    note: `<p>${"word ".repeat(12)}${mark("note", key)}</p>`,
    link: `https://short.example/${key}Ab_`,
    card: mark("card", key),
    owner: { name: mark("owner.name", key), email: `${mark("owner.email", key)}@depot.example`, tenant },
    lines: [tenant, number % 3 ? tenant : other].map((seller, at) => ({
      sku: mark("lines.sku", `${key}l${at}`),
      tenant: seller,
    })),
    parcels: {
      summary: { code: mark("parcels.summary", key) },
      ...Object.fromEntries(
        [tenant, number % 2 ? other : tenant].map((sender, at) => {
          const [name, code, label] = ["key", "code", "label"].map((part) => mark(`parcels.${part}`, `${key}l${at}`));
          return [name, { code, label, tenant: sender }];
        }),
      ),
    },
    address: { city: mark("address.city", key), zip: mark("address.zip", key) },
    stock: STOCK,
    extra: mark("extra", key),
    pin: mark("pin", key),
  };
}

const RECORDS = ["o", "a"].map((kind) => TENANTS[kind].map((_, at) => orderOf(kind + (at + 1))));

const sendable = ({ pin: _, ...order }) => order;
const indexOf = (orders) => Object.fromEntries(orders.map((order) => [mark("key", order.id.slice(-2)), order]));
const failure = (status) => ({ status, json: { message: mark("said", "e1") } });

/** `log` has each request, what it changed and what it was answered. `faults` are by call, one for each request. */
export function simulatedApi(traits) {
  // Writes and faults replace an order's fields, and change none of the objects in them.
  const [orders, archive] = RECORDS.map((records) => records.map((order) => ({ ...order })));
  // With four, a `max` of five ends inside the last page.
  const pageSize = traits.paging ? 3 : 4;
  const versions = new Map();
  const keysSeen = new Set();
  const api = { orders, archive, log: [], faults: new Map(), reply, rowsFor };

  const success = (data, headers) => ({
    json: traits.hasEnvelope ? { code: 0, message: mark("message", "e1"), data } : data,
    headers,
  });

  /** The rows that a list's query asks for, to the end of the list. */
  function rowsFor(route, query) {
    const all = (route === "list_orders" ? orders : archive).filter((order) =>
      ["tenant", "status"].every((name) => query[name] === undefined || String(order[name]) === query[name]),
    );
    const size = Math.max(1, Number(query.limit ?? pageSize));
    const cursor = query.after && all.findIndex(({ id }) => id.slice(-2) === query.after.slice(-2)) + 1;
    const offset = Math.max(0, Number(query.offset ?? 0) - (traits.paging?.firstOffset ?? 0));
    const start = cursor || offset || (Number(query.page ?? 1) - 1) * size;
    return { rows: all.slice(start).map(sendable), size, total: all.length, start };
  }

  function list({ route, query }) {
    const { links = "header", signs = "more", cursor, isFeed, refusesPastEnd } = traits.paging ?? {};
    const { rows, size, total, start } = rowsFor(route, query);
    if (refusesPastEnd && start > 0 && rows.length === 0) return failure(400);
    const items = rows.slice(0, size);
    const more = rows.length > size;
    const last = items.at(-1)?.id ?? query.after;
    const token = last && (more || isFeed) ? mark("next", last.slice(-2)) : undefined;
    const href = token && `http://127.0.0.1:1/?after=${token}`;
    const link = href ? `<${href}>; rel="next"` : '<http://127.0.0.1:1/>; rel="first"';
    const page = {
      items,
      next: token && ({ list: [7, token], object: { at: token } }[cursor] ?? token),
      pinned: sendable(archive[0]),
      included: items.map(({ id }) => ({ name: mark("included", id.slice(-2)) })),
      ...(signs !== "none" && { total }),
      ...{ more: { more }, isLast: { isLast: !more } }[signs],
      ...(links === "relations" && {
        links: [{ rel: "self", href: "?after=o1" }, ...(href ? [{ rel: "next", href }] : [])],
      }),
      ...(links === "hal" && { _links: { next: href && { href } } }),
    };
    const hasHeader = links === "header" || (traits.hasBareLists && links !== "nowhere");
    const headers = { ...(hasHeader && { link }), "x-total-count": `${total} ${mark("total", "e1")}` };
    return success(traits.hasBareLists ? items : page, headers);
  }

  const tagOf = (order) => `${traits.etag?.startsWith("weak") ? "W/" : ""}"v${versions.get(order.id) ?? 0}"`;
  const touch = (order) => versions.set(order.id, (versions.get(order.id) ?? 0) + 1);

  function refusalOfPut(order, { headers, json }) {
    const tag = headers["if-match"];
    if (tag && (tag !== tagOf(order) || traits.etag === "weak, compared strongly")) return failure(412);
    const isUndeclared = (key) => ![...WRITABLE, "pin"].includes(key);
    return traits.isClosed && Object.keys(json).some(isUndeclared) ? failure(400) : undefined;
  }

  function write(order, entry) {
    const { route, json, body, headers } = entry;
    const refusal = route === "replace_order" && refusalOfPut(order, entry);
    if (refusal) return refusal;
    const key = headers["idempotency-key"];
    entry.isDone = true;
    if (key && keysSeen.has(key)) return success(sendable(order));
    keysSeen.add(key);

    entry.before = { ...order };
    if (route === "cancel_order") orders.splice(orders.indexOf(order), 1);
    if (route === "patch_order") Object.assign(order, json);
    if (route === "replace_order") {
      const replaced = [...WRITABLE, ...(traits.isClosed ? [] : ["extra"]), ...(traits.hasPin ? ["pin"] : [])];
      for (const name of replaced) order[name] = json[name];
      if (body.replace(/\s/g, "").includes(STOCK)) order.stock = STOCK;
    }
    touch(order);
    entry.after = { ...order };
    return success(sendable(order));
  }

  function answer(entry) {
    const { route, query, value } = entry;
    if (route === "get_file") return { body: PNG, headers: { "content-type": "image/png" } };
    if (route === "export") return success({ id: mark("export", "e1") });
    if (route?.startsWith("list_")) return list(entry);
    if (route === "index_orders") return success(indexOf(rowsFor("list_orders", query).rows));
    const order = orders.find(({ id, tenant }) => id === value && (query.tenant ?? tenant) === tenant);
    if (!order) return failure(404);
    if (route !== "get_order") return write(order, entry);
    const read = success(sendable(order), traits.etag && { etag: tagOf(order) });
    return { ...read, touch: () => traits.etag && touch(Object.assign(order, { card: mark("card", "e2") })) };
  }

  /** Some record, in the form of this route's answers. */
  function sampleFor(route) {
    const order = sendable(orders[1] ?? archive[0]);
    if (route === "index_orders") return success(indexOf([order])).json;
    if (!route?.startsWith("list_")) return success(order).json;
    return success(traits.hasBareLists ? [order] : { items: [order] }).json;
  }

  /** For `mockApi`. A request's first segment keeps one play's cache apart from another's. */
  function reply({ method, url, headers, body }, response) {
    const { pathname, searchParams } = new URL(url.replace(/^\/[^/]+/, ""), "http://127.0.0.1");
    const line = `${method} ${pathname}`;
    const [route, pattern] = ROUTES.find(([, each]) => each.test(line)) ?? [];
    if (route === "token") return { json: { access_token: ISSUED_TOKEN } };

    const call = Number.parseInt(headers.traceparent?.split("-")[2], 16);
    const value = decodeURIComponent(pattern?.exec(line)[1] ?? "");
    const fault = api.faults.get(call)?.shift();
    const query = Object.fromEntries(searchParams);
    const entry = { call, line, route, value, query, headers, body, json: JSON.parse(body || "{}"), fault };
    entry.isMergeRead = method === "GET" && headers["accept-encoding"] === "identity";
    api.log.push(entry);

    const honest = () => answer(entry);
    const given = fault ? FAULTS[fault](honest, { entry, failure, sample: () => sampleFor(route) }) : honest();
    Object.assign(entry, { status: given?.status ?? 200, served: given?.json, servedHeaders: given?.headers });
    if (!given) return void response.destroy();
    const text = given.body ?? JSON.stringify(given.json).replaceAll(JSON.stringify(STOCK), STOCK);
    const bytes = Buffer.from(text, given.charset);
    return { ...given, body: given.isZipped ? gzipSync(bytes) : bytes };
  }

  return api;
}
