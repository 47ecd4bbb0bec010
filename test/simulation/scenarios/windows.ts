import { DAY, MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import type { Windows } from "../../../shared/contract/windows.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import type { Random } from "../engine/random.ts";

/** Windows that close once, soon or already, and may stay closed for longer than any run. */
export function drawWindows(random: Random, now: number): Windows {
  const from = now + random.pick([-SECOND, random.spread(100, MINUTE)]);
  const kind = random.pick(["hours", "freeze", "freeze", "for good"] as const);
  if (kind === "hours") return { allow: [{ from: clockTime(from + 2 * MINUTE), to: clockTime(from) }] };
  const length = kind === "freeze" ? random.spread(SECOND, 2 * MINUTE) : 30 * DAY;
  return { freeze: [{ from: iso(from), to: iso(from + length), reason: kind }] };
}

/** Knows only what `drawWindows` makes, so it shares no logic with Baton's own calendar. */
export function isClosed({ allow = [], freeze = [] }: Windows, at: number): boolean {
  const sinceClosing = (time = ""): number => (at - Date.parse(`1970-01-01T${time}Z`)) % DAY;
  return (
    allow.some(({ from, to }) => sinceClosing(to) < sinceClosing(from)) ||
    freeze.some(({ from, to }) => Date.parse(from) <= at && at < Date.parse(to))
  );
}

function clockTime(at: number): string {
  return iso(at).slice(11, 16);
}
