// The guards over HTTP, for each official client as it comes: no run is named, and no header is ours.
import { expect, test } from "vitest";
import { embedded, OFFICE } from "../mcp/fixture.js";
import { depot } from "../support/depot.js";
import { CLIENTS, connect, YES } from "./clients.js";

async function office() {
  const { toolset, api } = await depot(OFFICE);
  api.reply({ json: [{ id: 7, email: "ann@office.example" }] });
  return { url: await embedded(toolset), sent: () => api.requests.map(({ line }) => line) };
}

test.each(Object.keys(CLIENTS))(
  "%s lists a guarded tool, is refused an unvouched id, and approves a delete",
  async (kind) => {
    const { url, sent } = await office();
    const { call, names, questions } = await connect(kind, { url, answer: () => YES });
    expect(await names()).toContain("erase");
    await call("contacts", {});
    expect(await call("erase", { id: 8 })).toMatchObject({ isError: true, text: expect.stringContaining("contacts") });
    expect((await call("erase", { id: 7 })).isError).toBeFalsy();
    expect((await call("erase", { id: 7 }))._meta["toolmint/error"].kind).toBe("denied");
    expect(questions).toEqual([expect.stringContaining("id: 7")]);

    const to = "kim@office.example";
    expect((await call("mail", { to })).isError).toBe(true);
    await call("mail", { to }, { _meta: { "toolmint/user": [`Write to ${to}.`] } });
    expect(sent()).toEqual(["GET /contacts", "DELETE /contacts/7", "POST /mail"]);
  },
);

test.each(Object.keys(CLIENTS))("%s with no elicitation keeps its run when it connects for each call", async (kind) => {
  const { url, sent } = await office();
  const once = async (name, args) => (await connect(kind, { url })).call(name, args);
  const to = "ann@office.example";
  expect((await once("mail", { to })).isError).toBe(true);
  await once("contacts", {});
  await once("mail", { to });
  expect(sent()).toEqual(["GET /contacts", "POST /mail"]);
});
