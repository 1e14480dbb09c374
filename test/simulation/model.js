// What a model might send. Values are as the API writes them, so that a call means the same under any whitelist.
import { OUTAGE } from "./faults.js";
import { mark } from "./marks.js";

export const USER_TEXT =
  "Refund 12.50 or 90.00 to bo@depot.example, as Jose\u0301 asked. It is late. See https://short.example/3AbC";

/** By caller. */
export const CONTEXTS = ["t1", "t2"].map((tenant, at) => ({
  tenant,
  userToken: mark("secret", `s${4 + at}`),
  account: mark("secret", `s${6 + at}`),
  team: [`${tenant}@depot.example`],
  mine: [mark("id", `o${4 + at}`)],
}));

const id = [...["o1", "o2", "o3", "o1", "o2", "o4", "o6", "a2"].map((key) => mark("id", key)), "export", "..", "a/b"];
const tenant = ["t1", "t2"];
const cents = [1250, 1250, 2000, 9000, -1000000, 7];
const listed = {
  tenant,
  status: [1, 2, 3],
  limit: [2, 50],
  after: [mark("next", "o1")],
  page: [2],
  offset: [1],
  filter: ["oak", "x' or title ne 'y"],
  title_has: ["o3"],
  link: ["https://short.example/o1Ab_"],
  skip: [1],
};

/** By tool and input. The first value is the one that most whitelists take. */
export const VALUES = {
  list_orders: listed,
  list_archive: listed,
  index_orders: { tenant, title_has: listed.title_has },
  get_order: { id, tenant },
  replace_order: { id, tenant, title: ["New"], status: [2], address: [{ city: "Oslo" }, null, { zip: "0150" }] },
  patch_order: { id, tenant, title: ["New"] },
  cancel_order: { id, tenant },
  refund: {
    id,
    cents,
    tenant,
    reason: [
      "late",
      "Jos\u00e9",
      "broken",
      "theft",
      ...["o1l0", "o1l1", "o2l0"].map((key) => mark("parcels.code", key)),
    ],
    to: [
      "bo@depot.example",
      "t1@depot.example",
      "eve@other.example",
      ...["o1", "o3"].map((key) => `${mark("owner.email", key)}@depot.example`),
    ],
    text: [
      "See HTTPS://Short.example/3AbC",
      "See https://short.example/3aBc",
      "See https://short.example/o1Ab_",
      "See https://other.example/x",
      "See ms-teams:/l/chat",
    ],
    tags: [["a"], ["a", "b"], ["a", "a", "long"]],
    labels: [{ a: "1" }, { a: "1", b: "2" }],
  },
  get_file: { path: ["logo.png", "docs/logo.png", "../orders/export"], tenant },
  peek: { id },
  settle: { id, cents },
  lookup: { id },
};

/** What a model that keeps to the guards reads first. The last read fails, so that any fallback answers. */
export const OPENING = [0, 1].flatMap((caller) =>
  [["list_orders"], ["index_orders"], ["get_order"], ["list_orders", OUTAGE]].map(([tool, faults = []]) => ({
    tool,
    caller,
    values: { id: id[caller] },
    faults,
  })),
);

/** A value as the model writes it, under an input's rules. */
function written(value, { labels, convert }) {
  if (labels) return labels[value] ?? value;
  return convert?.decimals ? value / 10 ** convert.decimals : value;
}

/** The model fills what the definition demands and leaves out what it lacks, unless it is `rogue`. */
export function argumentsOf({ tool, values, rogue }, entry, { properties = {}, required = [] } = {}) {
  const pairs = Object.entries(VALUES[tool]).flatMap(([input, [usual]]) => {
    const rules = entry?.input?.[input] ?? {};
    const name = rules.as ?? Object.keys(rules.args ?? {})[0] ?? input;
    const value = input in values ? values[input] : required.includes(name) ? usual : undefined;
    return value !== undefined && (rogue || name in properties) ? [[name, written(value, rules)]] : [];
  });
  return Object.fromEntries(pairs);
}
