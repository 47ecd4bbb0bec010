import { diagnose, isReady } from "../../kubernetes/diagnosis.ts";
import { KINDS } from "../../kubernetes/kinds.ts";
import type { Pod } from "../../kubernetes/objects.ts";
import { rule } from "../../kubernetes/rbac.ts";
import { selectorQuery } from "../../kubernetes/selectors.ts";
import { escapeRegex } from "../../kubernetes/values.ts";
import { claimOf } from "../../model/release.ts";
import { percentOf } from "../../model/sizing.ts";
import type { PodDriver, RevisionQueries, TargetDriver } from "../driver.ts";
import { hasReadinessProbe, patchOnTemplate, templateVersions, withImages } from "../pod-template.ts";
import { sharedConfigWarnings } from "../shared-config.ts";
import { heldAdvice } from "./hand-back.ts";
import { hasLostMark, inPlaceHold, promotionHazard, scaleTo } from "./hold.ts";
import { undoLeftover } from "./leftover.ts";
import { checkInPlaceSpec, pinnedServices, validateInPlace } from "./preflight.ts";
import {
  forward,
  keptWeight,
  outsideEdit,
  podsOn,
  rolloutOf,
  sidesOf,
  waitOf,
  wantedPods,
  wantsEveryPod,
} from "./progress.ts";
import { holdsEdit, ownRollout, runningTemplate } from "./stable.ts";
import { hashOfPod, type InPlaceTarget, living, type Mechanism } from "./workload.ts";

/** The driver of a kind whose own pods are replaced. */
export function inPlaceDriver(mechanism: Mechanism): TargetDriver {
  const { kind, shortNames } = mechanism;
  return {
    kind,
    shortNames,
    rights: [
      // Patch is for the dry run of a change.
      rule("apps", kind.plural, "get list watch update patch"),
      rule("apps", "controllerrevisions", "list"),
      // Delete is for a pod that is not ready, which a disruption budget may keep from being evicted.
      rule("", "pods", "list watch delete"),
      rule("", "pods/eviction", "create"),
    ],
    rightsMayBeMissing: true,
    checkSpec: (spec) => checkInPlaceSpec(mechanism, spec),
    touchedServices: (proposal, target: InPlaceTarget, found) => pinnedServices(mechanism, proposal, target, found),
    patchOnTarget: patchOnTemplate,
    validate: (proposal, target: InPlaceTarget, ...rest) => validateInPlace(mechanism, proposal, target, ...rest),
    ...templateVersions,
    heldVersion: (target: InPlaceTarget) => target.spec.template,
    holdsEdit: (target: InPlaceTarget) => holdsEdit(mechanism, target),
    runningVersion: (target: InPlaceTarget, found) => runningTemplate(mechanism, target, found),
    ...inPlaceHold(mechanism),
    pods: inPlacePods(mechanism),
    remains: { advice: (target) => heldAdvice(mechanism, target) },
  };
}

function queries(namespace: string | undefined, labels: string | undefined): RevisionQueries {
  return {
    controllerRevisions: { kind: KINDS.ControllerRevision, namespace, labels },
    pods: { kind: KINDS.Pod, namespace, labels },
    allBudgets: { kind: KINDS.PodDisruptionBudget, namespace },
  };
}

/** A pod's name does not tell its version, so the pattern lists them. With none it matches no name. */
function podPattern(pods: readonly Pod[], hash: string | undefined): string {
  const names = living(pods).flatMap((pod) => (hashOfPod(pod) === hash ? escapeRegex(pod.metadata.name) : []));
  return names.join("|") || "no_pod";
}

function inPlacePods(mechanism: Mechanism): PodDriver {
  return {
    revisions: ({ metadata, spec }: InPlaceTarget) => queries(metadata.namespace, selectorQuery(spec.selector)),
    queries: (release) => queries(release.metadata.namespace, claimOf(release).selector),
    withImages,
    ownRollout: (target: InPlaceTarget, found, overdue) => ownRollout(mechanism, target, found, overdue),
    planWarnings: sharedConfigWarnings,
    isRolling: () => true,

    describe: (target: InPlaceTarget) => ({
      replicas: mechanism.size(target, []),
      labels: target.spec.template.metadata?.labels,
      matchLabels: target.spec.selector.matchLabels,
      hazards: hasReadinessProbe(target.spec.template)
        ? []
        : ["It has no readiness probe, so the next pod is replaced as soon as the last has started. Add one."],
      isUnsplittable: ({ metadata }) => mechanism.splitProblem(target, metadata.name) !== undefined,
    }),

    sideVariables: ["hash", "pods"],
    variables: (_, { canaryHash = "none", stableHash }, pods = []) => ({
      "canary.hash": canaryHash,
      "canary.pods": podPattern(pods, canaryHash),
      "stable.hash": stableHash,
      "stable.pods": podPattern(pods, stableHash),
    }),

    sides: (release, observed) =>
      observed.target && release.status.claim ? sidesOf(rolloutOf(mechanism, release, observed)) : {},
    canaryPods: (release, pods) => pods.filter((pod) => hashOfPod(pod) === claimOf(release).canaryHash),
    identifyCanary(release, observed) {
      const rollout = rolloutOf(mechanism, release, observed);
      return { canaryHash: rollout.next.hashes[0], leastWeight: keptWeight(rollout) };
    },
    diagnoseCanary: ({ createFailure, canaryPods = [] }) => createFailure || diagnose([], canaryPods),

    scaleCanary(release, observed, pods) {
      const { marked, promoting } = claimOf(release);
      if (!observed.target || !marked || release.status.ending || pods === "keep") return [];
      const rollout = rolloutOf(mechanism, release, observed);
      return promoting && !promotionHazard(rollout) ? [] : scaleTo(rollout, pods);
    },

    newShare(release, observed) {
      if (!observed.target) return 0;
      const rollout = rolloutOf(mechanism, release, observed);
      return percentOf(
        podsOn(rollout, rollout.next).filter(isReady).length,
        living(rollout.pods).filter(isReady).length,
      );
    },

    inPlace: {
      replacementWait(release, observed) {
        const rollout = rolloutOf(mechanism, release, observed);
        const move = forward(rollout);
        const wanted = wantedPods(rollout);
        return move.returning || wanted === 0
          ? waitOf(rollout, move, rollout.stable, rollout.size)
          : waitOf(rollout, move, rollout.next, wanted === "all" ? rollout.size : wanted);
      },
      stablePods(release, observed) {
        const rollout = rolloutOf(mechanism, release, observed);
        if (forward(rollout).returning) return "returning";
        return wantsEveryPod(rollout) ? "leaving" : "kept";
      },
      hasLostMark: (release, observed) => hasLostMark(rolloutOf(mechanism, release, observed)),
      outsideEdit: (release, observed) => outsideEdit(rolloutOf(mechanism, release, observed)),
      undoLeftover: (found, owner, now) => undoLeftover(mechanism, found, owner, now),
    },
  };
}
