// A proxy, a private CA and mTLS, through the host's dispatcher.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { createToolset } from "toolmint/runtime";
import { Agent, getGlobalDispatcher, interceptors, ProxyAgent, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { bins, held, outcome, secured, write } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { run } from "../support/project.js";

const pem = (name) => fs.readFileSync(new URL(`certificates/${name}`, import.meta.url));
const ca = pem("ca.crt");
const clientIdentity = { cert: pem("client.crt"), key: pem("client.key") };

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** An API behind the private CA. It also issues OAuth tokens. */
async function tlsApi(options) {
  const requests = [];
  const server = https.createServer({ cert: pem("server.crt"), key: pem("server.key"), ...options });
  server.on("request", ({ url, headers, socket }, response) => {
    requests.push({ url, headers, client: socket.getPeerCertificate().subject?.CN });
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(url === "/token" ? { access_token: "issued-token" } : [{ id: "b1" }]));
  });
  const address = await listen(server);
  return { address, origin: `https://${address}`, requests };
}

/** It tunnels to `address` alone, for a client that has its login. */
async function proxyTo(address) {
  const tunnels = [];
  const server = http.createServer().on("connect", ({ url, headers }, client) => {
    if (url !== address || headers["proxy-authorization"] !== "Bearer proxy-login") {
      return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    }
    tunnels.push(url);
    const upstream = net.connect(Number(address.split(":")[1]), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    for (const socket of [client, upstream]) socket.on("error", () => socket.destroy());
  });
  return { uri: `http://${await listen(server)}`, tunnels };
}

/** Gives a function that calls a tool through a dispatcher. */
async function toolsAt(baseUrl, { spec = bins, auth } = {}) {
  const { generated } = await depot({ spec, api: { baseUrl, auth, retry: 0 }, tools: { t: {}, write } });
  return (dispatcher, name = "t") => {
    const toolset = createToolset(generated.tools, { apis: { depot: { dispatcher } } });
    onTestFinished(() => Promise.all([toolset.close(), dispatcher?.destroy()]));
    return toolset.call(name, {});
  };
}

test("a private CA is trusted only through the dispatcher, and a write that it stops was not sent", async () => {
  const api = await tlsApi();
  const through = await toolsAt(api.origin);
  for (const name of ["t", "write"]) {
    const { error, text } = await through(undefined, name);
    expect(error.kind).toBe("unavailable");
    expect(text).toMatch(/could not be reached \(UNABLE_TO_VERIFY_LEAF_SIGNATURE\)/);
  }
  expect(api.requests).toEqual([]);
  expect((await through(new Agent({ connect: { ca } }))).data).toEqual([{ id: "b1" }]);
});

test("a client certificate is shown to the API and to its token endpoint", async () => {
  const api = await tlsApi({ ca, requestCert: true });
  const flows = { clientCredentials: { tokenUrl: `${api.origin}/token`, scopes: {} } };
  const login = { clientId: { env: "DEPOT_CLIENT" }, clientSecret: { env: "DEPOT_CLIENT" } };
  process.env.DEPOT_CLIENT = "depot-client";
  onTestFinished(() => void delete process.env.DEPOT_CLIENT);
  const through = await toolsAt(api.origin, { spec: secured({ login: { type: "oauth2", flows } }), auth: { login } });

  expect(outcome(await through(new Agent({ connect: { ca } })))).toBe("unavailable");
  expect(outcome(await through(new Agent({ connect: { ca, ...clientIdentity } })))).toBe("ok");
  expect(api.requests).toMatchObject([
    { url: "/token", client: "toolmint test client" },
    { url: "/bins", client: "toolmint test client", headers: { authorization: "Bearer issued-token" } },
  ]);
});

test("a proxy carries the call, and its login goes no further", async () => {
  const api = await tlsApi({ ca, requestCert: true });
  const { uri, tunnels } = await proxyTo(api.address);
  const through = await toolsAt(api.origin);
  const requestTls = { ca, ...clientIdentity };

  const refused = await through(new ProxyAgent({ uri, requestTls }), "write");
  expect(refused.error.kind).toBe("unavailable");
  expect(refused.text).not.toContain("127.0.0.1");

  const result = await through(new ProxyAgent({ uri, requestTls, token: "Bearer proxy-login" }));
  expect(result.data).toEqual([{ id: "b1" }]);
  expect(tunnels).toEqual([api.address]);
  expect(api.requests.map(({ headers }) => headers["proxy-authorization"])).toEqual([undefined]);
});

function useGlobally(dispatcher) {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher);
  onTestFinished(() => {
    setGlobalDispatcher(before);
    return dispatcher.destroy();
  });
}

