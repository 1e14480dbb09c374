// toolmint/runtime/events: a finite `text/event-stream` as a JSON list. It stays text, so that no number is rounded.
import { createParser } from "eventsource-parser";
import type { EventReader } from "./descriptor.js";

function readEvents(stream: string, write: (data: string, others: object) => string | undefined): string {
  const rows: string[] = [];
  const parser = createParser({
    onEvent({ event, id, data }) {
      const row = write(data, { event, id });
      if (row !== undefined) rows.push(row);
    },
  });
  // The response ended cleanly, so its last event is whole, with or without a blank line.
  parser.feed(`${stream}\n\n`);
  return `[${rows}]`;
}

/** Data that is not JSON, such as `[DONE]`, stays a string. */
function asJson(data: string): string {
  try {
    JSON.parse(data);
    return data;
  } catch {
    return JSON.stringify(data);
  }
}

/** Each event is `{ event, id, data }`, with its data as text. */
export const textEvents: EventReader = (stream) =>
  readEvents(stream, (data, others) => JSON.stringify({ ...others, data }));

/** The same, with its data as JSON. */
export const jsonEvents: EventReader = (stream) =>
  readEvents(stream, (data, others) => JSON.stringify({ ...others, data: 0 }).replace(/0}$/, () => `${asJson(data)}}`));

/** Each event is its data alone, as specs before OpenAPI 3.2 describe it. */
export const eventPayloads: EventReader = (stream) =>
  readEvents(stream, (data) => (data === "[DONE]" ? undefined : asJson(data)));
