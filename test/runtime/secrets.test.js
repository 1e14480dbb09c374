import { createHash } from "node:crypto";
import { diff } from "toolmint";
import { createToolset, previewRequest } from "toolmint/runtime";
import { afterEach, expect, test, vi } from "vitest";
import { bearer, bins, outcome, secured } from "../support/calls.js";
import { depot, inQuery, object, string } from "../support/depot.js";

afterEach(() => vi.unstubAllEnvs());

const basic = { type: "http", scheme: "basic" };
const digest = (text) => `sha256-${createHash("sha256").update(`"${text}"`).digest("hex").slice(0, 24)}`;
const names = ["api_key", "key", "project_key", "tenant", "region", "access_token", "pass"];
const lookup = { paths: { "/bins": { get: { parameters: names.map((name) => inQuery(name)) } } } };

test("a bound secret is masked in results, previews and the lock, and other bound values are not", async () => {
  vi.stubEnv("MAPS", "hidden+maps-1");
  vi.stubEnv("DEPOT_PASSWORD", "hidden-by-its-variable");
  const input = {
    api_key: { value: "hidden-literal" },
    key: { env: "MAPS" },
    pass: { env: "DEPOT_PASSWORD" },
    tenant: { context: "tenant", secret: true },
    project_key: { value: "shown-project" },
    access_token: { value: "shown-token", secret: false },
    region: { env: "UNSET_REGION", default: "shown-region" },
  };
  const headers = {
    "X-JWT": { env: "UNSET_JWT", default: "hidden-default" },
    "X-Org": { value: "hidden-org", secret: true },
    "X-Key": { value: "shown-header", secret: false },
  };
  const { api, call, generated, project } = await depot({ spec: lookup, api: { headers }, tool: { input } });
  api.reply(({ url, headers }) => ({ json: [url, headers["x-jwt"], headers["x-org"], headers["x-key"]] }));
  const options = { context: { tenant: "hidden-tenant" } };
  const { text, data } = await call({}, options);
  expect(api.last.url.match(/hidden/g)).toHaveLength(4);
  expect(api.last.headers["x-jwt"]).toBe("hidden-default");
  for (const seen of [text, data, previewRequest(generated.t, {}, options), project.read("toolmint.lock.json")]) {
    expect(JSON.stringify(seen)).not.toContain("hidden");
    for (const name of ["project", "token", "region", "header"])
      expect(JSON.stringify(seen)).toContain(`shown-${name}`);
  }
  expect(previewRequest(generated.t, {}, { context: { tenant: "t1" } }).url).toContain("tenant=[redacted]");
  expect(outcome(previewRequest(generated.t, {}))).toBe("misconfigured");
});

test("a tool's bound secret is masked in another tool's answer, for the user whose it is", async () => {
  const spec = { paths: { "/login": { post: { body: object({ password: string }) } }, "/settings": { get: {} } } };
  const tools = { login: { input: { password: { context: "word" } } }, t: { operation: "GET /settings" } };
  const { api, call } = await depot({ spec, tools });
  api.reply({ json: ["word-of-ann", "word-of-bob"] });
  expect((await call({}, { context: { word: "word-of-ann" } })).data).toEqual(["[redacted]", "word-of-bob"]);
  expect((await call({}, { context: { word: "word-of-bob" } })).data).toEqual(["word-of-ann", "[redacted]"]);
});

test("one API's credential is masked in another's answer", async () => {
  const login = { username: "keeper-ann", password: "password-of-ann" };
  const other = await depot({ spec: secured({ basic }), api: { auth: { basic: login } }, tools: { other: {} } });
  const { api, generated } = await depot({ spec: bins });
  api.reply({ json: [login.password, btoa("keeper-ann:password-of-ann")] });
  const toolset = createToolset([generated.t, other.generated.other]);
  expect((await toolset.call("t", {})).data).toEqual(["[redacted]", "[redacted]"]);
  await toolset.close();
});

test.each([
  [{ username: "keeper-ann", password: { context: "word" } }, "keeper-ann"],
  [{ username: "keeper-ann", password: "" }, "[redacted]"],
  [{ username: "keeper-ann", password: "x-oauth-basic" }, "[redacted]"],
  [{ username: "keeper-ann", password: { env: "UNSET_WORD", default: "x-oauth-basic" } }, "[redacted]"],
  [{ username: "keeper-ann", password: { context: "word", secret: false } }, "[redacted]"],
  [{ username: { value: "keeper-ann", secret: true }, password: { context: "word" } }, "[redacted]"],
  [{ username: { value: "keeper-ann", secret: false }, password: "X" }, "keeper-ann"],
])("a user name is secret when it is the key (%#)", async (login, seen) => {
  const { api, call, project } = await depot({ spec: secured({ basic }), api: { auth: { basic: login } } });
  api.reply({ json: ["keeper-ann"] });
  expect((await call({}, { context: { word: "password-of-ann" } })).data).toEqual([seen]);
  expect(project.read("toolmint.lock.json").includes("keeper-ann")).toBe(seen === "keeper-ann");
});

