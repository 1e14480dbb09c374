// By itself, since over HTTP this would take hundreds of megabytes. transport.test.js has the smaller cases.
import { expect, onTestFinished, test, vi } from "vitest";
import { BodyBudget } from "../../src/runtime/http/body.ts";

const MIB = 2 ** 20;

test("at the largest budget, an answer waits for a download that goes on, and not for one that has stalled", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const budget = new BodyBudget();
  const [first, waiting] = [{ held: 0 }, { held: 0 }];
  const woken = vi.fn();
  budget.hold(first, 20 * MIB);
  budget.hold(waiting, 300 * MIB).then(woken);
  for (let step = 0; step < 30; step++) {
    budget.hold(first, first.held + MIB);
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(woken).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1000);
  expect(woken).toHaveBeenCalled();
});
