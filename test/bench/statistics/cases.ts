import type { Look, Verdict } from "../../../shared/core/analysis/statistics/comparison.ts";
import type { ComparisonSettings } from "../../../shared/core/analysis/statistics/settings.ts";
import type { Judge } from "./judges.ts";
import { errors, latencies, seeded, type Traffic, together } from "./traffic.ts";

export interface Case {
  readonly traffic: Traffic<Look>;
  readonly looks: number;
  /** A pass does not end the run, as in background analysis. This gives a false abort every chance. */
  readonly watchOn?: boolean;
  readonly settings?: ComparisonSettings;
}

export interface Ending {
  readonly verdict: Verdict;
  readonly looks: number;
  /** How many requests the canary had served. Rates only. */
  readonly exposed: number;
}

const steady = (canary: number, stable: number, more = {}) => errors(() => ({ canary, stable, ...more }));
const halfInBursts = (canary: number, stable: number) =>
  together(steady(canary / 2, stable / 2), steady(canary / 2, stable / 2, { burst: 20 }));
const burstyRise = together(steady(0.01, 0.01), steady(0.006, 0, { burst: 20 }));
const late = (canary: number) => errors((look) => ({ canary: look < 20 ? 0.01 : canary, stable: 0.01 }));
/** In the second look a further 10% of each side's requests fail. */
const outage = (harm: number) =>
  together(
    steady(0.01 * harm, 0.01),
    errors((look) => (look === 1 ? { canary: 0.1, stable: 0.1 } : { canary: 0, stable: 0 })),
  );
const slower = (times: number) => latencies(() => ({ canary: 100 * times, stable: 100 }));
const watched = (traffic: Traffic<Look>, settings?: ComparisonSettings): Case => ({
  traffic,
  settings,
  looks: 200,
  watchOn: true,
});

/** Traffic swings from 50 to 350 a second, the level triples and thirds, and the share climbs from 5% to 50%. */
function drifting(level: number, harm = 1) {
  return (look: number) => {
    const stable = level * 3 ** Math.sin(look / 7);
    return {
      perSecond: 200 + 150 * Math.sin(look / 11),
      share: Math.min(0.5, 0.05 + look / 100),
      stable,
      canary: harm * stable,
    };
  };
}

