// The Releases that a Campaign makes, and what it reads from them.

import type { CellState } from "../../contract/campaign-status.ts";
import { badField } from "../../contract/problems.ts";
import { derivedReleaseName } from "../kubernetes/names.ts";
import type { KubeObject, Labels } from "../kubernetes/objects.ts";
import { type Instant, instant } from "../kubernetes/time.ts";
import { byAge, CAMPAIGN_LABEL, issuedAt, originOf, PAUSED_BY_CAMPAIGN } from "../model/origin.ts";
import { pauseCondition } from "../model/pauses.ts";
import { isAborting, isFinal, type Release, type StoredRelease } from "../model/release.ts";
import type { Campaign, StoredCampaign } from "./campaign.ts";
import { describeRow, type Member, type RowRef } from "./members.ts";

/** When the Campaign began. Its Releases rank by that, however much later their wave comes. */
const BEGAN_LABEL = "baton.dev/campaign-began";

export function childLabels(campaign: StoredCampaign): Labels {
  return { [CAMPAIGN_LABEL]: campaign.metadata.uid, [BEGAN_LABEL]: String(issuedAt(campaign)) };
}

export function childName({ metadata, spec, status }: Campaign, row: RowRef, { name }: Member): string {
  return derivedReleaseName(name, "campaign", [metadata.uid, status.attempt, describeRow(spec, row), name]);
}

/** The same request has the same id, so it takes effect once. */
export function requestId({ metadata }: StoredCampaign, ...parts: readonly (string | number)[]): string {
  return [metadata.uid, ...parts].join("/");
}

/** Whether the Campaign made this Release, which is true of its rollbacks too. */
export function isChild({ metadata }: StoredCampaign, release: KubeObject): boolean {
  return originOf(release).id.startsWith(`${metadata.uid}/`);
}

/** Whether a Release has changed its target, or still may. */
function counts(release: StoredRelease): boolean {
  return !isFinal(release) || (release.status?.phase === "Succeeded" && release.status.claim !== undefined);
}

export function isReleasedAgain(own: StoredRelease, releases: readonly StoredRelease[]): boolean {
  return releases.some((each) => counts(each) && byAge(each, own) > 0);
}

/** A Campaign can wait for days. It must not then undo a fix that somebody has released meanwhile. */
export function newerReleaseError(campaign: StoredCampaign, releases: readonly StoredRelease[]): Error | undefined {
  const began = (each: StoredRelease): Instant => Number(each.metadata.labels?.[BEGAN_LABEL]) || issuedAt(each);
  const newer = releases.find((each) => counts(each) && !isChild(campaign, each) && began(each) > issuedAt(campaign));
  const fix = "start a new Campaign if you mean to replace it";
  return newer && badField("spec.target", `has had Release ${newer.metadata.name} since this Campaign began; ${fix}`);
}

/** Whether the Release waits for its Campaign's PROMOTE, and for nothing else. */
export function isAtBarrier(release: Release): boolean {
  const { pauseConditions, stuck } = release.status;
  const waiting = pauseCondition(release, "PromotionHold") !== undefined && !isPastBarrier(release);
  return waiting && pauseConditions.length === 1 && !stuck && !release.spec.paused;
}

export function isPastBarrier(release: Release): boolean {
  const { claim, orders, step } = release.status;
  const promoted = pauseCondition(release, "PromotionHold") !== undefined && orders.pass === step;
  return !isAborting(release) && (claim?.promoting === true || promoted);
}

export function stateOf(release: Release): CellState {
  const { phase, claim, ending } = release.status;
  if (!isFinal(release)) return isAtBarrier(release) || isPastBarrier(release) ? "passed" : "running";
  if (phase === "Succeeded") return claim ? "succeeded" : "unchanged";
  return ending?.commanded ? "aborted" : "failed";
}

/**
 * The Release, paused or unpaused, or undefined if it is as it should be. This is no RESUME, which would also retry a
 * Release that has just failed. A pause that a person asked for is theirs to end.
 */
export function withCampaignPause(release: Release, paused: boolean): Release | undefined {
  const { metadata, spec, status } = release;
  const { [PAUSED_BY_CAMPAIGN]: ours, ...others } = metadata.annotations ?? {};
  if (paused ? spec.paused : !ours) return undefined;
  const theirs = instant(status.orders.pauseIssuedAt) > instant(status.orders.resumeIssuedAt);
  const annotations = paused ? { ...others, [PAUSED_BY_CAMPAIGN]: "true" } : others;
  return { ...release, metadata: { ...metadata, annotations }, spec: { ...spec, paused: paused || theirs } };
}
