// What a Release wants of its target's pods in each part of its life, and how far they are.
import { isFailing, isReady } from "../../kubernetes/diagnosis.ts";
import { readyEndpoints, serviceNamed } from "../../kubernetes/endpoints.ts";
import type { Pod, PodTemplate } from "../../kubernetes/objects.ts";
import { pinOf } from "../../kubernetes/selectors.ts";
import { same } from "../../kubernetes/values.ts";
import { whyUnobserved } from "../../kubernetes/workloads.ts";
import type { WaitReason } from "../../model/decision.ts";
import type { Observed, Side, Sides } from "../../model/observed.ts";
import { claimOf, currentStep, isAborting, type Release, templatesOf } from "../../model/release.ts";
import { markOn, markStateOn } from "../../ownership/marks.ts";
import { isAvailable } from "./disruptions.ts";
import { notedStrategy, ON_DELETE, ownersStrategy } from "./strategy.ts";
import {
  type InPlaceTarget,
  isHeldOnStable,
  living,
  type Mechanism,
  type Move,
  ownPods,
  type Revision,
  revisionOf,
  runs,
  type Workload,
  weightOfPods,
} from "./workload.ts";
import { wasEdited } from "./writes.ts";

/** A Release and its target, as one turn saw them. */
export interface Rollout extends Workload {
  readonly mechanism: Mechanism;
  readonly release: Release;
  readonly observed: Observed;
  readonly next: Revision;
  readonly size: number;
}

/** A turn asks a driver many things, all about the same objects. */
const rollouts = new WeakMap<Observed, Rollout>();

export function rolloutOf(mechanism: Mechanism, release: Release, observed: Observed): Rollout {
  const known = rollouts.get(observed);
  const rollout = known?.release === release ? known : buildRollout(mechanism, release, observed);
  rollouts.set(observed, rollout);
  return rollout;
}

function buildRollout(mechanism: Mechanism, release: Release, observed: Observed): Rollout {
  const target = observed.target as InPlaceTarget;
  const { stableHash, canaryHash, updateStrategy, marked } = claimOf(release);
  const templates = templatesOf(release);
  const pods = ownPods(target, observed);
  // Before the claim is complete only the note tells that it has written the target, whose mark may have been wiped since.
  const borrowed = marked || same(notedStrategy(target), updateStrategy);
  return {
    mechanism,
    release,
    observed,
    target,
    pods,
    size: mechanism.size(target, pods),
    stable: revisionOf(mechanism, target, observed, templates.stable as PodTemplate, stableHash),
    next: revisionOf(mechanism, target, observed, templates.next as PodTemplate, canaryHash),
    strategy: ownersStrategy(target, borrowed ? updateStrategy : undefined),
    allBudgets: observed.allBudgets ?? [],
    now: observed.at ?? 0,
    createFailure: observed.createFailure,
  };
}

export function podsOn({ pods }: Workload, revision: Revision): Pod[] {
  return living(pods).filter((pod) => runs(revision, pod));
}

export function availableOn(workload: Workload, revision: Revision): number {
  return podsOn(workload, revision).filter((pod) => isAvailable(workload, pod)).length;
}

/** How many pods the Release last asked to have on the new version. Its mark says so. */
export function wantedPods({ target, release }: Rollout): number | "all" {
  const { uid } = release.metadata;
  if (markStateOn(target, uid) === "promoted" || release.status.ending?.phase === "Succeeded") return "all";
  return Number.parseInt(markOn(target, uid)?.split(".")[2] ?? "0", 10) || 0;
}

/** The share of pods that keep the new version at any step. The owner's partition may move more while the claim is made. */
export function keptWeight(rollout: Rollout): number | undefined {
  const { mechanism, release, stable, next, size } = rollout;
  const { leastWeight, marked, backends } = claimOf(release);
  if (marked || backends || !mechanism.checkAhead || same(stable.template, next.template)) return leastWeight;
  const ahead = podsOn(rollout, next).filter((pod) => !isFailing(pod)).length;
  return ahead === 0 ? leastWeight : Math.max(leastWeight ?? 0, weightOfPods(ahead, size));
}

export function wantsEveryPod(rollout: Rollout, pods = wantedPods(rollout)): boolean {
  return pods === "all" || (pods > 0 && pods >= rollout.size);
}

/** The next move towards having this many pods on the new version. */
export function forward(rollout: Rollout, pods = wantedPods(rollout)): Move {
  return rollout.mechanism.advance(rollout, { next: rollout.next, pods, most: mostAtOnce(rollout, pods) });
}

