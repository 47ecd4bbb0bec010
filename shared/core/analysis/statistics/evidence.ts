/**
 * Evidence against a hypothesis, as the logarithm of the wealth of a few gamblers who each started with 1 and bet
 * against it. While it is true every bet is fair at best, so by Ville's inequality the chance that their mean wealth
 * ever reaches 1/alpha is at most alpha, however often anyone looks. Empty before the first bet.
 */
export type Evidence = readonly number[];

/** What one look adds to a comparison. */
export interface Score {
  /** Each gambler's gain, as a logarithm, from betting that the canary is worse. */
  readonly worse: Evidence;
  /** The same, from betting that it is within the tolerance. */
  readonly noWorse: Evidence;
  readonly canary: number;
  readonly stable: number;
  /** How much `canary` and `stable` count in the means. */
  readonly weight: number;
}

export function accumulate(evidence: Evidence, gains: Evidence): Evidence {
  return gains.map((gain, gambler) => gain + (evidence[gambler] ?? 0));
}

export function suffices(evidence: Evidence, alpha: number): boolean {
  const wealth = evidence.reduce((sum, log) => sum + Math.exp(log), 0);
  return evidence.length > 0 && wealth / evidence.length >= 1 / alpha;
}
