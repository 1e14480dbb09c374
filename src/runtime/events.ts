// toolmint/runtime/events: a finite `text/event-stream` as a JSON list. It stays text, so that no number is rounded.
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { ERROR_EVENT, type EventReader } from "./descriptor.js";

const DONE = "[DONE]";

type Write = (data: string, others: object) => string | undefined;

function readEvents(stream: string, write: Write, isWhole: (data: string) => boolean): string | undefined {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => events.push(event) });
  const lines = stream.replace(/\r\n?/g, "\n");
  parser.feed(lines);
  const ended = events.length;
  // Some servers leave out the last blank line, so an event without one is judged by its data.
  parser.feed("\n\n");
  const open = events[ended]?.data;
  const hasFields = /^(?!:|retry:)./m.test(lines.slice(lines.lastIndexOf("\n\n") + 1));
  if (open === undefined ? hasFields : open !== DONE && !isWhole(open)) return undefined;

  const rows = events.map(({ event, id, data }) => write(data, { event, id }));
  // The name of an event is not always kept, so this one becomes a record that says so.
  const last = events.findLast(({ data }) => data !== DONE);
  if (last?.event === "error") rows[events.indexOf(last)] = `{${JSON.stringify(ERROR_EVENT)}:${asJson(last.data)}}`;
  return `[${rows.filter((row) => row !== undefined)}]`;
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

const isJson = (data: string) => asJson(data) === data;

/** Each event is `{ event, id, data }`, with its data as text. */
export const textEvents: EventReader = (stream) =>
  readEvents(
    stream,
    (data, others) => JSON.stringify({ ...others, data }),
    (data) => /[\r\n]$/.test(stream) || (/^[[{]/.test(data) && isJson(data)),
  );

/** The same, with its data as JSON. */
export const jsonEvents: EventReader = (stream) =>
  readEvents(
    stream,
    (data, others) => JSON.stringify({ ...others, data: 0 }).replace(/0}$/, () => `${asJson(data)}}`),
    isJson,
  );

/** Each event is its data alone, as specs before OpenAPI 3.2 describe it. */
export const eventPayloads: EventReader = (stream) =>
  readEvents(stream, (data) => (data === DONE ? undefined : asJson(data)), isJson);
