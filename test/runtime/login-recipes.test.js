// The setup modules of docs/auth.md, as they are printed, against servers that check the login.
import { createHash, createHmac } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { generate } from "toolmint";
import { createToolset } from "toolmint/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { examples } from "../docs/pages.js";
import { bins, outcome, write } from "../support/calls.js";
import { depotFiles, inPath, inQuery, listOf, string } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { root, scratchProject } from "../support/project.js";

const printed = (language, mark) => examples(language, "docs/auth.md").find(({ code }) => code.includes(mark)).code;
const certificate = (name) => fileURLToPath(new URL(`certificates/${name}`, import.meta.url));

/** A project whose `setup.ts` is the recipe with this mark. `start` loads that afresh, under these variables. */
async function withRecipe(mark, origin, setup) {
  const files = depotFiles({ tools: { t: {}, write }, ...setup, api: { retry: 0, ...setup.api } }, origin);
  const whitelist = { apis: { crm: files["toolmint.yaml"].apis.depot } };
  const project = scratchProject({ ...files, "toolmint.yaml": whitelist, "setup.ts": printed("ts", mark) });
  for (const name of ["node_modules/undici", "node_modules/@smithy"])
    fs.symlinkSync(path.join(root, name), project.at(name), "junction");
  expect((await generate({ config: project.config })).ok).toBe(true);
  const { tools } = await project.load();
  onTestFinished(vi.unstubAllEnvs);
  async function start(env) {
    for (const [name, value] of Object.entries({ CRM_URL: origin, ...env })) vi.stubEnv(name, value);
    const toolset = createToolset(tools, (await project.load("setup.ts")).default);
    onTestFinished(() => toolset.close());
    return toolset;
  }
  /** The command, under the variables of the last `start`. */
  const command = (args = {}) => project.toolmint("call", "write", JSON.stringify(args), "--setup", "setup.ts");
  return { project, tools, start, command };
}

