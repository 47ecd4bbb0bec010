// The comparison, and the two usual ways of judging a canary that it is measured against.
import {
  addLook,
  type Look,
  startComparison,
  type Verdict,
  verdictOf,
} from "../../../shared/core/analysis/statistics/comparison.ts";
import type { ComparisonSettings } from "../../../shared/core/analysis/statistics/settings.ts";

/** Is given one run's looks in turn. */
export type Judge = (look: Look) => Verdict;

const ONE_SIDED_5_PERCENT = 1.645;

export function sequential(settings: ComparisonSettings = {}): Judge {
  let state = startComparison();
  return (look) => {
    state = addLook(state, look, settings);
    return verdictOf(state, settings).verdict;
  };
}

/** Fails on the first look past the limit that the default tolerance gives for 1% errors, or a p95 of 268 ms. */
export function threshold(): Judge {
  return (look) => (figures(look).canary > (look.kind === "rate" ? 0.016 : 295) ? "worse" : "undecided");
}

/** One-sided, over the figures of all looks so far, by the normal approximation with a continuity correction. */
export function mannWhitney(): Judge {
  const seen: { canary: number; stable: number }[] = [];
  const wins = (canary: number, stable: number): number => (Math.sign(canary - stable) + 1) / 2;
  let u = 0;
  return (look) => {
    const now = figures(look);
    for (const { canary, stable } of seen) u += wins(now.canary, stable) + wins(canary, now.stable);
    u += wins(now.canary, now.stable);
    const n = seen.push(now);
    const z = (u - (n * n) / 2 - 0.5) / Math.sqrt((n * n * (2 * n + 1)) / 12);
    return z > ONE_SIDED_5_PERCENT ? "worse" : "undecided";
  };
}

function figures(look: Look): { canary: number; stable: number } {
  if (look.kind === "value") return look;
  return { canary: look.canary.bad / look.canary.total, stable: look.stable.bad / look.stable.total };
}
