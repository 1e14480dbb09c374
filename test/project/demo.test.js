import { check } from "toolmint";
import { expect, test } from "vitest";
import { root, run } from "../support/project.js";
import { said } from "./bins.js";

test("the committed tools are current, and the demo shows what it says it does", async () => {
  expect(said(await check({ config: root }))).toBe("");
  const { code, stdout, stderr } = await run(process.execPath, ["examples/crm/demo.js"], { cwd: root });
  expect([code, stderr]).toEqual([0, ""]);

  const [, projected, cached, repaired, refused, missing, slow, unapproved, disputed, refunded] = stdout.split("\n\n");
  expect(projected).toMatch(/Key Accounts.*size +\d{2,3} bytes, of the \d{4} /s);
  expect(cached).toMatch(/nothing \(cached\).*Key Accounts/s);
  expect(repaired).toMatch(/GET \/customers\/101\/orders\?.*limit=3.*SO-101-38/s);
  expect(refused).toMatch(/CRM gets +nothing\n.*Error:.*tenantId/s);
  expect(missing).toContain("There is no customer 999");
  expect(slow).toContain("timed out");
  expect(unapproved).toMatch(/CRM gets +nothing\n.*approval/s);
  expect(disputed).toMatch(/CRM gets +GET \/charges\/ch_103_1\S*\n.*Error:.*"disputed"/);
  expect(refunded).toMatch(/Refund 30 of 120 euros.*status: "settled".*POST \/refunds.*refunded: 30/s);
  expect(stdout).not.toMatch(/recall|demo-portal-key|demo-crm-token|CRM-1042/);
});
