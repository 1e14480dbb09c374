import fs from "node:fs";
import { propagation, trace } from "@opentelemetry/api";
import { openTelemetry } from "toolmint/otel";
import { expect, test } from "vitest";
import { context, depot } from "../support/depot.js";

const manifestOf = (name) => JSON.parse(fs.readFileSync(new URL(`node_modules/${name}/package.json`, import.meta.url)));

test.each(["@langchain/core", "@langchain/langgraph", "@mastra/core", "@opentelemetry/api"])(
  "the range of %s starts at the version that is tested here",
  (name) => expect(manifestOf("toolmint").peerDependencies[name]).toBe(`^${manifestOf(name).version}`),
);

test("a call continues its caller's trace", async () => {
  const traceId = "a".repeat(32);
  propagation.setGlobalPropagator({
    extract: (parent, { id }) => trace.setSpanContext(parent, { traceId: id, spanId: "b".repeat(16), traceFlags: 1 }),
    inject: (current, headers) => Object.assign(headers, { "x-trace": trace.getSpanContext(current).traceId }),
  });
  const { api, toolset } = await depot({ tracing: openTelemetry() });
  await toolset.call("find_items", { name: "bolt" }, { context, traceContext: { id: traceId } });
  propagation.disable();
  expect(api.last.headers["x-trace"]).toBe(traceId);
});
