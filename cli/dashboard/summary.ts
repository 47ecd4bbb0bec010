import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import { HOUR } from "../../shared/contract/duration.ts";
import { type Campaign, waveCount } from "../../shared/core/campaign/campaign.ts";
import { clustersOf } from "../../shared/core/campaign/members.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { imageChanges } from "../../shared/core/model/images.ts";
import { issuedAt } from "../../shared/core/model/origin.ts";
import { type Release, stepCount } from "../../shared/core/model/release.ts";
import { driverOf, shortRef } from "../../shared/core/targets/index.ts";
import { concernsOf } from "../output/concerns.ts";
import { shownPhase } from "../output/release.ts";
import { isCampaign, type Resource, type StoredResource } from "../resource.ts";
import type { Address, Summary } from "./api.ts";

/** How long a Release that ended badly by itself stays among the trouble. */
const FRESH_FAILURE = HOUR;

/** `isLatest` says that no newer Release of its target has followed it. */
export function summaryOf(cluster: string, object: Resource, isLatest: boolean, now: Instant): Summary {
  const { stage, stageSince, phase, ending } = object.status;
  const active = stage !== "done";
  const since = active ? issuedAt(object) : instant(stageSince);
  const concerns = concernsOf(object, now);
  const failed = (phase === "Aborted" || phase === "Failed") && !ending?.commanded;
  const troubled = phase === "Aborting" || (failed && isLatest && now - since < FRESH_FAILURE);
  const level = troubled ? "trouble" : concerns[0]?.level;
  return {
    address: addressOf(cluster, object),
    phase: shownPhase(object.status),
    active,
    group: level === "trouble" || level === "person" ? level : active ? "running" : "recent",
    concerns,
    since,
    ...(isCampaign(object) ? campaignContents(object) : releaseContents(object)),
  };
}

type Contents = Pick<Summary, "progress" | "targets" | "images" | "keywords">;

function releaseContents(release: Release): Contents {
  return {
    progress: `step ${stepCount(release)}, ${release.status.weight.actual}%`,
    targets: [shortRef(release)],
    images: versionOf(release, "next"),
    keywords: versionOf(release, "stable"),
  };
}

function campaignContents(campaign: Campaign): Contents {
  const { releases } = campaign.spec;
  return {
    progress: `wave ${waveCount(campaign)}`,
    targets: releases.map(shortRef),
    images: releases.flatMap(({ spec }) => imageChanges({ spec }).map(({ to }) => to)),
    keywords: [...clustersOf(campaign.spec), ...releases.flatMap(({ namespace }) => namespace ?? [])],
  };
}

/** One side's images: those that change or, if none does, all. A Service's version is its selector. */
export function versionOf(release: Release, side: "stable" | "next"): string[] {
  const changed = imageChanges(release).flatMap(({ from, to }) => (side === "next" ? to : from) ?? []);
  const version = release.status.templates?.[side];
  return changed.length === 0 && version ? driverOf(release).describe(version) : changed;
}

export function addressOf(cluster: string, object: StoredResource): Address {
  const { namespace, name } = object.metadata;
  return { kind: isCampaign(object) ? "Campaign" : "Release", cluster, namespace, name };
}

/** A metric's record, without the working state of a running measurement. */
export function recordOf({ name, verdict, limit, min, max, dryRun, detail, measurements }: MetricRecord): MetricRecord {
  return { name, verdict, limit, min, max, dryRun, detail, measurements };
}