function mostAtOnce(rollout: Rollout, pods: number | "all"): number | undefined {
  const { release, observed } = rollout;
  const { step, pauseConditions } = release.status;
  const paused = currentStep(release)?.kind === "expose" && pauseConditions.length > 0;
  if (paused || (step === undefined && pods !== "all")) return 0;
  const { backends, services } = claimOf(release);
  if (!backends) return undefined;
  // A route's weight follows pod by pod, and stable's last pod stays until its Services reach the new ones too.
  const fresh = podsOn(rollout, rollout.next).filter(isReady);
  const reachesNew = (name: string): boolean =>
    pinOf(serviceNamed(observed, name)) === undefined &&
    (fresh.length === 0 || fresh.some(({ metadata }) => readyEndpoints(observed, name).has(metadata.name)));
  const isLast = wantsEveryPod(rollout, pods) && podsOn(rollout, rollout.stable).filter(isReady).length <= 1;
  // Until the mark asks for every pod, this turn may pin a Service that it has found open.
  const staysOpen = wantsEveryPod(rollout) && services.filter((name) => serviceNamed(observed, name)).every(reachesNew);
  return isLast && !staysOpen ? 0 : 1;
}

/** A template that someone else has written, other than the two that an abort rejects. */
export function outsideEdit({ target, release }: Rollout): PodTemplate | undefined {
  const { template } = target.spec;
  const { stable, next, held, edited } = templatesOf(release);
  const known = [next, held, edited, ...(wasEdited(target) === undefined || !(held || edited) ? [stable] : [])];
  // Baton may last have written an earlier edit, which its owner has since gone back to.
  const isBatons = wasEdited(target) === false && (!edited || same(template, stable));
  if (isBatons || known.some((each) => same(each, template))) return undefined;
  const first = edited as PodTemplate | undefined;
  if (!first || !same(template.spec, stable.spec)) return template;
  // A restart that lands on the template that the abort has borrowed belongs to the edit that is set aside.
  const annotations = { ...first.metadata?.annotations, ...template.metadata?.annotations };
  const both = { ...first, metadata: { ...first.metadata, ...(template.metadata?.annotations && { annotations }) } };
  return same(both, first) ? undefined : both;
}

/** The template that an abort leaves in the target. A rejected one stays only where no new pod could get it. */
export function templateAfterAbort(rollout: Rollout): PodTemplate {
  const { held, edited, stable } = templatesOf(rollout.release);
  const { mechanism, strategy, size } = rollout;
  const keepsHeld = isHeldOnStable(mechanism, rollout) && strategy.type !== ON_DELETE && size > 0;
  return outsideEdit(rollout) ?? ((edited ?? (keepsHeld ? held : undefined) ?? stable) as PodTemplate);
}

/** The next move of an abort. */
export function backward(rollout: Rollout): Move {
  const move = rollout.mechanism.retreat(rollout, templateAfterAbort(rollout));
  const [first, ...others] = move.removals.filter(isReady);
  // A route's weight falls ahead of one eviction at a time.
  const waiting = first && claimOf(rollout.release).backends ? others : [];
  return { ...move, removals: move.removals.filter((pod) => !waiting.includes(pod)) };
}

/** The move's wait, with how many of the wanted pods are on this revision. */
export function waitOf(rollout: Rollout, move: Move, revision: Revision, wanted: number): WaitReason | undefined {
  const why = whyUnobserved(rollout.target);
  const reason: WaitReason | undefined = why ? { why, on: "target" } : move.wait;
  return reason && withCounts(rollout, reason, revision, wanted);
}

export function withCounts(rollout: Rollout, reason: WaitReason, revision: Revision, wanted: number): WaitReason {
  const progress = availableOn(rollout, revision);
  const version = revision === rollout.stable ? "stable" : "the new version";
  return {
    ...reason,
    progress,
    why: `${Math.min(progress, wanted)} of ${wanted} pods are ready on ${version}. ${reason.why}`,
  };
}

export function sidesOf(rollout: Rollout): Sides {
  const { release, stable, next, size } = rollout;
  const side = (revision: Revision, desired: number): Side => {
    const pods = podsOn(rollout, revision);
    const counts = {
      current: pods.length,
      ready: pods.filter(isReady).length,
      available: availableOn(rollout, revision),
    };
    return { revision: revision.hashes[0], desired, ...counts, deleting: false, pods };
  };
  if (release.status.ending?.phase === "Succeeded" || same(stable.template, next.template))
    return { stable: side(next, size), total: size };
  const wanted = isAborting(release) ? 0 : wantedPods(rollout);
  // Pods that got the new version unasked count as the canary's for as long as they have it.
  const desired = Math.min(size, Math.max(wanted === "all" ? size : wanted, podsOn(rollout, next).length));
  return { stable: side(stable, size - desired), canary: side(next, desired), total: size };
}