test("mTLS", async () => {
  const [ca, cert, key] = ["ca.crt", "server.crt", "server.key"].map((name) => fs.readFileSync(certificate(name)));
  const server = https.createServer({ ca, cert, key, requestCert: true }, ({ socket }, response) => {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify([{ id: socket.getPeerCertificate().subject.CN }]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { start, command } = await withRecipe("new Agent", `https://127.0.0.1:${server.address().port}`, {
    spec: bins,
  });
  const as = (name) => ({
    CRM_CA: certificate("ca.crt"),
    CRM_CERT: certificate(`${name}.crt`),
    CRM_KEY: certificate(`${name}.key`),
  });

  expect(outcome(await (await start(as("app"))).call("t", {}))).toBe("unavailable");
  expect((await (await start(as("client"))).call("t", {})).data).toEqual([{ id: "toolmint test client" }]);
  expect(await command()).toMatchObject({ code: 0, stdout: expect.stringContaining("toolmint test client") });
});

const AWS = {
  AWS_REGION: "eu-west-1",
  AWS_ACCESS_KEY_ID: "dummy-key-id",
  AWS_SECRET_ACCESS_KEY: "dummy-secret-key",
  AWS_SESSION_TOKEN: "dummy-session-token",
};

/** Works a signature out from the bytes that arrived, with none of the signer's code. */
function checkSignature({ method, url, headers, bytes }) {
  const hash = (data) => createHash("sha256").update(data).digest("hex");
  const hmac = (key, data) => createHmac("sha256", key).update(data).digest();
  const encode = (text) =>
    encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  const [route, query] = url.split("?");
  const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1];
  const pairs = [...new URLSearchParams(query)].map((pair) => pair.map(encode).join("\0")).sort();
  const canonical = [
    method,
    route.split("/").map(encode).join("/"),
    pairs.join("&").replaceAll("\0", "="),
    ...names.split(";").map((name) => `${name}:${headers[name]}`),
    "",
    names,
    hash(bytes),
  ].join("\n");
  const scope = [headers["x-amz-date"].slice(0, 8), AWS.AWS_REGION, "execute-api", "aws4_request"];
  const signed = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope.join("/"), hash(canonical)].join("\n");
  const signature = [...scope, signed].reduce(hmac, `AWS4${AWS.AWS_SECRET_ACCESS_KEY}`).toString("hex");
  const expected = `AWS4-HMAC-SHA256 Credential=dummy-key-id/${scope.join("/")}, SignedHeaders=${names}, Signature=${signature}`;
  const isRight = headers.authorization === expected && /host;.*x-amz-date;x-amz-security-token/.test(names);
  return isRight ? { json: [] } : { status: 403, json: { message: `It should have been ${canonical}` } };
}

test("SigV4", async () => {
  const [api, other] = [await mockApi(), await mockApi()];
  api.reply(checkSignature);
  const find = { get: { parameters: [inPath("id"), inQuery("tag", listOf(string)), inQuery("q")] } };
  const { start, tools, project, command } = await withRecipe("SignatureV4", api.origin, {
    spec: { paths: { "/find/{id}": find, ...bins.paths } },
    api: parse(printed("yaml", "AWS refused")),
  });

  const toolset = await start(AWS);
  expect(outcome(await toolset.call("t", { id: "a b:ü", tag: ["z", "a+b"], q: "it's (50%) & *" }))).toBe("ok");
  expect(outcome(await toolset.call("write", { bin: "größe", count: 2 }))).toBe("ok");
  expect(await command({ bin: "b1" })).toMatchObject({ code: 0 });

  const elsewhere = { ...(await project.load("setup.ts")).default, apis: { crm: { baseUrl: other.origin } } };
  await createToolset(tools, elsewhere).call("t", { id: "1" });
  expect(JSON.stringify(other.last.headers)).not.toMatch(/authorization|x-amz/);

  const { text } = await (await start({ AWS_SECRET_ACCESS_KEY: "mistaken" })).call("t", { id: "1" });
  expect(text).toContain("AWS refused the request.");
  expect(text).not.toContain(AWS.AWS_SESSION_TOKEN);
});

test("a session cookie with a CSRF token", async () => {
  const api = await mockApi();
  const sessions = new Map();
  let password = "the-password";
  api.reply(({ url, headers, body }) => {
    if (url === "/login") {
      if (body !== JSON.stringify({ username: "agent", password })) return { status: 401, json: {} };
      const [sid, csrfToken] = [`s%3A${crypto.randomUUID()}`, crypto.randomUUID()];
      sessions.set(`sid=${sid}`, csrfToken);
      return { headers: { "set-cookie": ["theme=dark", `sid=${sid}; HttpOnly`] }, json: { csrfToken } };
    }
    if (!sessions.has(headers.cookie)) return { status: 401, json: {} };
    if (sessions.get(headers.cookie) !== headers["x-csrf-token"]) return { status: 403, json: {} };
    return { json: [{ id: headers.cookie, state: headers["x-csrf-token"] }] };
  });
  const logins = () => api.requests.filter(({ url }) => url === "/login").length;
  const spec = { ...bins, ...JSON.parse(printed("json", "securitySchemes")) };
  const { start, command } = await withRecipe("signIn", api.origin, { spec });
  const toolset = await start({ CRM_USER: "agent", CRM_PASSWORD: password });
  const post = async () => outcome(await toolset.call("write", { bin: "b1" }));

  const [read, ...writes] = await Promise.all([toolset.call("t", {}), post(), post()]);
  expect([read.data, writes, logins()]).toEqual([[{ id: "sid=[redacted]", state: "[redacted]" }], ["ok", "ok"], 1]);

  sessions.clear();
  expect([await post(), await post(), logins()]).toEqual(["unauthorized", "ok", 2]);

  vi.spyOn(Date, "now").mockReturnValue(Date.now() + 11 * 60_000);
  onTestFinished(vi.restoreAllMocks);
  password = "another";
  expect(await post()).toBe("misconfigured");
  password = "the-password";
  expect([await post(), logins()]).toEqual(["ok", 4]);
  expect(await command()).toMatchObject({ code: 0, stdout: expect.stringContaining("sid=[redacted]") });
});
