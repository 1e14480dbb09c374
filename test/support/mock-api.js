import http from "node:http";
import { onTestFinished } from "vitest";

/**
 * A loopback API for one test. It records `requests`, and answers with what `reply` was last given: replies in
 * order, the last one repeating. A reply is `{ status, headers, json | body }`, or a function of the recorded
 * request and the raw response that returns one, or nothing if it has answered by itself.
 */
export async function mockApi(whenFinished = onTestFinished) {
  let replies = [{ json: {} }];
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    const bytes = Buffer.concat(await incoming.toArray().catch(() => []));
    const { method, url, headers } = incoming;
    const request = { line: `${method} ${url}`, method, url, headers, bytes, body: bytes.toString() };
    requests.push(request);
    const next = replies.length > 1 ? replies.shift() : replies[0];
    const reply = typeof next === "function" ? await next(request, response) : next;
    if (!reply) return;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(reply.body ?? JSON.stringify(reply.json));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  whenFinished(() => server.close().closeAllConnections());

  return {
    server,
    origin: `http://127.0.0.1:${server.address().port}`,
    requests,
    get last() {
      return requests.at(-1);
    },
    reply(...next) {
      replies = next;
    },
  };
}
