import { MINUTE } from "../../contract/duration.ts";
import { instant } from "../kubernetes/time.ts";
import { same } from "../kubernetes/values.ts";
import type { LiveTarget, Revisions, Target } from "../model/observed.ts";
import { byAge, newestOf } from "../model/origin.ts";
import { isFinal, isInPlace, type StoredRelease } from "../model/release.ts";
import { templateDigest, triggerStateOf } from "../ownership/trigger-labels.ts";
import { currentRelease } from "../release/commands/addressee.ts";
import { lastReleased, sameVersion } from "../release/versions.ts";
import { driverFor } from "../targets/index.ts";
import type { Policy } from "./policy.ts";
import { isTaken, triggerOf } from "./trigger.ts";

/** Where a target stands, for someone who has just changed it and wants the verdict. */
export type Standing =
  /** This Release has the verdict, or will have. */
  | { readonly kind: "release"; readonly release: StoredRelease }
  /** The target holds a change that no Release has taken up yet. */
  | { readonly kind: "awaiting" }
  /** There is no Release, and no sign that one will come. */
  | { readonly kind: "unreleased"; readonly exists: boolean }
  /** The target runs what it holds, and no Release has anything to say about it. */
  | { readonly kind: "settled"; readonly note?: string }
  /** The target was rolled to a template that passed no Release. `release` is the succeeded one that it replaced. */
  | { readonly kind: "unguarded"; readonly release?: StoredRelease };

/** Digests by which a wait tells a change that shipped from one that was taken back. */
export interface Movement {
  readonly serving?: string;
  /** The version that a change, held or in flight, is to replace. */
  readonly leaving?: string;
}

/** One apply may write a target this long before the policy that it brings along. */
const SAME_APPLY = MINUTE;

export function standing(
  target: Target | undefined,
  releases: readonly StoredRelease[],
  policy?: Policy,
  revisions: Revisions = { replicaSets: [] },
): Standing {
  const unfinished = newestOf(releases.filter((each) => !isFinal(each)));
  if (unfinished) return { kind: "release", release: unfinished };
  const latest = currentRelease(releases);
  if (!target || !driverFor(target).trigger) {
    const { phase, templates, replaced } = latest?.status ?? {};
    const holds =
      latest &&
      target &&
      templates &&
      phase === "Succeeded" &&
      !replaced &&
      !sameVersion(latest, driverFor(target).heldVersion(target), templates.next);
    return latest && !holds ? releaseOrAwaiting(latest) : { kind: "unreleased", exists: target !== undefined };
  }
  const { observed, rolledOut, serves } = triggerOf(target).progress(target);
  if (driverFor(target).holdsEdit(target, releases))
    return releaseOrAwaiting(observed ? rejectingRelease(target, releases, policy) : undefined);
  if (!latest && !policy) return { kind: "unreleased", exists: true };
  const unrelated = latest && policy?.spec.trigger && isUnrelatedFailure(latest) ? latest : undefined;
  if (latest && !unrelated && isVerdictCurrent(latest, target)) return releaseOrAwaiting(latest);
  if (observed && shippedUnguarded(target, releases, policy, revisions)) {
    return { kind: "unguarded", release: latest?.status?.replaced && latest };
  }
  // A first install is over when its pods are there.
  if (!rolledOut || !serves) return { kind: "awaiting" };
  const note =
    unrelated &&
    `Release ${unrelated.metadata.name}, which brought a change of its own, is ${unrelated.status?.phase}.`;
  return { kind: "settled", note };
}

export function movement({ target, serving }: LiveTarget, releases: readonly StoredRelease[]): Movement {
  if (!target || !serving || !driverFor(target).trigger) return {};
  const driver = driverFor(target);
  const noted =
    driver.holdsEdit(target, releases) && triggerOf(target).progress(target).pods === 0
      ? triggerStateOf(target).stable
      : undefined;
  const runs = noted ?? templateDigest(serving);
  const moving = releases.toSorted(byAge).findLast((each) => !isFinal(each) && each.status?.templates);
  const { stable, next } = moving?.status?.templates ?? {};
  const from = stable ? templateDigest(stable) : runs;
  const to = templateDigest(moving?.spec.change ? next : driver.heldVersion(target));
  return { serving: runs, leaving: from === to ? undefined : from };
}

/** Under a trigger the template says what is wanted, and a Release that failed to change it is no verdict on it. */
function isUnrelatedFailure({ spec, status }: StoredRelease): boolean {
  return spec.change !== undefined && status?.phase !== "Succeeded" && !status?.templates?.held;
}

/** Whether the target has rolled since its last Release or, before its first, since it got its policy. */
function shippedUnguarded(
  target: Target,
  releases: readonly StoredRelease[],
  policy: Policy | undefined,
  revisions: Revisions,
): boolean {
  const driver = driverFor(target);
  const since = instant(policy?.metadata.creationTimestamp) - SAME_APPLY;
  const { changed, changedSince } = triggerOf(target).history({ ...revisions, target }, since);
  const released = lastReleased(releases);
  if (!changed) return false;
  if (released) return !same(driver.comparable(released), driver.comparable(driver.heldVersion(target)));
  return !triggerOf(target).progress(target).rolledOut || changedSince;
}

function releaseOrAwaiting(release: StoredRelease | undefined): Standing {
  return release ? { kind: "release", release } : { kind: "awaiting" };
}

/** The finished Release that turned down the template that the target holds. */
function rejectingRelease(
  target: Target,
  releases: readonly StoredRelease[],
  policy: Policy | undefined,
): StoredRelease | undefined {
  const newest = newestOf(releases);
  if (newest?.status?.phase === "Succeeded") return undefined;
  if (policy?.spec.trigger) return isTaken(target, policy, releases) ? newest : undefined;
  const latest = currentRelease(releases);
  const { held, next } = latest?.status?.templates ?? {};
  if ([held, next].some((version) => same(version, driverFor(target).heldVersion(target)))) return latest;
  return newest?.status?.phase === "Failed" && newest.spec.change === undefined ? newest : undefined;
}

/** A verdict stands only while the target has the template that the Release left it with. */
function isVerdictCurrent({ spec, status }: StoredRelease, target: Target): boolean {
  // One that ended before its claim has recorded no templates.
  if (!status?.templates)
    return (
      spec.change !== undefined ||
      triggerStateOf(target).mode === undefined ||
      !triggerOf(target).progress(target).rolledOut
    );
  const { stable, next, held } = status.templates;
  // Where pods are replaced in place, an abort may have had to take the rejected template out.
  const rejected = isInPlace(status.claim) ? [held, stable] : [held ?? stable];
  const left = status.phase === "Succeeded" ? [next] : rejected;
  return left.some((version) => sameVersion({ spec }, driverFor(target).heldVersion(target), version));
}
