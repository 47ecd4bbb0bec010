// Bets on which side the bad events of one look fall. The proof that they are fair is in docs/statistics.md.
import type { Score } from "./evidence.ts";
import type { Settled } from "./settings.ts";

export interface Counts {
  readonly bad: number;
  readonly total: number;
}

export interface RateLook {
  readonly kind: "rate";
  readonly canary: Counts;
  readonly stable: Counts;
}

/** The hypothesis that the canary's rate is `ratio` times stable's, plus `margin`. */
interface Line {
  readonly ratio: number;
  readonly margin: number;
}

/** Each gambler's guess at the true ratio, as a multiple of the line's. */
const ABOVE = [1.25, 1.6, 2.2, 4, 12];
const BELOW = [0.9, 0.75, 0.6, 0.35, 0.05];

/** Undefined unless both sides had traffic. */
export function scoreRates(look: RateLook, { tolerance, margin, burst }: Settled): Score | undefined {
  if (!isUsable(look.canary) || !isUsable(look.stable)) return undefined;
  const [canary, stable] = [capped(look.canary), capped(look.stable)];
  const bet = (line: Line) => (guess: number) => logGain(canary, stable, line, guess) / burst;
  return {
    worse: ABOVE.map(bet({ ratio: 1, margin: 0 })),
    noWorse: BELOW.map(bet({ ratio: 1 + tolerance, margin })),
    canary: canary.bad / canary.total,
    stable: stable.bad / stable.total,
    // One weight for both sides, or a change of share during a bad spell would look like a difference between them.
    weight: canary.total,
  };
}

function logGain(canary: Counts, stable: Counts, { ratio, margin }: Line, guess: number): number {
  const share = (canary.total * ratio) / (canary.total * ratio + stable.total);
  const perStableEvent = 1 / (1 + share * (guess - 1));
  const perCanaryEvent = guess * perStableEvent;
  const stake = canary.total * margin * (perCanaryEvent - 1);
  return canary.bad * Math.log(perCanaryEvent) + stable.bad * Math.log(perStableEvent) - stake;
}

function isUsable({ bad, total }: Counts): boolean {
  return Number.isFinite(bad + total) && bad >= 0 && total > 0;
}

/** Two counters that are extrapolated apart can give more bad events than events. */
function capped({ bad, total }: Counts): Counts {
  return { bad: Math.min(bad, total), total };
}
