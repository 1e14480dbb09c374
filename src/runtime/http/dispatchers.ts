// The dispatcher that the host's own `fetch` goes through, which may be of another undici than ours.
import type { Dispatcher } from "undici";
import { loadUndici } from "#platform";
import type { ResponseHeaders } from "./transport.js";

/** Every undici keeps it here, and so does Node under NODE_USE_ENV_PROXY. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

let seen: { dispatcher: Dispatcher | undefined; isStock: boolean } | undefined;

/** Undefined if the host has set none. */
export function globalDispatcher(): Dispatcher | undefined {
  const dispatcher = (globalThis as { [GLOBAL_DISPATCHER]?: Dispatcher })[GLOBAL_DISPATCHER];
  if (!dispatcher) return undefined;
  if (seen?.dispatcher !== dispatcher) seen = { dispatcher, isStock: isStock(dispatcher) };
  return seen.isStock ? undefined : dispatcher;
}

/**
 * Loading undici sets an Agent with no options. A toolset has its own in place of that one, so that it can close its
 * sockets. Whatever is not recognised counts as the host's, and is used.
 */
function isStock(dispatcher: Dispatcher): boolean {
  const field = (name: string) => {
    const key = Object.getOwnPropertySymbols(dispatcher).find(({ description }) => description === name);
    return key && Reflect.get(dispatcher, key);
  };
  const options: object | undefined = field("options");
  return (
    dispatcher.constructor.name === "Agent" &&
    dispatcher.dispatch === Object.getPrototypeOf(dispatcher).dispatch &&
    field("factory")?.name === "defaultFactory" &&
    options !== undefined &&
    Object.values(options).every((value) => value === undefined || value === Number.POSITIVE_INFINITY)
  );
}

/** Sends this process's requests as HTTP_PROXY, HTTPS_PROXY and NO_PROXY say. Other platforms do that by themselves. */
export async function useEnvProxy(): Promise<void> {
  if (!loadUndici || !["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"].some((name) => process.env[name]))
    return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await loadUndici();
  try {
    setGlobalDispatcher(new EnvHttpProxyAgent());
  } catch {
    // The cause would show the value, which may hold a login.
    throw new Error("HTTP_PROXY or HTTPS_PROXY is not a URL such as http://proxy.example:3128.");
  }
}

/** Adds the callbacks of undici 6, which Node 20 and 22 have inside. Later ones pass over them. */
export function forAnyUndici(handler: Dispatcher.DispatchHandler): Dispatcher.DispatchHandler {
  // It does not pause: undici 6 throws if a connection closes while its response is paused.
  const controller = { abort(_: Error) {}, pause() {}, resume() {} } as Dispatcher.DispatchController;
  return {
    ...handler,
    onConnect(abort) {
      controller.abort = abort;
      handler.onRequestStart?.(controller, undefined);
    },
    onHeaders(status, raw) {
      handler.onResponseStart?.(controller, status, headersOf(raw));
      return true;
    },
    onData(chunk) {
      handler.onResponseData?.(controller, chunk);
      return true;
    },
    onComplete: () => handler.onResponseEnd?.(controller, {}),
    onError: (error) => handler.onResponseError?.(controller, error),
  };
}

function headersOf(raw: Buffer[]): ResponseHeaders {
  const headers: Record<string, string[]> = Object.create(null);
  for (let at = 0; at < raw.length; at += 2) {
    const name = String(raw[at]).toLowerCase();
    headers[name] = [...(headers[name] ?? []), raw[at + 1]?.toString("latin1") ?? ""];
  }
  return headers;
}