test("a short password makes the user name the key, in every tool and in a provider's login", async () => {
  const auth = { basic: { username: { context: "name" }, password: { context: "word" } } };
  const own = await depot({ spec: secured({ basic }), api: { auth }, tools: { own: {} } });
  const other = await depot({ spec: bins });
  const credentials = ({ name, word }) => ({ basic: { username: name, password: word } });
  const provided = await depot({ spec: secured({ basic }) }, { apis: { depot: { credentials } } });
  for (const { api } of [own, other, provided]) api.reply({ json: ["keeper-ann"] });
  const toolset = createToolset([own.generated.own, other.generated.t]);
  for (const [word, seen] of [
    ["X", "[redacted]"],
    ["password-of-ann", "keeper-ann"],
    ["7-chars", "[redacted]"],
  ]) {
    const options = { context: { name: "keeper-ann", word } };
    const calls = [toolset.call("own", {}, options), toolset.call("t", {}, options), provided.call({}, options)];
    expect((await Promise.all(calls)).map(({ data }) => data)).toEqual([[seen], [seen], [seen]]);
  }
  await toolset.close();
});

test("a lock that spells out a user name beside a literal password shows no change", async () => {
  const auth = { basic: { username: "keeper-ann", password: "X" } };
  const { project } = await depot({ spec: secured({ basic }), api: { auth } });
  const lock = project.read("toolmint.lock.json");
  project.write("old.json", lock.replaceAll(digest("keeper-ann"), "keeper-ann"));
  expect(project.read("old.json")).not.toBe(lock);
  expect((await diff({ config: project.config, base: project.at("old.json") })).changes).toEqual([]);
});

test("a credential that no tool sends is masked", async () => {
  const auth = { bearer: { context: "token" }, basic: { username: { context: "key" }, password: "X" } };
  const spec = { ...secured({ bearer, basic }), security: [] };
  const { api, call } = await depot({ spec, api: { auth } });
  api.reply({ json: ["token-of-ann", "the-key-of-ann"] });
  const { data } = await call({}, { context: { token: "token-of-ann", key: "the-key-of-ann" } });
  expect([data, api.last.headers.authorization]).toEqual([["[redacted]", "[redacted]"], undefined]);
});

test("a base URL can be marked as secret", async () => {
  const { api, call, generated, project } = await depot((origin) => ({
    spec: bins,
    api: { baseUrl: { value: `${origin}/hooks/hidden-hook`, secret: true } },
  }));
  api.reply(({ url }) => ({ json: [url, "hidden-hook"] }));
  const seen = [await call({}), previewRequest(generated.t, {}), project.read("toolmint.lock.json")];
  expect(api.last.url).toBe("/hooks/hidden-hook/bins");
  expect(JSON.stringify(seen)).not.toContain("hidden");
  expect(seen[2]).toContain(api.origin);
});

test("a provider's token takes the whitelist's prefix, once", async () => {
  const key = { type: "apiKey", in: "header", name: "Authorization" };
  const auth = { key: { env: "UNSET_KEY", prefix: "token " } };
  const apis = { depot: { credentials: ({ token }) => token } };
  const { api, call } = await depot({ spec: secured({ key, bearer }), api: { auth } }, { apis });
  api.reply({ json: ["token-of-ann"] });
  for (const token of ["token-of-ann", "token token-of-ann"]) {
    expect((await call({}, { context: { token } })).data).toEqual(["[redacted]"]);
    expect(api.last.headers.authorization).toBe("token token-of-ann");
  }
});

test("a default stands in only while its variable is unset or empty", async () => {
  const { api, call } = await depot({ spec: bins, api: { headers: { Zone: { env: "ZONE", default: "north" } } } });
  for (const value of [undefined, "south", ""]) {
    vi.stubEnv("ZONE", value);
    await call({});
  }
  expect(api.requests.map(({ headers }) => headers.zone)).toEqual(["north", "south", "north"]);
});

test("a lock that drew the line elsewhere shows a change only where a value differs", async () => {
  const auth = { basic: { username: "keeper-ann", password: { env: "WORD" } } };
  const { project } = await depot({ spec: secured({ basic }), api: { auth, headers: { "X-Auth": "open-sesame" } } });
  const lock = project.read("toolmint.lock.json");
  const changesFrom = async (username, header) => {
    project.write(
      "old.json",
      lock.replaceAll("keeper-ann", digest(username)).replaceAll(digest("open-sesame"), header),
    );
    return (await diff({ config: project.config, base: project.at("old.json") })).changes;
  };
  expect(await changesFrom("keeper-ann", "open-sesame")).toEqual([]);
  expect(await changesFrom("keeper-bob", "open-sesame")).toHaveLength(1);
  expect(await changesFrom("keeper-ann", "open-barley")).toHaveLength(1);
});
