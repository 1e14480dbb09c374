// Off Node, running code cannot be interrupted. Work that may not end counts its own steps, and gives up.

/** Some tenths of a second. Time alone would not do: a worker's clock stands still while it computes. */
const MAX_STEPS = 1e7;
const STEPS_BETWEEN_CLOCK_READS = 1000;

class Stopped extends Error {}

let budget: { steps: number; nextClockRead: number; endsAt: number } | undefined;

/** Undefined if the work was stopped. */
export function withinLimit<T>(milliseconds: number, work: () => T): T | undefined {
  const outer = budget;
  budget ??= { steps: 0, nextClockRead: 0, endsAt: performance.now() + milliseconds };
  try {
    return work();
  } catch (error) {
    if (error instanceof Stopped) return undefined;
    throw error;
  } finally {
    budget = outer;
  }
}

export const isLimited = () => budget !== undefined;

export function stop(): never {
  throw new Stopped();
}

/** Outside `withinLimit`, steps are free. */
export function countSteps(steps: number): void {
  if (!budget) return;
  budget.steps += steps;
  if (budget.steps < budget.nextClockRead) return;
  if (budget.steps > MAX_STEPS || performance.now() > budget.endsAt) stop();
  budget.nextClockRead = budget.steps + STEPS_BETWEEN_CLOCK_READS;
}
