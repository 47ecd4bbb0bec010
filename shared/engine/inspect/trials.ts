import type { Analysis, Metric } from "../../contract/analysis.ts";
import type { FieldPath } from "../../contract/problems.ts";
import { rulesOf, type Sample, type Window } from "../../core/analysis/metric.ts";
import type { Draft } from "../../core/campaign/members.ts";
import { analysesOf } from "../../core/model/analyses.ts";
import { type Trial, trialOf } from "../../core/release/plan/plan.ts";
import { type Subject, sample, sampleBake } from "../observe/sampling.ts";
import type { Cluster, Ports } from "../ports.ts";

const AT_ONCE = 10;

type Placed = readonly [path: FieldPath, analysis: Analysis];

/** Runs every query of a Release once, against stable, so that a typo shows before the release does. */
export function tryQueries(ports: Ports, subject: Subject): Promise<Trial[]> {
  return tryAll(ports, analysesOf(subject.release.spec), (metric, window) =>
    sample(ports, { ...subject, stableOnly: true }, metric, window),
  );
}

/** Runs every query of a wave's bake once, in one of its clusters. */
export function tryBake(ports: Ports, cluster: Cluster, { metadata, spec }: Draft, wave: number): Promise<Trial[]> {
  const { analysis } = spec.waves[wave] ?? {};
  const bakes: Placed[] = analysis ? [[["spec", "waves", wave, "analysis"], analysis]] : [];
  return tryAll(ports, bakes, (metric, window) => sampleBake(ports, cluster, metadata.name, metric, window));
}

async function tryAll(
  { now }: Ports,
  analyses: readonly Placed[],
  take: (metric: Metric, window: Window) => Promise<Sample>,
): Promise<Trial[]> {
  const all = analyses.flatMap(([path, analysis]) =>
    rulesOf(analysis, false).map((rules, index) => ({ rules, path: [...path, "metrics", index] })),
  );
  const trials: Trial[] = [];
  for (let start = 0; start < all.length; start += AT_ONCE) {
    const batch = all.slice(start, start + AT_ONCE).map(async ({ rules: { metric, interval }, path }) => {
      const to = now();
      return trialOf(metric, path, await take(metric, { from: to - interval, to }));
    });
    trials.push(...(await Promise.all(batch)));
  }
  return trials;
}
