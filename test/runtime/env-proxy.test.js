// HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Each route is the one that curl takes, but for those marked as additions.
import * as undici from "undici";
import { expect, onTestFinished, test, vi } from "vitest";
import { agentThrough, envProxies } from "../../src/runtime/http/env-proxy.ts";
import { bins } from "../support/calls.js";
import { depot } from "../support/depot.js";
import { mockApi } from "../support/mock-api.js";
import { root, run } from "../support/project.js";

function setEnv(env) {
  for (const name of ["http_proxy", "https_proxy", "no_proxy"])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, env[spelling]);
}

/** It answers by itself, and refuses to tunnel, as most proxies do to a port other than 443. */
async function proxy() {
  const server = await mockApi();
  server.reply({ json: [] });
  const tunnels = [];
  server.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  return Object.assign(server, { tunnels, address: new URL(server.origin).host });
}

/** Whether a request goes through the proxy. One that does not finds nothing at port 1. */
async function isProxied(origin, envOf) {
  const { address, requests, tunnels } = await proxy();
  setEnv(envOf(address));
  const dispatcher = agentThrough(envProxies(), undici);
  onTestFinished(() => dispatcher.destroy());
  await dispatcher.request({ origin, path: "/", method: "GET" }).catch(() => {});
  return requests.length + tunnels.length > 0;
}

test.each([
  ["127.0.0.1", "127.0.0.0/8", false],
  ["127.0.0.1", "10.0.0.0/8, 127.0.0.1/32", false],
  ["127.0.0.1", "127.0.0.2/31", true],
  ["127.0.0.1", "127.0.0.0/33,127.0.0.0/x", true],
  ["127.0.0.1", "0.0.1", true],
  ["127.0.0.1", "localhost", true],
  ["127.0.0.1", "*", false],
  ["127.0.0.1", "a,*", true],
  ["[::1]", "::1", false],
  ["[::1]", "fd00::/8,127.0.0.0/8", true],
  ["localhost", "127.0.0.0/8", true],
  ["localhost", ".LOCALHOST.", false],
  ["localhost", "host", true],
  // Additions to curl 7.88: a range of IPv6, a port, brackets and `*.`.
  ["[::1]", "::/64", false],
  ["127.0.0.1", "127.0.0.1:1", false],
  ["127.0.0.1", "127.0.0.1:2", true],
  ["[::1]", "[::1]:1", false],
  ["localhost", "*.localhost", false],
])("%s under NO_PROXY=%s is proxied: %s", async (host, NO_PROXY, expected) => {
  expect(await isProxied(`http://${host}:1`, (address) => ({ http_proxy: address, NO_PROXY }))).toBe(expected);
});

test("each scheme has its variable, and an empty one is unset", async () => {
  expect(await isProxied("http://127.0.0.1:1", (address) => ({ HTTPS_PROXY: address }))).toBe(false);
  expect(await isProxied("https://127.0.0.1:1", (address) => ({ https_proxy: "", HTTPS_PROXY: address }))).toBe(true);
  setEnv({ https_proxy: "proxy.example" });
  expect(envProxies().https.href).toBe("http://proxy.example:1080/");
});

test("the command hands plain HTTP to the proxy, with its login", async () => {
  const { api, project } = await depot({ spec: bins });
  const through = await proxy();
  api.reply({ json: [] });
  const call = (env) => run(process.execPath, [`${root}dist/cli.js`, "call", "t"], { cwd: project.dir, env });
  const HTTP_PROXY = `ann%40depot%@${through.address}`;
  const results = await Promise.all([
    call({ HTTP_PROXY }),
    call({ HTTP_PROXY, NO_PROXY: "127.0.0.0/8" }),
    call({ HTTP_PROXY: "ann:word@no url" }),
  ]);
  expect(results.map(({ code }) => code === 0)).toEqual([true, true, false]);
  expect(results[2].output).toContain("HTTP_PROXY is not a URL");
  expect(results[2].output).not.toContain("word");
  const headers = { host: new URL(api.origin).host, "proxy-authorization": `Basic ${btoa("ann@depot%:")}` };
  expect(through.requests).toMatchObject([{ url: `${api.origin}/bins`, headers }]);
  expect([api.requests.length, through.tunnels]).toEqual([1, []]);
});
