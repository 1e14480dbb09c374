import { context, propagation, SpanStatusCode } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { openTelemetry } from "toolmint/otel";
import { beforeEach, expect, test } from "vitest";
import { bins } from "../support/calls.js";
import { depot } from "../support/depot.js";

const exporter = new InMemorySpanExporter();
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
provider.register();
beforeEach(() => exporter.reset());

test("a call is a child span, whose context reaches the API without baggage", async () => {
  const { api, call } = await depot({ spec: bins, tool: { cache: { ttl: "1m" } } }, { tracing: openTelemetry() });
  const baggage = propagation.setBaggage(context.active(), propagation.createBaggage({ user: { value: "u1" } }));
  const turn = await provider.getTracer("agent").startActiveSpan("turn", {}, baggage, async (span) => {
    await call({}, { callId: "c1" });
    await call({});
    return span.spanContext();
  });
  const [first, second] = exporter.getFinishedSpans();
  expect(first).toMatchObject({
    name: "execute_tool t",
    parentSpanContext: { spanId: turn.spanId },
    attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "t", "gen_ai.tool.call.id": "c1" },
  });
  expect(api.last.headers.traceparent).toBe(`00-${turn.traceId}-${first.spanContext().spanId}-01`);
  expect(api.last.headers.baggage).toBeUndefined();
  expect(second.attributes["toolmint.cached"]).toBe(true);
});

test("a failure marks its span, and propagation can be off", async () => {
  const { api, call } = await depot({ spec: bins }, { tracing: openTelemetry({ propagate: false }) });
  api.reply({ status: 404 });
  await call();
  expect(exporter.getFinishedSpans()).toMatchObject([
    { status: { code: SpanStatusCode.ERROR }, attributes: { "error.type": "not_found" } },
  ]);
  expect(api.last.headers.traceparent).toBeUndefined();
});

test("a caller's trace context is the span's parent", async () => {
  const { api, call } = await depot({ spec: bins }, { tracing: openTelemetry() });
  const [traceId, spanId] = ["a".repeat(32), "b".repeat(16)];
  await call({}, { traceContext: { traceparent: `00-${traceId}-${spanId}-01` } });
  const [span] = exporter.getFinishedSpans();
  expect(span.parentSpanContext).toMatchObject({ traceId, spanId });
  expect(api.last.headers.traceparent).toBe(`00-${traceId}-${span.spanContext().spanId}-01`);
});
