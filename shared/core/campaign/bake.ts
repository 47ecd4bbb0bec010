import type { MetricRun } from "../../contract/analysis-status.ts";
import type { ClusterStatus } from "../../contract/campaign-status.ts";
import { millis } from "../../contract/duration.ts";
import { clip } from "../../contract/problems.ts";
import { isBlocking, isSatisfied, type Rules, reopened, rulesOf, startMetric, withSample } from "../analysis/metric.ts";
import { type Instant, instant } from "../kubernetes/time.ts";
import type { Catalog } from "../model/preflight.ts";
import { type Campaign, currentClusters, currentWave, mapClusters } from "./campaign.ts";
import { newerReleaseError } from "./children.ts";
import { type Member, membersIn } from "./members.ts";
import { type ClusterObservation, type ClusterResult, membersThatAre } from "./visits.ts";

/** A wave may have 200 runs, so each keeps little. */
const MAX_MEASUREMENTS = 2;
const MAX_DETAIL = 120;

export interface DueMetric {
  readonly index: number;
  readonly rules: Rules;
  readonly run: MetricRun;
}

/** With a bake time, metrics are measured all through it, like a Release's background analysis. */
function bakeRules(campaign: Campaign): Rules[] {
  const { analysis, bake = 0 } = currentWave(campaign) ?? {};
  return analysis ? rulesOf(analysis, millis(bake) > 0) : [];
}

export function bakeEnd(campaign: Campaign): Instant {
  return instant(campaign.status.stageSince) + millis(currentWave(campaign)?.bake ?? 0);
}

function isCutShort({ status: { orders, step } }: Campaign): boolean {
  return orders.full === true || orders.pass === step;
}

/** Once its time is up, a bake checks that these still run the Campaign's version, or it would vouch for another. */
export function membersToConfirm(campaign: Campaign, row: ClusterStatus, now: Instant): Member[] {
  if (campaign.status.stage !== "bake" || row.wave !== campaign.status.step) return [];
  if (now < bakeEnd(campaign) && !isCutShort(campaign)) return [];
  return membersThatAre(campaign, row, ["succeeded"]);
}

function replacement(campaign: Campaign, row: ClusterStatus, { targets }: ClusterObservation): string | undefined {
  const replaced = membersIn(campaign, row).map(({ index, name }) => {
    const later = newerReleaseError(campaign, targets?.get(index)?.releases ?? []);
    return later && `${name}: ${later.message}`;
  });
  return replaced.find(Boolean);
}

export function startBake(campaign: Campaign, { providers }: Catalog, now: Instant): Campaign {
  const metrics = bakeRules(campaign).map((rules) =>
    startMetric(rules, providers[rules.metric.provider]?.lag ?? 0, now),
  );
  if (metrics.length === 0) return campaign;
  return mapClusters(campaign, (row) => (row.wave === campaign.status.step ? { ...row, metrics } : row));
}

/** The metrics that have a measurement to come. */
export function openMetrics(campaign: Campaign, { metrics = [] }: ClusterStatus): DueMetric[] {
  if (campaign.status.stage !== "bake" || isCutShort(campaign)) return [];
  return bakeRules(campaign).flatMap((rules, index) => {
    const run = metrics[index];
    const open = run?.verdict === "running" || (run?.verdict === "passed" && instant(run.dueAt) <= bakeEnd(campaign));
    return run && open ? { index, rules, run } : [];
  });
}

/** A cluster has baked only once it has answered after the time was up. */
export function advanceBake(
  campaign: Campaign,
  before: ClusterStatus,
  observation: ClusterObservation,
  observedAt: Instant,
): ClusterResult {
  const rules = bakeRules(campaign);
  const metrics = before.metrics?.map((run, index) => {
    const taken = observation.measured?.find(({ metric }) => metric === index);
    return taken && rules[index] ? trimmed(withSample(run, rules[index], taken.sample, taken.window)) : run;
  });
  const row = { ...before, metrics };
  const failed = metrics?.find(({ verdict, dryRun }) => verdict === "failed" && !dryRun);
  const failure = failed
    ? `metric ${failed.name} failed during the bake: ${failed.detail}.`
    : replacement(campaign, row, observation);
  if (failure) return { row, actions: [], failure };
  const proven = openMetrics(campaign, row).length === 0 && (metrics?.every(isSatisfied) ?? true);
  const over = isCutShort(campaign) || (proven && observedAt >= bakeEnd(campaign));
  return { row: over && !observation.trouble ? { ...row, baked: true } : row, actions: [] };
}

function trimmed(run: MetricRun): MetricRun {
  const detail = run.detail && clip(run.detail, MAX_DETAIL);
  return { ...run, detail, measurements: run.measurements.slice(-MAX_MEASUREMENTS) };
}

export function inconclusiveMetric(campaign: Campaign): string | undefined {
  if (campaign.status.stage !== "bake" || isCutShort(campaign)) return undefined;
  const all = currentClusters(campaign).flatMap(({ cluster, metrics = [] }) =>
    metrics.filter(isBlocking).map(({ name, detail }) => `${name} is inconclusive in ${cluster} (${detail})`),
  );
  return all[0];
}

export function settleInconclusive(campaign: Campaign, how: "waive" | "reopen", now: Instant): Campaign {
  const rules = bakeRules(campaign);
  const settle = (run: MetricRun, index: number): MetricRun => {
    if (!isBlocking(run) || !rules[index]) return run;
    return how === "waive" ? { ...run, verdict: "waived" } : reopened(run, rules[index], 0, now);
  };
  return mapClusters(campaign, (row) => ({ ...row, metrics: row.metrics?.map(settle) }));
}
