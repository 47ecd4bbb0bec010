// Seeded traffic, as the looks that a provider would report every 30 seconds.
import type { RateLook } from "../../../shared/core/analysis/statistics/rates.ts";
import type { ValueLook } from "../../../shared/core/analysis/statistics/values.ts";

export type Random = () => number;
export type Traffic<Look> = (random: Random, look: number) => Look;

export const LOOK_SECONDS = 30;

interface Moment {
  readonly perSecond?: number;
  readonly share?: number;
  /** Each side's error rate, or its median latency. */
  readonly canary: number;
  readonly stable: number;
  /** Errors come this many at a time. */
  readonly burst?: number;
  /** Every count is multiplied by this, as by increase() over few scrapes. */
  readonly stretch?: number;
}

/** Mulberry32, in (0, 1). */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return (((bits ^ (bits >>> 14)) >>> 0) + 0.5) / 2 ** 32;
  };
}

export function errors(at: (look: number) => Moment): Traffic<RateLook> {
  return (random, look) => {
    const { perSecond = 200, share = 0.1, canary, stable, burst = 1, stretch = 1 } = at(look);
    const side = (part: number, rate: number) => {
      const total = Math.round((perSecond * LOOK_SECONDS * part) / stretch);
      return { total: stretch * total, bad: stretch * burst * binomial(random, total, rate / burst) };
    };
    return { kind: "rate", canary: side(share, canary), stable: side(1 - share, stable) };
  };
}

/** The same requests, with the errors of two causes. */
export function together(first: Traffic<RateLook>, second: Traffic<RateLook>): Traffic<RateLook> {
  return (random, look) => {
    const [one, other] = [first(random, look), second(random, look)];
    const side = (name: "canary" | "stable") => ({ total: one[name].total, bad: one[name].bad + other[name].bad });
    return { kind: "rate", canary: side("canary"), stable: side("stable") };
  };
}

/** The p95 of log-normal latencies with a sigma of 0.6, drawn from the large-sample law of a quantile. */
export function latencies(at: (look: number) => Moment): Traffic<ValueLook> {
  return (random, look) => {
    const { perSecond = 200, share = 0.1, canary, stable } = at(look);
    const p95 = (part: number, median: number): number =>
      median * Math.exp(0.6 * (1.645 + (2.113 * normal(random)) / Math.sqrt(perSecond * LOOK_SECONDS * part)));
    return { kind: "value", canary: p95(share, canary), stable: p95(1 - share, stable) };
  };
}

/** Skips from one success to the next, which is exact and quick while they are rare. */
function binomial(random: Random, trials: number, chance: number): number {
  if (chance <= 0) return 0;
  const gap = (): number => Math.ceil(Math.log(random()) / Math.log1p(-chance));
  let successes = 0;
  for (let trial = gap(); trial <= trials; trial += gap()) successes++;
  return successes;
}

function normal(random: Random): number {
  return Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
}
