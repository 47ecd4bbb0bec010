// Compares the canary with stable, look by look. The verdict may be asked for after every look.
import { addResiduals, burstSizes, type Dispersion, estimateBurst } from "./dispersion.ts";
import { accumulate, type Evidence, type Score, suffices } from "./evidence.ts";
import { type RateLook, scoreRates } from "./rates.ts";
import {
  type ComparisonKind,
  type ComparisonSettings,
  isTolerated,
  limitBeside,
  type Settled,
  withDefaults,
} from "./settings.ts";
import { scoreValues, type ValueLook } from "./values.ts";

export type Look = RateLook | ValueLook;

/** Plain JSON of a fixed size: the sum of the looks' scores, in which `canary` and `stable` are means. */
export interface Comparison extends Score {
  /** Known from the first look that counted. */
  readonly kind?: ComparisonKind;
  readonly looks: number;
  /** Rates only, unless the settings give `burst`. */
  readonly dispersion?: Dispersion;
}

export type Verdict = "worse" | "noWorse" | "undecided";

export interface Judgement {
  readonly verdict: Verdict;
  /** The means so far, if any look has counted. */
  readonly canary?: number;
  readonly stable?: number;
  readonly summary: string;
}

const WORDS: Readonly<Record<Verdict, string>> = {
  worse: "the canary is worse than stable",
  noWorse: "the canary is within the tolerance",
  undecided: "too little evidence so far",
};

export function startComparison(): Comparison {
  return { looks: 0, weight: 0, canary: 0, stable: 0, worse: [], noWorse: [] };
}

/** Looks must not overlap, and all take the same settings. One that says nothing returns `state` itself. */
export function addLook(state: Comparison, look: Look, settings: ComparisonSettings = {}): Comparison {
  const settled = withDefaults(look.kind, settings);
  const score = look.kind === "rate" ? scoreRates(look, settled) : scoreValues(look, settled);
  if (!score) return state;
  const weight = state.weight + score.weight;
  const mean = (side: "canary" | "stable"): number =>
    state[side] + (score[side] - state[side]) * (score.weight / weight);
  const [canary, stable] = [mean("canary"), mean("stable")];
  const fit = { canary, stable, leverage: score.weight / weight };
  const learns = look.kind === "rate" && settings.burst === undefined;
  return {
    kind: look.kind,
    looks: state.looks + 1,
    weight,
    canary,
    stable,
    worse: accumulate(state.worse, score.worse),
    noWorse: accumulate(state.noWorse, score.noWorse),
    ...(learns && { dispersion: addResiduals(state.dispersion, look, fit) }),
  };
}

export function verdictOf(state: Comparison, settings: ComparisonSettings = {}): Judgement {
  const { kind, canary, stable, looks, dispersion } = state;
  if (!kind) return { verdict: "undecided", summary: "no look has had data for both the canary and stable" };
  const settled = withDefaults(kind, settings);
  const verdict = decide(state, settled);
  const [ours, theirs, limit] = [canary, stable, limitBeside(stable, settled)].map((each) => figure(each, kind));
  const figures = `${ours} against ${theirs} (limit ${limit}) after ${looks} ${looks === 1 ? "look" : "looks"}`;
  const burst = dispersion && verdict === "undecided" ? Math.round(estimateBurst(dispersion)) : 1;
  const reason = burst > 2 ? `; the counts vary as if bad events came ${burst} at a time` : "";
  return { verdict, canary, stable, summary: `${WORDS[verdict]}: ${figures}${reason}` };
}

function decide({ kind, canary, stable, worse, noWorse, dispersion }: Comparison, settings: Settled): Verdict {
  const sizes = dispersion ? burstSizes(dispersion) : [{ size: 1, doubt: 0 }];
  const holds = (evidence: Evidence): boolean =>
    sizes.every(({ size, doubt }) =>
      suffices(
        evidence.map((log) => log / size + doubt),
        settings.alpha,
      ),
    );
  // The bets on rates find any harm, however slight, so the harm that was seen must also be past the limit.
  const matters = kind === "value" || !isTolerated(canary, stable, settings);
  if (matters && holds(worse)) return "worse";
  return holds(noWorse) ? "noWorse" : "undecided";
}

function figure(value: number, kind: ComparisonKind): string {
  return kind === "rate" ? `${Number((100 * value).toPrecision(3))}%` : String(Number(value.toPrecision(4)));
}
