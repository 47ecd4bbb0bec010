import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, DAYS, MINUTE } from "../../../shared/contract/duration.ts";
import type { Windows } from "../../../shared/contract/windows.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { checkWindows, closure } from "../../../shared/core/model/windows.ts";

const berlin = (more: Windows): Windows => ({ timeZone: "Europe/Berlin", ...more });
const OFFICE = berlin({ allow: [{ days: ["Mon", "Fri"], from: "09:00", to: "16:00" }] });
const FRIDAY_NIGHT = berlin({ allow: [{ days: ["Fri"], from: "22:00", to: "02:00" }] });
const SMALL_HOURS = berlin({ allow: [{ from: "02:15", to: "02:45" }] });
const HOLIDAYS = berlin({ freeze: [{ from: "2026-12-24", to: "2026-12-26", reason: "holidays" }] });

// Berlin's clocks go forward on 2026-03-29 and back on 2026-10-25, both at 01:00Z.
test.each<[string, Windows, string, string | undefined]>([
  ["opens by the zone's clocks", OFFICE, "2026-01-05T07:59:59Z", "2026-01-05T08:00:00Z"],
  ["includes its start", OFFICE, "2026-01-05T08:00:00Z", undefined],
  ["excludes its end", OFFICE, "2026-01-05T15:00:00Z", "2026-01-09T08:00:00Z"],
  ["follows the clocks forward", OFFICE, "2026-03-27T15:00:00Z", "2026-03-30T07:00:00Z"],
  ["follows the clocks back", OFFICE, "2026-10-23T14:00:00Z", "2026-10-26T08:00:00Z"],
  ["in the skipped hour waits a day", SMALL_HOURS, "2026-03-29T00:00:00Z", "2026-03-30T00:15:00Z"],
  ["in the repeated hour opens twice", SMALL_HOURS, "2026-10-25T00:45:00Z", "2026-10-25T01:15:00Z"],
  ["across midnight goes on into Saturday", FRIDAY_NIGHT, "2026-01-10T00:30:00Z", undefined],
  ["across midnight is shut early on Friday", FRIDAY_NIGHT, "2026-01-09T00:30:00Z", "2026-01-09T21:00:00Z"],
  ["is open until a freeze begins", HOLIDAYS, "2026-12-23T22:59:59Z", undefined],
  ["is frozen through a freeze's last day", HOLIDAYS, "2026-12-23T23:00:00Z", "2026-12-26T23:00:00Z"],
  ["stays shut after a freeze", { ...OFFICE, ...HOLIDAYS }, "2026-12-25T10:00:00Z", "2026-12-28T08:00:00Z"],
  [
    "takes a freeze's own offset",
    berlin({ freeze: [{ from: "2026-06-01T00:00Z", to: "2026-06-01T12:00-05:00" }] }),
    "2026-06-01T00:00:00Z",
    "2026-06-01T17:00:00Z",
  ],
])("a window %s", (_, windows, now, opens) => {
  expect(closure(windows, Date.parse(now))?.until).toBe(opens && iso(Date.parse(opens)));
});

test("a closure says why, and until when in local time", () => {
  const { why } = closure(HOLIDAYS, Date.parse("2026-12-25T10:00:00Z")) ?? {};
  expect(why).toBe("Frozen (holidays). It goes on at 2026-12-27 00:00 Europe/Berlin.");
});

test("a freeze that ends before it begins is refused", () => {
  expect(() => checkWindows({ freeze: [{ from: "2026-12-26", to: "2026-12-24" }] }, [])).toThrow(/not after from/);
  expect(() => checkWindows({ freeze: [{ from: "2026-12-24", to: "2026-12-24" }] }, [])).not.toThrow();
});

const QUARTER = 15 * MINUTE;

/** Reads the zone's clock and calendar as text, as a person would. */
function isOpen({ allow = [], freeze = [] }: Windows, local: string): boolean {
  const [date = "", time = ""] = local.split(" ");
  const weekday = (daysAgo: number) => new Date(Date.parse(date) - daysAgo * DAY).toUTCString().slice(0, 3) as never;
  const allowed = allow.some(({ days = [], from = "", to = "" }) =>
    from < to
      ? days.includes(weekday(0)) && from <= time && time < to
      : (days.includes(weekday(0)) && from <= time) || (days.includes(weekday(1)) && time < to),
  );
  return allowed && !freeze.some(({ from, to }) => from <= date && date <= to);
}

test("the next opening is the one that a search by quarter hours finds, around every change of the clocks", () => {
  const change = fc.constantFrom(
    ["Europe/Berlin", "2026-03-29"],
    ["Europe/Berlin", "2026-10-25"],
    ["America/St_Johns", "2026-03-08"],
    ["America/Santiago", "2026-04-05"],
    ["America/Santiago", "2026-09-06"],
    ["Australia/Lord_Howe", "2026-10-04"],
    ["Asia/Kathmandu", "2026-12-31"],
  );
  const clock = fc.oneof(fc.nat(16), fc.nat(95)).map((quarters) => iso(quarters * QUARTER).slice(11, 16));
  const window = fc
    .record({ days: fc.subarray([...DAYS], { minLength: 1 }), from: clock, to: clock })
    .filter(({ from, to }) => from !== to);
  const allow = fc.array(window, { minLength: 1, maxLength: 3 });
  const frozen = fc.array(fc.integer({ min: -2, max: 2 }), { maxLength: 2 });
  const property = fc.property(
    change,
    allow,
    frozen,
    fc.integer({ min: -200, max: 100 }),
    (zone, allow, days, lead) => {
      const [timeZone, date] = zone;
      const dates = days.map((day) => iso(Date.parse(date) + day * DAY).slice(0, 10));
      const windows = { timeZone, allow, freeze: dates.map((day) => ({ from: day, to: day })) };
      const clocks = new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
      const now = Date.parse(date) + lead * QUARTER;
      let opens = now;
      while (!isOpen(windows, clocks.format(opens))) opens += QUARTER;
      expect(closure(windows, now)?.until).toBe(opens === now ? undefined : iso(opens));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
