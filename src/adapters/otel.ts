// A span for each call, by OpenTelemetry's conventions for GenAI tools.

import { context, propagation, SpanKind, SpanStatusCode, type Tracer, trace } from "@opentelemetry/api";
import { statusOf } from "../runtime/failure.js";
import type { Tracing } from "../runtime/types.js";

export interface OpenTelemetryOptions {
  /** Default: the global provider's. */
  tracer?: Tracer;
  /** Whether requests carry `traceparent` and `tracestate`. Default: true. */
  propagate?: boolean;
}

/** For `createToolset`'s `tracing` option. Spans hold no arguments, results or context. */
export function openTelemetry({ tracer, propagate = true }: OpenTelemetryOptions = {}): Tracing {
  return ({ tool, description, callId, traceContext }, proceed) => {
    // A name that the toolset lacks is the model's own text, which would make span names unbounded.
    const name = description === undefined ? "unknown" : tool;
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "gen_ai.tool.description": description,
      "gen_ai.tool.call.id": callId,
    };
    const options = { kind: SpanKind.INTERNAL, attributes };
    const parent = traceContext ? propagation.extract(context.active(), traceContext) : context.active();
    const spans = tracer ?? trace.getTracer("toolmint");
    return spans.startActiveSpan(`execute_tool ${name}`, options, parent, async (span) => {
      const headers: Record<string, string> = {};
      // Baggage is the application's own data, and is no business of the API.
      if (propagate) propagation.inject(propagation.deleteBaggage(trace.setSpan(context.active(), span)), headers);
      const result = await proceed(headers);
      span.setAttribute("toolmint.cached", result.ok && result.cached);
      const status = statusOf(result);
      if (status !== undefined) span.setAttribute("http.response.status_code", status);
      if (!result.ok) span.setAttribute("error.type", result.error.kind).setStatus({ code: SpanStatusCode.ERROR });
      span.end();
      return result;
    });
  };
}
