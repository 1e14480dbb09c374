// Serves a web-standard handler on node:http. The SDK's own adapter imports Node's modules, which an edge bundle lacks.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpHandler } from "./types.js";

type Respond = (request: Request, parsedBody: unknown) => Promise<Response>;

export function nodeHandler(respond: Respond): HttpHandler["node"] {
  return async (incoming, outgoing, third) => {
    // Express passes `next` third.
    const parsedBody = typeof third === "function" ? undefined : third;
    const gone = new AbortController();
    outgoing.on("close", () => outgoing.writableEnded || gone.abort());
    try {
      const response = await respond(requestOf(incoming, parsedBody === undefined, gone.signal), parsedBody);
      // The rest of a body that was refused is not waited for.
      if (!incoming.complete && incoming.httpVersionMajor === 1) outgoing.setHeader("connection", "close");
      await send(response, outgoing);
    } catch {
      // `respond` never rejects, so the request was malformed or its client has left.
      if (!outgoing.headersSent) outgoing.writeHead(400);
      outgoing.end();
    }
  };
}

function requestOf(incoming: IncomingMessage, isUnread: boolean, signal: AbortSignal): Request {
  const { method = "GET", url = "/" } = incoming;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(incoming.headers)) {
    if (!name.startsWith(":")) for (const value of [values].flat()) headers.append(name, value);
  }
  const host = incoming.headers.host ?? incoming.headers[":authority"] ?? "localhost";
  const body = method === "POST" && isUnread ? bodyOf(incoming) : null;
  return new Request(`http://${host}${url}`, { method, headers, body, signal, duplex: "half" } as RequestInit);
}

/** Nothing is read until the handler asks, which is after it has authenticated the caller. */
function bodyOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  const chunks = incoming[Symbol.asyncIterator]();
  async function pull(controller: ReadableStreamDefaultController<Uint8Array>) {
    const { done, value } = await chunks.next();
    if (done) controller.close();
    else controller.enqueue(value);
  }
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** An answer is in memory already, so writing it need not wait for a slow reader. */
async function send({ status, headers, body }: Response, outgoing: ServerResponse): Promise<void> {
  for (const [name, value] of headers) outgoing.appendHeader(name, value);
  outgoing.writeHead(status);
  for await (const chunk of body ?? []) outgoing.write(chunk);
  outgoing.end();
}
