import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import { formatDuration } from "../../shared/contract/duration.ts";
import type { Campaign } from "../../shared/core/campaign/campaign.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { isFinal, isStepping, type Release } from "../../shared/core/model/release.ts";
import { progressDeadline } from "../../shared/core/model/settings.ts";
import { pauseMessage } from "../../shared/core/release/pauses.ts";
import { unattendedSince } from "../../shared/core/release/status/liveness.ts";
import { isFailing, troubleOf } from "../../shared/core/release/status/trouble.ts";
import { isCampaign, type Resource } from "../resource.ts";

/** What is wrong and what comes of it, where the status' message does not say. */
export function findingsOf(object: Resource, now: Instant): string[] {
  if (isFinal(object)) return [];
  return isCampaign(object) ? campaignFindings(object) : releaseFindings(object, now);
}

function releaseFindings(release: Release, now: Instant): string[] {
  const { analysis, background, stuck } = release.status;
  const findings = [analysis, background].flatMap((run) => failures(run?.metrics));
  const counting = isStepping(release) && !pauseMessage(release) && unattendedSince(release, now) === undefined;
  if (!stuck || !counting || !troubleOf(release)) return findings;
  const left = instant(stuck.since) + progressDeadline(release.spec) - now;
  return [...findings, `Unless that clears, the Release aborts by itself in ${formatDuration(left)}.`];
}

function campaignFindings({ status }: Campaign): string[] {
  return status.clusters.flatMap(({ cluster, trouble, metrics, baked }) =>
    [...(trouble ? [trouble.why] : []), ...(baked ? [] : failures(metrics))].map((text) => `${cluster}: ${text}`),
  );
}

function failures(metrics: readonly MetricRecord[] = []): string[] {
  return metrics.filter(isFailing).map(({ name, detail }) => `Metric ${name}: ${detail}`);
}