export const CASES = {
  "identical, 1% errors": watched(steady(0.01, 0.01)),
  "identical, drifting": watched(errors(drifting(0.01))),
  "identical, drifting, no tolerance": watched(errors(drifting(0.01)), { tolerance: 0, margin: 0 }),
  "identical, 5 requests a second": watched(steady(0.01, 0.01, { perSecond: 5 })),
  "identical, counts doubled": watched(steady(0.01, 0.01, { stretch: 2 })),
  "identical, bursts of 5": watched(steady(0.01, 0.01, { burst: 5 })),
  "identical, bursts of 10": watched(steady(0.01, 0.01, { burst: 10 })),
  "identical, bursts of 20": watched(steady(0.01, 0.01, { burst: 20 })),
  "identical, bursts of 20, 50% weight": watched(steady(0.01, 0.01, { burst: 20, share: 0.5 })),
  "identical, half in bursts of 20": watched(halfInBursts(0.01, 0.01)),
  "identical, bursts of 50": watched(steady(0.01, 0.01, { burst: 50 })),
  "identical, bursts of 50, burst: 50": watched(steady(0.01, 0.01, { burst: 50 }), { burst: 50 }),
  "1% to 1.6%, the limit": { traffic: steady(0.016, 0.01), looks: 200 },
  "1% to 1.6%, counts doubled": { traffic: steady(0.016, 0.01, { stretch: 2 }), looks: 200 },
  "1% to 1.6%, bursts of 5": { traffic: steady(0.016, 0.01, { burst: 5 }), looks: 200 },
  "1% to 1.6%, bursts of 10": { traffic: steady(0.016, 0.01, { burst: 10 }), looks: 200 },
  "1% to 1.6%, bursts of 20": { traffic: steady(0.016, 0.01, { burst: 20 }), looks: 200 },
  "1% to 1.6%, bursts of 20, 50% weight": { traffic: steady(0.016, 0.01, { burst: 20, share: 0.5 }), looks: 200 },
  "1% to 1.6%, half in bursts of 20": { traffic: halfInBursts(0.016, 0.01), looks: 200 },
  "0.1% to 0.25%, bursts of 20": { traffic: steady(0.0025, 0.001, { burst: 20 }), looks: 200 },
  "0% to 0.1%, the limit": { traffic: steady(0.001, 0), looks: 200 },
  "0% to 0.1%, counts doubled": { traffic: steady(0.001, 0, { stretch: 2 }), looks: 200 },
  "0% to 0.1%, bursts of 20": { traffic: steady(0.001, 0, { burst: 20 }), looks: 200 },
  "0% to 0.1%, bursts of 20, burst: 20": {
    traffic: steady(0.001, 0, { burst: 20 }),
    looks: 200,
    settings: { burst: 20 },
  },
  "1% to 1.6%, only the rise in bursts of 20": { traffic: burstyRise, looks: 200 },
  "1% to 1.6%, only the rise in bursts of 20, burst: 20": { traffic: burstyRise, looks: 200, settings: { burst: 20 } },
  "1% to 30%": { traffic: steady(0.3, 0.01), looks: 2 },
  "1% to 30%, bursts of 20": { traffic: steady(0.3, 0.01, { burst: 20 }), looks: 2 },
  "1% to 30% after 10 good minutes": { traffic: late(0.3), looks: 22, watchOn: true },
  "1% to 2%": { traffic: steady(0.02, 0.01), looks: 20 },
  "1% to 2%, burst: 1": { traffic: steady(0.02, 0.01), looks: 20, settings: { burst: 1 } },
  "1% to 2%, bursts of 5": { traffic: steady(0.02, 0.01, { burst: 5 }), looks: 20 },
  "1% to 2%, with an outage on both sides": { traffic: outage(2), looks: 20 },
  "1% to 2% after 10 good minutes": { traffic: late(0.02), looks: 200, watchOn: true },
  "doubled, drifting": { traffic: errors(drifting(0.01, 2)), looks: 20 },
  "1% to 1.2%, tolerated": { traffic: steady(0.012, 0.01), looks: 200 },
  "identical, 1% errors, until a verdict": { traffic: steady(0.01, 0.01), looks: 20 },
  "identical, 0.1% errors, until a verdict": { traffic: steady(0.001, 0.001), looks: 20 },
  "identical, no errors, until a verdict": { traffic: steady(0, 0), looks: 20 },
  "identical, bursts of 5, until a verdict": { traffic: steady(0.01, 0.01, { burst: 5 }), looks: 20 },
  "identical, with an outage, until a verdict": { traffic: outage(1), looks: 20 },
  "p95 identical": watched(slower(1)),
  "p95 identical, drifting": watched(latencies(drifting(100))),
  "p95 identical, until a verdict": { traffic: slower(1), looks: 20 },
  "p95 10% up, the limit": { traffic: slower(1.1), looks: 200 },
  "p95 25% up": { traffic: slower(1.25), looks: 20 },
} satisfies Record<string, Case>;

/** Run `n` has the seed `n`, so every judge sees the same traffic. */
export function simulate(scenario: Case, newJudge: () => Judge, runs: number): Ending[] {
  return Array.from({ length: runs }, (_, run) => runOnce(scenario, newJudge(), run + 1));
}

export function shareOf(endings: readonly Ending[], verdict: Verdict): number {
  return endings.filter((ending) => ending.verdict === verdict).length / endings.length;
}

function runOnce({ traffic, looks, watchOn }: Case, judge: Judge, seed: number): Ending {
  const random = seeded(seed);
  let exposed = 0;
  for (let index = 0; index < looks; index++) {
    const look = traffic(random, index);
    if (look.kind === "rate") exposed += look.canary.total;
    const verdict = judge(look);
    if (verdict === "worse" || (verdict === "noWorse" && !watchOn)) return { verdict, looks: index + 1, exposed };
  }
  return { verdict: "undecided", looks, exposed };
}
