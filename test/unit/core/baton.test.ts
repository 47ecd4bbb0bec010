import { expect, test } from "vitest";
import { DAY, SECOND } from "../../../shared/contract/duration.ts";
import type { Baton } from "../../../shared/contract/release-status.ts";
import { instant, iso } from "../../../shared/core/kubernetes/time.ts";
import {
  delaySeconds,
  isBatonLost,
  passBaton,
  resentBaton,
  withWatch,
} from "../../../shared/core/release/status/baton.ts";

const NOW = Date.UTC(2030, 0, 1);
const FIRST: Baton = { seq: 1, holder: "scale-canary", dueAt: iso(NOW) };

const again = (baton: Baton, moved = false) => passBaton(baton, baton.holder, { next: "now", moved, since: NOW }, NOW);

function series(count: number, next: (baton: Baton) => Baton): Baton[] {
  let baton = FIRST;
  return Array.from({ length: count }, () => {
    baton = next(baton);
    return baton;
  });
}

test("hops that get nowhere are braked after ten, up to a minute each", () => {
  const delays = series(18, again).map((baton) => delaySeconds(baton, NOW));
  expect(delays).toEqual([...Array(10).fill(0), 1, 2, 4, 8, 16, 32, 60, 60]);
});

test("a hop that moves on takes the brake off", () => {
  expect(delaySeconds(again(again({ ...FIRST, burst: 5000 }, true)), NOW)).toBe(0);
});

test("polls thin out as a wait grows, but never pass its deadline", () => {
  const delay = (waited: number, by = NOW + DAY) =>
    delaySeconds(passBaton(FIRST, FIRST.holder, { next: { by }, moved: false, since: NOW - waited }, NOW), NOW);
  expect([delay(0), delay(50 * SECOND), delay(DAY), delay(DAY, NOW + 2100)]).toEqual([1, 10, 30, 3]);
});

test("the sweep backs off to five minutes with the same seq, and starts over once a hop lands", () => {
  const resent = series(7, (baton) => resentBaton(baton, NOW));
  expect(resent.map(({ dueAt }) => (instant(dueAt) - NOW) / SECOND)).toEqual([15, 30, 60, 120, 240, 300, 300]);
  expect(resent.map(({ seq }) => seq)).toEqual(Array(7).fill(1));
  expect(resentBaton(again({ ...FIRST, resent: 7 }), NOW).dueAt).toBe(iso(NOW + 15 * SECOND));
});

test("a baton is lost once it is overdue, or at once if it was never sent, but not when the Release is over", () => {
  expect([isBatonLost(FIRST, NOW + 4999), isBatonLost(FIRST, NOW + 5000)]).toEqual([false, true]);
  expect([isBatonLost({ ...FIRST, seq: 0 }, NOW), isBatonLost({ ...FIRST, unsent: true }, NOW)]).toEqual([true, true]);
  expect(isBatonLost({ seq: 9 }, NOW + DAY)).toBe(false);
});

test("a young wait is watched, up to its deadline, and an old one only polled", () => {
  const seconds = (waited: number, by = NOW + DAY, on: "canary" | undefined = "canary") => {
    const { watch } = withWatch(FIRST, { next: { by, on }, moved: false, since: NOW - waited }, NOW);
    return watch && (instant(watch.until) - NOW) / SECOND;
  };
  expect([seconds(0), seconds(5 * SECOND), seconds(119 * SECOND), seconds(0, NOW + 2500)]).toEqual([5, 10, 10, 2]);
  expect([seconds(120 * SECOND), seconds(0, NOW + 999)]).toEqual([undefined, undefined]);
});

test("a baton is not lost while its holder may be watching", () => {
  const watched: Baton = { ...FIRST, watch: { on: "canary", until: iso(NOW + 10 * SECOND) } };
  expect([isBatonLost(watched, NOW + 14_999), isBatonLost(watched, NOW + 15_000)]).toEqual([false, true]);
});
