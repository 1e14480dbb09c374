// An input's `minimum` and `maximum` where they are times from now, which no schema can hold.
import type { Input } from "../call.js";
import { readInstant } from "../convert.js";
import type { TimeBound } from "../descriptor.js";
import { msFromNow } from "../duration.js";
import { invalidInput } from "../failure.js";
import { formatPath, valuesAt } from "../paths.js";

const DAY_MS = 86_400_000;

export function checkTimeBounds(bounds: TimeBound[], input: Input, now = Date.now()): void {
  for (const { path, minimum, maximum, isDay } of bounds) {
    const unit = isDay ? DAY_MS : 1000;
    const [earliest = -Infinity, latest = Infinity] = [minimum, maximum].map((bound) =>
      bound === undefined ? undefined : Math.floor((now + (msFromNow(bound) as number)) / unit) * unit,
    );
    const fits = (value: unknown) => {
      const instant = typeof value === "string" ? readInstant(value) : undefined;
      // Without its offset, the API may read a time as many hours later or earlier.
      const isExact = instant && !instant.lacksOffset && (isDay || String(value).length > 10);
      return isExact && instant.ms >= earliest && instant.ms <= latest;
    };
    if (valuesAt(input, path).every(fits)) continue;
    const written = (ms: number) => new Date(ms).toISOString().replace(isDay ? /T.*/ : ".000", "");
    const limits = [minimum && `no earlier than ${written(earliest)}`, maximum && `no later than ${written(latest)}`];
    const kind = isDay ? "a date" : "a time with its offset";
    throw invalidInput(`${formatPath(path)}: expected ${kind}, ${limits.filter(Boolean).join(" and ")}`);
  }
}
