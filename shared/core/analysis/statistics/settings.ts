export interface ComparisonSettings {
  /** The most that either wrong verdict may happen, over all looks together. Between 0 and 1. */
  readonly alpha?: number;
  /** How much worse than stable the canary may be, as a share of stable's figure: 0.5 is half as much again. */
  readonly tolerance?: number;
  /** Tolerated on top of that, in the metric's own unit. It lets a service with no errors pass. */
  readonly margin?: number;
  /** Rates only: the most bad events that one cause produces at once. At least 1. Unset, it is learned. */
  readonly burst?: number;
  /** Values only. */
  readonly higherIsBetter?: boolean;
}

export type Settled = Required<ComparisonSettings>;

const DEFAULTS = {
  rate: { alpha: 0.05, tolerance: 0.5, margin: 0.001 },
  value: { alpha: 0.05, tolerance: 0.1, margin: 0 },
} as const;

export type ComparisonKind = keyof typeof DEFAULTS;

export function withDefaults(kind: ComparisonKind, settings: ComparisonSettings): Settled {
  return {
    alpha: settings.alpha ?? DEFAULTS[kind].alpha,
    tolerance: settings.tolerance ?? DEFAULTS[kind].tolerance,
    margin: settings.margin ?? DEFAULTS[kind].margin,
    burst: settings.burst ?? 1,
    higherIsBetter: kind === "value" && (settings.higherIsBetter ?? false),
  };
}

/** The worst figure that the canary may have beside this one of stable's. */
export function limitBeside(stable: number, { tolerance, margin, higherIsBetter }: Settled): number {
  const slack = Math.abs(stable) * tolerance + margin;
  return higherIsBetter ? stable - slack : stable + slack;
}

export function isTolerated(canary: number, stable: number, settings: Settled): boolean {
  const limit = limitBeside(stable, settings);
  return settings.higherIsBetter ? canary >= limit : canary <= limit;
}
