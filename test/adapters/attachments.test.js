import { forAnthropic } from "toolmint/anthropic";
import { forBedrock } from "toolmint/bedrock";
import { forGemini } from "toolmint/gemini";
import { forOpenAIResponses } from "toolmint/openai";
import { expect, test } from "vitest";
import { modelContent } from "../../src/adapters/attachment.ts";
import { depot } from "../support/depot.js";
import { FILES, gif, pdf, png, served } from "../support/files.js";

const spec = {
  paths: { "/scan": { get: { responses: { 200: { description: "ok", content: { "image/png": {} } } } } } },
};
const scanning = (more) => depot({ spec, tool: { attach: true, ...more } });

test("a file is attached as what its bytes are, whatever its label", async () => {
  const { api, call } = await scanning();
  for (const [mediaType, bytes] of Object.entries(FILES)) {
    for (const label of ["image/png", "application/octet-stream"]) {
      api.reply(served(bytes, label));
      const { attachment } = await call();
      expect([attachment.mediaType, [...attachment.bytes]]).toEqual([mediaType, [...bytes]]);
    }
  }
  api.reply(served("<!doctype html><title>Sign in</title>", "image/png"));
  const page = await call();
  expect([page.attachment, page.text]).toEqual([undefined, expect.stringContaining("not attached")]);
});

test("it comes from the cache too", async () => {
  const { api, call } = await scanning({ cache: { ttl: "1m" } });
  api.reply(served(png(), "image/png"));
  await call();
  expect(await call()).toMatchObject({ cached: true, attachment: { mediaType: "image/png" } });
});

const PROVIDERS = {
  anthropic: [forAnthropic, { content: [{ type: "tool_use", id: "1", name: "t", input: {} }] }],
  bedrock: [forBedrock, { output: { message: { content: [{ toolUse: { toolUseId: "1", name: "t", input: {} } }] } } }],
  gemini: [forGemini, { functionCalls: [{ name: "t", args: {} }] }],
  openai: [forOpenAIResponses, { output: [{ type: "function_call", call_id: "1", name: "t", arguments: "{}" }] }],
};

/** Whether a provider's messages hold a file, or else the reason that they give. */
function fateIn(messages) {
  const text = JSON.stringify(messages, (key, value) =>
    /^(source|inlineData|image_url|file_data)$/.test(key) ? "FILE" : value,
  );
  return text.includes('"FILE"') ? "sent" : /cannot be shown to you here: it (.*?)\."/.exec(text)?.[1];
}

test.each([
  ["a small image", png(8000), [], ""],
  ["a 12 MB image", png(1, 12e6), ["anthropic", "bedrock", "gemini", "any"], "is larger than"],
  ["an image that is over 5 MB only as base64", png(1, 4e6), ["anthropic", "bedrock", "any"], "is larger than 3.75 MB"],
  ["a wide image", png(8001), ["anthropic", "bedrock", "any"], "8000 pixels"],
  ["a still GIF", gif(), ["gemini"], "is a GIF"],
  ["an animation", gif("!\xff\vNETSCAPE2.0"), ["gemini", "openai", "any"], ""],
  ["a 5 MB PDF", pdf(" ".repeat(5e6)), ["bedrock", "any"], "is larger than 4.5 MB"],
  ["100 pages", pdf(`<</Type/Pages>>${"<</Type /Page>>".repeat(100)}`), [], ""],
  ["101 pages", pdf("<</Type/Page>>".repeat(101)), ["anthropic", "bedrock", "any"], "more than 100 pages"],
  ["a locked PDF", pdf("trailer <</Encrypt 9 0 R>>"), [...Object.keys(PROVIDERS), "any"], "is encrypted"],
])("%s goes only to the providers that take it", async (_, bytes, refusing, reason) => {
  const { api, toolset, call } = await scanning();
  api.reply(served(bytes, "application/octet-stream"));
  const result = await call();
  expect(result.attachment.bytes).toHaveLength(bytes.length);
  const { text, file } = modelContent(result);
  const fates = { any: fateIn(file ? { source: file } : { text }) };
  for (const [name, [adapt, turn]] of Object.entries(PROVIDERS))
    fates[name] = fateIn((await adapt(toolset).respond(turn)).messages);
  const withheld = Object.entries(fates).filter(([, fate]) => fate !== "sent");
  expect(Object.fromEntries(withheld)).toEqual(
    Object.fromEntries(refusing.map((name) => [name, expect.stringContaining(reason)])),
  );
});

test("a hand-written tool's attachment is checked too", () => {
  const contentOf = (bytes) => modelContent({ ok: true, text: "Done.", attachment: { mediaType: "image/png", bytes } });
  expect(contentOf(Buffer.from("<html>"))).toEqual({ text: expect.stringContaining("is no image or PDF") });
  expect(contentOf(pdf()).file).toMatchObject({ kind: "pdf", mediaType: "application/pdf" });
});
