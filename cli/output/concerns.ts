// What a person should know of a Release or Campaign before its phase. The terminal and the dashboard say the same.

import { formatAge } from "../../shared/contract/duration.ts";
import type { PauseReason } from "../../shared/contract/release-status.ts";
import { bakeEnd } from "../../shared/core/campaign/bake.ts";
import type { Campaign } from "../../shared/core/campaign/campaign.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { isFinal, type Release } from "../../shared/core/model/release.ts";
import { pauseEnd } from "../../shared/core/release/stages/pause.ts";
import { unattendedSince } from "../../shared/core/release/status/liveness.ts";
import { awaitedPause, isFailing, type Trouble, troubleOf } from "../../shared/core/release/status/trouble.ts";
import { isCampaign, type Resource } from "../resource.ts";
import type { Concern } from "./shown.ts";
import type { Paint, Style } from "./terminal.ts";

const TROUBLES: Readonly<Record<Trouble, string>> = {
  CrashLoop: "crash loop",
  ImagePullFailed: "cannot pull image",
  Unschedulable: "unschedulable",
  PodsFailed: "pods cannot start",
  NotReady: "pods not ready",
  Refused: "refused by cluster",
  Stalled: "stalled",
  MetricFailing: "metric failing",
};

const AWAITED: Partial<Record<PauseReason, string>> = {
  InconclusiveAnalysis: "inconclusive",
  WaveApproval: "needs approval",
  UserPause: "paused by request",
  ControlGap: "needs resume",
};

const STYLES: Readonly<Record<Concern["level"], Style>> = { trouble: "red", person: "yellow", timer: "dim" };

/** The gravest first. One that has ended has none. */
export function concernsOf(object: Resource, now: Instant): Concern[] {
  if (isFinal(object)) return [];
  const trouble = isCampaign(object) ? campaignTrouble(object) : releaseTrouble(object);
  const since = unattendedSince(object, now);
  const awaited = awaitedPause(object);
  // With no engine, no timer is running.
  const end = since === undefined && !awaited ? timerEnd(object) : undefined;
  const labels = [
    ["trouble", trouble],
    ["trouble", since !== undefined && `no engine for ${formatAge(now - since)}`],
    ["person", awaited && (AWAITED[awaited] ?? "needs promote")],
    ["timer", end !== undefined && `${formatAge(end - now)} left`],
  ] as const;
  return labels.flatMap(([level, label]) => (label ? { level, label } : []));
}

export function paintConcerns(concerns: readonly Concern[], paint: Paint): string {
  return concerns.map(({ level, label }) => paint(label, STYLES[level])).join(", ");
}

function releaseTrouble(release: Release): string | undefined {
  const trouble = troubleOf(release);
  return trouble && TROUBLES[trouble];
}

function campaignTrouble({ status: { stalled, clusters } }: Campaign): string | undefined {
  if (stalled) return TROUBLES.Stalled;
  if (clusters.some(({ trouble }) => trouble)) return "cluster unavailable";
  return clusters.some(({ metrics, baked }) => !baked && metrics?.some(isFailing)) ? TROUBLES.MetricFailing : undefined;
}

function timerEnd(object: Resource): Instant | undefined {
  if (isCampaign(object)) return object.status.stage === "bake" ? bakeEnd(object) : undefined;
  const { closure } = object.status;
  return closure ? Math.max(instant(closure.until), pauseEnd(object) ?? 0) : pauseEnd(object);
}
