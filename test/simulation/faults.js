// How the API misbehaves. `honest` does the work and gives the true answer. No answer at all drops the connection.
import { mark } from "./marks.js";

function editOrders(value, edit) {
  if (typeof value !== "object" || value === null || Buffer.isBuffer(value)) return;
  if (value.lines) edit(value);
  else for (const inner of Object.values(value)) editOrders(inner, edit);
}

const withOrders = (edit, more) => (honest, about) => {
  const answer = honest();
  editOrders(answer.json, (order) => edit(order, about));
  return { ...answer, ...more };
};

/** All that a request signs in with, as the API reads it. */
function credentialsOf({ headers: { authorization = "" }, query }) {
  const login = authorization.startsWith("Basic ") ? atob(authorization.slice(6)) : authorization;
  return [login, query.access, query.signature].filter(Boolean).join(" ");
}

const refuses =
  (status) =>
  (_, { failure }) =>
    failure(status);

export const FAULTS = {
  "drops the connection": () => undefined,
  "works, then drops the connection": (honest) => void honest(),
  "works, then fails": (honest, { failure }) => honest() && failure(500),
  "works, then cuts its answer": (honest) => ({ ...honest(), json: undefined, body: '{"id":' }),
  "is down": refuses(503),
  throttles: refuses(429),
  "says 407": refuses(407),
  "says 421": refuses(421),
  "refuses at length": () => ({ status: 422, json: { message: `${"No. ".repeat(120)}${mark("said", "e1")}` } }),
  redirects: () => ({ status: 302, headers: { location: "/elsewhere/orders/export" }, body: "" }),
  "shows a login page": () => ({ headers: { "content-type": "text/html" }, body: "<html>Sign in</html>" }),
  "fails inside a 200": () => ({ json: { code: 7, message: mark("message", "e1") } }),
  "only accepts": (honest) => ({ status: 202, ...honest() }),
  "refuses, and echoes the credential": (_, { entry }) => ({
    status: 401,
    json: { message: `Bad login ${credentialsOf(entry)}` },
  }),
  "refuses, and echoes a record": (_, { sample }) => ({ status: 409, json: sample() }),
  "refuses with a title": () => ({ status: 409, json: { title: mark("said", "e2") } }),
  "names two codings": (honest) => {
    const answer = honest();
    return { ...answer, isZipped: true, headers: { ...answer.headers, "content-encoding": "gzip, identity" } };
  },
  "echoes the credential": withOrders((order, { entry }) => {
    order.link = credentialsOf(entry);
  }),
  "renames the tenant": withOrders((order) => {
    order.org = order.tenant;
    delete order.tenant;
  }),
  "sends a list for an object": withOrders((order) => {
    order.owner = [order.owner, { name: mark("owner.name", "e9"), tenant: "t9" }];
  }),
  "sends an object for a scalar": withOrders((order) => {
    order.title = { draft: mark("title.draft", "e1") };
  }),
  "masks a field": withOrders((order) => {
    order.card = "********";
  }),
  "writes Latin-1": withOrders(
    (order) => {
      order.card += "\u00fc";
    },
    { charset: "latin1" },
  ),
  "changes the record after a read": (honest) => {
    const answer = honest();
    answer.touch?.();
    return answer;
  },
};

/** The faults after which a call waits to retry, or the API's state has moved. The rest only change one answer. */
export const SLOW_FAULTS = Object.keys(FAULTS).filter((name) => /drops|down|throttles|changes/.test(name));

/** It is not retried, so a fallback answers at once. */
export const OUTAGE = ["works, then fails"];
