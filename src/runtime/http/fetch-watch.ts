// Node's `fetch` sends a request again after a 421, turns a 407 into a network error (both by the Fetch standard's
// HTTP-network-or-cache fetch), and accepts a compressed body that ends early. No setting stops that, so a dispatcher
// stands between it and the real one.
import type { Dispatcher } from "undici";

const INTERCEPTED = [407, 421];
/** What `fetch` is told in their place. */
const STAND_IN = 400;

type Callbacks = Record<string, ((...args: unknown[]) => unknown) | undefined>;

/** A handler's callbacks up to undici 7 and from 8 on, where a controller comes first and the global dispatcher is another. */
const LEGACY = { onHead: "onHeaders", onData: "onData", at: 0, global: Symbol.for("undici.globalDispatcher.1") };
const CURRENT = {
  onHead: "onResponseStart",
  onData: "onResponseData",
  at: 1,
  global: Symbol.for("undici.globalDispatcher.2"),
};

/** Watches one request. It sees nothing if the host's function does not hand `dispatcher` on to Node's `fetch`. */
export function watchFetch(own: Dispatcher | undefined, maxBytes: number) {
  const realOf = ({ global }: typeof LEGACY | typeof CURRENT) => own ?? (Reflect.get(globalThis, global) as Dispatcher);
  let status = 0;
  let chunks: Uint8Array[] = [];
  let size = 0;

  const dispatcher = {
    // `fetch` hands a MockAgent the body in another form.
    get isMockActive() {
      return [LEGACY, CURRENT].some((style) => Object(realOf(style)).isMockActive);
    },
    dispatch(options: Dispatcher.DispatchOptions, handler: Callbacks) {
      const style = handler[CURRENT.onHead] ? CURRENT : LEGACY;
      const { onHead, onData, at } = style;
      return realOf(style).dispatch(options, {
        ...handler,
        [onHead](...args: unknown[]) {
          [status, chunks, size] = [args[at] as number, [], 0];
          return handler[onHead]?.apply(this, INTERCEPTED.includes(status) ? args.with(at, STAND_IN) : args);
        },
        [onData](...args: unknown[]) {
          const chunk = args[at] as Uint8Array;
          size += chunk.length;
          if (size <= maxBytes) chunks.push(chunk);
          return handler[onData]?.apply(this, args);
        },
      });
    },
  };
  return {
    dispatcher,
    /** The API's own status, for the one that `fetch` gave. */
    statusOf: (given: number) => (given === STAND_IN && INTERCEPTED.includes(status) ? status : given),
    /** The body as it came over the wire, unless that is over the limit. */
    received: () => (size <= maxBytes ? chunks : []),
  };
}