test("calls follow the host's global dispatcher, whenever it is set, and the API's own comes first", async () => {
  const api = await tlsApi();
  const { generated } = await depot({ spec: bins, api: { baseUrl: api.origin, retry: 0 } });
  const toolset = createToolset(generated.tools);
  expect(outcome(await toolset.call("t", {}))).toBe("unavailable");
  useGlobally(new Agent({ connect: { ca } }));
  expect(outcome(await toolset.call("t", {}))).toBe("ok");
  await toolset.close();
  expect((await fetch(api.origin)).ok).toBe(true);
  const apis = { depot: { dispatcher: new Agent() } };
  expect(outcome(await createToolset(generated.tools, { apis }).call("t", {}))).toBe("unavailable");
});

test("an answer that a global dispatcher's certificate has got is not cached for another's", async () => {
  const api = await tlsApi({ ca, requestCert: true, rejectUnauthorized: false });
  const { call } = await depot({ spec: bins, api: { baseUrl: api.origin }, tool: { cache: { ttl: "1h" } } });
  for (const identity of [clientIdentity, {}]) {
    useGlobally(new Agent({ connect: { ca, ...identity } }));
    expect([(await call()).cached, (await call()).cached]).toEqual([false, true]);
  }
});

test("a global dispatcher that follows redirects is used, and does not follow ours", async () => {
  const { api, call } = await depot({ spec: bins });
  const marking = (dispatch) => (options, handler) => dispatch({ ...options, headers: { via: "host" } }, handler);
  useGlobally(new Agent().compose(marking, interceptors.redirect({ maxRedirections: 3 })));
  api.reply({ status: 302, headers: { location: "/archive" } }, { json: [] });
  expect(outcome(await call({}))).toBe("bad_response");
  expect(api.requests).toMatchObject([{ headers: { via: "host" } }]);
});

test("a global dispatcher may be of the undici that Node has inside", async () => {
  const api = await tlsApi();
  const { project } = await depot({ spec: bins, api: { baseUrl: api.origin } });
  project.write(
    "host.mjs",
    `import { t } from "./bundle-0.mjs";
    await fetch("data:,");
    const key = Symbol.for("undici.globalDispatcher.1");
    globalThis[key] = new globalThis[key].constructor({ connect: { ca: process.argv[2] } });
    console.log(JSON.stringify((await t.call({})).data));`,
  );
  expect((await run(process.execPath, [project.at("host.mjs"), `${ca}`])).output).toBe('[{"id":"b1"}]\n');
});

test("large answers wait for the budget through a dispatcher that has only undici 6's callbacks", async () => {
  const [agent, paused] = [new Agent(), held()];
  onTestFinished(() => agent.destroy());
  const dispatch = (options, { onConnect, onHeaders, onData, onComplete, onError }) => {
    const noting = (chunk) => onData(chunk) || Boolean(paused.release());
    return agent.dispatch(options, { onConnect, onHeaders, onData: noting, onComplete, onError });
  };
  // No answer ends before one has been paused.
  const server = http.createServer(async (_, response) => {
    response.writeHead(200, { "content-type": "application/json" }).write(`[${" ".repeat(3 * 2 ** 20)}`);
    await paused.reply();
    response.end('{"id":"b1"}]');
  });
  const apis = { depot: { baseUrl: `http://${await listen(server)}`, dispatcher: { dispatch } } };
  const { call } = await depot({ spec: bins }, { apis });
  const results = await Promise.all(Array.from({ length: 8 }, () => call({})));
  expect(results.map(({ data }) => data)).toEqual(Array(8).fill([{ id: "b1" }]));
});

test("fake timers that were installed at import hold no response back, and close ends the sockets", async () => {
  const { api, project } = await depot({ spec: bins });
  api.reply({ json: [{ id: "b1" }] });
  project.write(
    "host.mjs",
    `import { subscribe } from "node:diagnostics_channel";
    import { syncBuiltinESMExports } from "node:module";
    import timers from "node:timers";
    import promises from "node:timers/promises";
    globalThis.setImmediate = timers.setImmediate = promises.setImmediate = () => new Promise(() => {});
    syncBuiltinESMExports();
    const sockets = [];
    subscribe("undici:client:connected", ({ socket }) => sockets.push(socket));
    const { createToolset } = await import("toolmint/runtime");
    const toolset = createToolset((await import("./bundle-0.mjs")).tools);
    await fetch("data:,");
    const { data } = await toolset.call("t", {});
    await toolset.close();
    console.log(JSON.stringify([data, sockets.map(({ destroyed }) => destroyed)]));`,
  );
  expect((await run(process.execPath, [project.at("host.mjs")])).output).toBe('[[{"id":"b1"}],[true]]\n');
});
