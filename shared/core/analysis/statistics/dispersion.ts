// Learns how many bad events one cause produces. Bursts of k make counts vary k times as much as independent events do.
import type { Counts, RateLook } from "./rates.ts";

/** What the looks so far say about the size of bursts. */
export interface Dispersion {
  /** The weighted sum of the squared Pearson residuals. Each has the size of a burst as its mean. */
  readonly squares: number;
  /** The sum of their weights, as degrees of freedom. */
  readonly freedom: number;
  /** The most bad events that one side had in one look. No burst so far was larger. */
  readonly largest: number;
  readonly previous: Pick<RateLook, "canary" | "stable">;
}

/** A size that bursts may have. */
export interface BurstSize {
  readonly size: number;
  /** How much less likely the residuals are at this size than at the best estimate, as a logarithm. */
  readonly doubt: number;
}

/** Both sides' mean rates with a look included, and that look's part of their weight. */
export interface Fit {
  readonly canary: number;
  readonly stable: number;
  readonly leverage: number;
}

/** A larger burst in the first look could not be told from a broken canary, which must not wait for more looks. */
const LARGEST_BURST = 20;
/** Looks with no bad event say nothing about bursts. Allowing for this size keeps doubled counts within alpha. */
const UNSEEN_BURST = 1.5;
/**
 * What each residual counts for. Successive changes share a look, so each is less than one degree of freedom. The
 * contrast counts for less still: it stays small until the canary, which has little traffic, meets its first burst.
 */
const FREEDOM = { change: 0.6, contrast: 0.2 };
const SIZES_TRIED = 12;

/**
 * A look has two residuals: stable's change since the last look, and the contrast of the canary with stable at their
 * mean ratio. Neither grows with a steady difference between the sides, so harm is not taken for bursts.
 */
export function addResiduals(before: Dispersion | undefined, { canary, stable }: RateLook, fit: Fit): Dispersion {
  const largest = Math.max(before?.largest ?? 0, canary.bad, stable.bad);
  const previous = { canary, stable };
  if (!before) return { squares: 0, freedom: 0, largest, previous };
  const change = changeOf(stable, before.previous.stable);
  const ratio = (fit.canary * canary.total) / (fit.stable * stable.total);
  const contrast = residual(canary.bad, stable.bad, ratio) / Math.sqrt(1 - fit.leverage);
  // A change that the canary clearly followed is a fault that both sides share, such as an outage, and no burst.
  const followed = Math.sign(change) * changeOf(canary, before.previous.canary) > 2 * Math.max(1, Math.abs(contrast));
  const learned = counted({ ...before, largest, previous }, contrast, FREEDOM.contrast);
  return followed ? learned : counted(learned, change, FREEDOM.change);
}

/** Pearson's residual of two counts that should stand in this ratio. Not finite where they could not have differed. */
function residual(first: number, second: number, ratio: number): number {
  return (first - ratio * second) / Math.sqrt(ratio * (first + second));
}

function changeOf(now: Counts, before: Counts): number {
  return residual(now.bad, before.bad, now.total / before.total);
}

function counted(dispersion: Dispersion, value: number, weight: number): Dispersion {
  if (!Number.isFinite(value)) return dispersion;
  return { ...dispersion, squares: dispersion.squares + weight * value ** 2, freedom: dispersion.freedom + weight };
}

export function estimateBurst({ squares, freedom, largest }: Dispersion): number {
  return Math.max(1, Math.min(largest, freedom > 0 ? squares / freedom : 1));
}

/** The sizes that a verdict must hold for: from the best estimate to the largest that is allowed for. */
export function burstSizes(dispersion: Dispersion): BurstSize[] {
  const { squares, freedom, largest } = dispersion;
  const most = Math.min(LARGEST_BURST, Math.max(UNSEEN_BURST, largest));
  const best = Math.min(most, estimateBurst(dispersion));
  const logLikelihood = (size: number): number => -(freedom * Math.log(size) + squares / size) / 2;
  return Array.from({ length: SIZES_TRIED }, (_, index) => {
    const size = best * (most / best) ** (index / (SIZES_TRIED - 1));
    return { size, doubt: logLikelihood(best) - logLikelihood(size) };
  });
}
