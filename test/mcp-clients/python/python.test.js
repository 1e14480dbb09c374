// The official Python SDK, and FastMCP's client, on which Pydantic AI's is built. Both come from conda-forge.
import path from "node:path";
import { expect, test } from "vitest";
import { CLI, OFFICE, startServer } from "../../mcp/fixture.js";
import { condaBin } from "../../servers/processes.js";
import { depot } from "../../support/depot.js";
import { run } from "../../support/project.js";

const bin = condaBin("fastmcp=3.1.0", "mcp=1.28.1", "python=3.12");

test.each(["sdk", "fastmcp"])(
  "%s lists a guarded tool, is refused an unvouched id, and approves a delete",
  async (kind) => {
    const { project, api } = await depot(OFFICE);
    api.reply({ json: [{ id: 7, email: "ann@office.example" }] });
    const { url } = await startServer([CLI, "serve", "--config", project.config, "--http", "0"]);
    const mail = { name: "mail", arguments: { to: "kim@office.example" } };
    const calls = [
      { name: "contacts", arguments: {} },
      { name: "erase", arguments: { id: 8 } },
      { name: "erase", arguments: { id: 7 } },
      mail,
      { ...mail, meta: { "toolmint/run": "chat", "toolmint/user": ["Write to kim@office.example."] } },
    ];
    const args = [path.join(import.meta.dirname, "client.py"), kind, url, JSON.stringify(calls)];
    // With nothing inherited, no proxy comes between it and loopback.
    const { code, stdout, stderr } = await run(path.join(bin, "python"), args, { env: { HOME: project.dir } });
    expect([code, stderr]).toEqual([0, ""]);
    expect(JSON.parse(stdout)).toEqual({
      titles: { contacts: "Contacts", erase: "Erase", mail: "Mail" },
      errors: [null, expect.stringContaining("contacts"), null, expect.stringContaining("kim@office.example"), null],
      questions: [expect.stringContaining("id: 7")],
    });
    expect(api.requests.map(({ line }) => line)).toEqual(["GET /contacts", "DELETE /contacts/7", "POST /mail"]);
  },
);
