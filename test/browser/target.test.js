// What the page draws of a write whose guard reads another tool.
import { expect, test } from "vitest";
import { inPath, object, string } from "../support/depot.js";
import { go, openSetup } from "./support.js";

test("a write keeps its own fields beside its steps, and the read names its caller", async () => {
  const order = object({ status: string, site: string });
  const paths = { "/orders/{id}": { parameters: [inPath("id")], get: { returns: order }, patch: { returns: order } } };
  const tools = {
    get_order: { output: ["status"], where: { site: { context: "site" } }, internal: true },
    close: { operation: "PATCH /orders/{id}", output: ["status"], target: "get_order" },
  };
  const page = await openSetup({ spec: { paths }, tools });
  await go(page, "tool/close", "close");
  const text = await page.innerText("main");
  expect(text).toMatch(/scoped[\s\S]*Request[\s\S]*Response[\s\S]*Steps[\s\S]*get_order/i);
  expect(text).not.toMatch(/workflow/i);
  await go(page, "tool/get_order", "get_order");
  expect(await page.innerText("main")).toMatch(/Called by\s+close/i);
});
