// A sequential sign test: bets on whether the canary's value in one look is within the tolerance of stable's.
import type { Score } from "./evidence.ts";
import { isTolerated, type Settled } from "./settings.ts";

export interface ValueLook {
  readonly kind: "value";
  readonly canary: number;
  readonly stable: number;
}

/** The share of their wealth that each gambler stakes. Bold enough that five like looks decide at an alpha of 0.05. */
const STAKES = [0.4, 0.8, 0.95, 0.99];

export function scoreValues({ canary, stable }: ValueLook, settings: Settled): Score | undefined {
  if (!Number.isFinite(canary) || !Number.isFinite(stable)) return undefined;
  const harm = isTolerated(canary, stable, settings) ? -1 : 1;
  return {
    worse: STAKES.map((stake) => Math.log1p(stake * harm)),
    noWorse: STAKES.map((stake) => Math.log1p(-stake * harm)),
    canary,
    stable,
    weight: 1,
  };
}
