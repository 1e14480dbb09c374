// The loopback API. It prints its origin, and ends with its standard input. Any other URL is a 404.
import fs from "node:fs";
import http from "node:http";
import { SPEC_FILE } from "../harness/github.js";
import { issue, LARGE_PAGE, shelf, stockRow } from "../harness/replies.js";

const example = JSON.parse(fs.readFileSync(SPEC_FILE, "utf8")).components.examples.issue.value;
const { assignee, assignees, milestone, closed_by, pull_request, ...twoKilobytes } = example;
const range = (from, count) => Array.from({ length: Math.max(count, 0) }, (_, at) => from + at);

function reply({ pathname, searchParams }) {
  const number = (name, absent) => Number(searchParams.get(name) ?? absent);
  if (pathname === "/repos/acme/depot/issues/1") return issue(twoKilobytes, 1);
  if (pathname === "/repos/acme/depot/issues") {
    return range(1, number("per_page", LARGE_PAGE)).map((each) => issue(example, each));
  }
  if (pathname === "/stock") {
    const [total, offset] = [number("total"), number("offset", 0)];
    return range(offset, Math.min(number("limit", total), total - offset)).map(stockRow);
  }
  if (pathname === "/moves") return { id: 1 };
  const id = Number(pathname.split("/").at(-1));
  if (/^\/stock\/\d+$/.test(pathname)) return stockRow(id);
  if (/^\/aisle-\d+\/shelves$/.test(pathname)) return range(1, 20).map(shelf);
  if (/^\/aisle-\d+\/shelves\/\d+$/.test(pathname)) return shelf(id);
}

const bodies = new Map();
const server = http.createServer(({ url }, response) => {
  if (!bodies.has(url)) {
    const json = reply(new URL(url, "http://127.0.0.1"));
    bodies.set(url, json && Buffer.from(JSON.stringify(json)));
  }
  const body = bodies.get(url);
  response.writeHead(body ? 200 : 404, { "content-type": "application/json", "content-length": body?.length ?? 0 });
  response.end(body);
});
server.keepAliveTimeout = 60_000;
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.on("end", () => process.exit()).resume();
