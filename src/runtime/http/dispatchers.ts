// The dispatcher that the host's own `fetch` goes through, which may be of another undici than ours.
import type { Dispatcher } from "undici";
import { loadUndici } from "#platform";
import { agentThrough, envProxies } from "./env-proxy.js";
import { headerOf, type ResponseHeaders } from "./transport.js";

/** Every undici keeps it here, and so does Node under NODE_USE_ENV_PROXY. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

const current = () => (globalThis as { [GLOBAL_DISPATCHER]?: Dispatcher })[GLOBAL_DISPATCHER];

/** The default that Node set on our account. */
let nodeDefault: Dispatcher | undefined;

/**
 * Has Node set its default now, if there is none yet, so that any other is known to be the host's. Loading undici would
 * set one too, but while that is awaited the host may set one that looks the same.
 */
export function noteDefaultDispatcher(): void {
  if (current()) return;
  Reflect.get(globalThis, "Headers");
  nodeDefault = current();
}

/** The one that calls follow. In place of a noted default, a toolset has its own Agent, whose sockets it can close. */
export const globalDispatcher = () => (current() === nodeDefault ? undefined : current());

/** Sends this process's requests as HTTP_PROXY, HTTPS_PROXY and NO_PROXY say. Other platforms do that by themselves. */
export async function useEnvProxy(): Promise<void> {
  const proxies = loadUndici && envProxies();
  if (!loadUndici || !proxies) return;
  const undici = await loadUndici();
  undici.setGlobalDispatcher(agentThrough(proxies, undici));
}

/** Adds the callbacks of undici 6, which Node 20 and 22 have inside. Later ones pass over them. */
export function forAnyUndici(handler: Dispatcher.DispatchHandler): Dispatcher.DispatchHandler {
  let isPaused = false;
  const controller = { abort(_: Error) {}, pause() {}, resume() {} };
  const asController = controller as Dispatcher.DispatchController;
  const { onRequestStart, onResponseStart, onResponseData, onResponseEnd, onResponseError } = handler;
  return {
    // By name, since a spread with more keys after it is slow in V8.
    onRequestStart,
    onResponseStart,
    onResponseData,
    onResponseEnd,
    onResponseError,
    onConnect(abort) {
      controller.abort = abort;
      onRequestStart?.(asController, undefined);
    },
    onHeaders(status, raw, resume) {
      const headers = headersOf(raw);
      // undici 6 throws if a connection that was to close with its response does so during a pause.
      if (staysOpen(headers)) {
        controller.pause = () => {
          isPaused = true;
        };
        controller.resume = () => {
          isPaused = false;
          resume();
        };
      }
      onResponseStart?.(asController, status, headers);
      return true;
    },
    onData(chunk) {
      onResponseData?.(asController, chunk);
      return !isPaused;
    },
    onComplete: () => onResponseEnd?.(asController, {}),
    onError: (error) => onResponseError?.(asController, error),
  };
}

/** Whether the headers show that the connection outlives the response (RFC 9112, section 9.3). Only 1.1 has chunks. */
function staysOpen(headers: ResponseHeaders): boolean {
  const connection = headerOf(headers, "connection") ?? "";
  if (/close/i.test(connection)) return false;
  const coding = headerOf(headers, "transfer-encoding");
  return coding ? /chunked$/i.test(coding) : /keep-alive/i.test(connection) && "content-length" in headers;
}

function headersOf(raw: Buffer[]): ResponseHeaders {
  const headers: Record<string, string> = Object.create(null);
  for (let at = 0; at < raw.length; at += 2) {
    const name = raw[at]?.toString("latin1").toLowerCase() ?? "";
    const value = raw[at + 1]?.toString("latin1") ?? "";
    headers[name] = name in headers ? `${headers[name]}, ${value}` : value;
  }
  return headers;
}
