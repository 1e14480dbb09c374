// HTTP_PROXY, HTTPS_PROXY and NO_PROXY, as curl reads them. undici's own agent for these knows no ranges of addresses.
import type { Dispatcher } from "undici";
import type * as Undici from "../platform/undici.js";
import { basicLogin } from "./access.js";

interface Proxies {
  http: URL | undefined;
  https: URL;
  /** NO_PROXY. */
  exempt: string;
}

/** Of a proxy that is given with no scheme and no port. */
const USUAL_PORT = 1080;

const variable = (name: string) => (process.env[name] || process.env[name.toUpperCase()] || "").trim();

function proxyIn(name: string): URL | undefined {
  const given = variable(name);
  if (!given) return undefined;
  const bare = given.replace(/\/$/, "");
  const url = URL.parse(given.includes("://") ? given : `http://${bare}${/:\d+$/.test(bare) ? "" : `:${USUAL_PORT}`}`);
  if (url && /^(https?|socks5?):$/.test(url.protocol)) return url;
  // The value is not shown, since it may hold a login.
  throw new Error(`${name.toUpperCase()} is not a URL such as http://proxy.example:3128.`);
}

/** Undefined if the environment names none. */
export function envProxies(): Proxies | undefined {
  const http = proxyIn("http_proxy");
  const https = proxyIn("https_proxy") ?? http;
  return https && { http, https, exempt: variable("no_proxy") };
}

const bareHost = (host: string) => host.toLowerCase().replace(/^\[|^\*?\.|[\].]$/g, "");

/** Whether an entry of NO_PROXY covers this origin. Names are never resolved. */
function covers(entry: string, origin: URL): boolean {
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const [, given = entry, port] = /^([^:]+|\[.*\]):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (origin.port || (origin.protocol === "https:" ? "443" : "80"))) return false;
  const [host, name] = [bareHost(origin.hostname), bareHost(given)];
  const version = isIP(host);
  if (!version) return host === name || host.endsWith(`.${name}`);

  const [family, allBits] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  const [address = "", bits = `${allBits}`] = name.split("/");
  if (isIP(address) !== version || !/^\d+$/.test(bits) || Number(bits) > allBits) return false;
  const range = new BlockList();
  range.addSubnet(address, Number(bits), family);
  return range.check(host, family);
}

function proxyFor(origin: URL, { http, https, exempt }: Proxies): URL | undefined {
  const isExempt = exempt === "*" || exempt.match(/[^,\s]+/g)?.some((entry) => covers(entry, origin));
  return isExempt ? undefined : origin.protocol === "https:" ? https : http;
}

export function agentThrough(
  proxies: Proxies | undefined,
  { Agent, Pool, ProxyAgent }: Pick<typeof Undici, "Agent" | "Pool" | "ProxyAgent">,
): Dispatcher {
  return new Agent({
    factory(origin, options) {
      const proxy = proxies && proxyFor(new URL(origin), proxies);
      if (!proxy) return new Pool(origin, options);
      // undici would drop a user name that has no password, and fail on a % that starts no escape.
      const { unescape: decode } = process.getBuiltinModule("node:querystring");
      const token = proxy.username && `Basic ${basicLogin(decode(proxy.username), decode(proxy.password))}`;
      // Most proxies tunnel only to port 443, so plain HTTP is handed to them as it is.
      return new ProxyAgent({ uri: proxy.href, proxyTunnel: false, ...(token && { token }) });
    },
  });
}
