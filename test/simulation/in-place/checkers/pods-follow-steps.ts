import { exposureAt, stepsOf } from "../../../../shared/core/model/steps.ts";
import { HOLD_LABEL, markOn } from "../../../../shared/core/ownership/marks.ts";
import { isReady } from "../../../model/kinds.ts";
import type { Pod } from "../../../sandbox/objects.ts";
import { type Change, type Entry, isLate, newVersionOf } from "../../ledger.ts";
import { versionOf } from "../../scenarios/manifests.ts";
import type { Checker } from "../../simulation.ts";
import type { Doing, Watch } from "./blame.ts";

/** How many of `size` pods the steps so far give the new version. That they were earned has a checker of its own. */
function quotaOf({ release: { spec, status } }: Entry, size: number): number {
  const steps = stepsOf(spec);
  const reached = status?.step ?? -1;
  if (reached >= steps.length) return size;
  const { weight } = exposureAt(steps, reached);
  // A header route needs one pod, whatever the weight.
  const needsOne = spec.strategy?.canary?.steps?.slice(0, reached + 1).some((step) => step.setHeaderRoute);
  return Math.max(Math.ceil((weight * size) / 100), needsOne ? 1 : 0);
}

/** Guarantees 3, 4 and 8, for the pods that start: which version each may have. */
export function podsFollowSteps({ app, blame }: Watch): Checker {
  /** The Release that last steered the target. The sweep and the trigger carry on from it. */
  let holder: Entry | undefined;
  /** Releases that found a pod on their new version. Their share outlasts those pods. */
  const begunByOwner = new WeakSet<Entry>();

  function onStart(pod: Pod): string | undefined {
    const version = versionOf(pod);
    const vacancy = blame.vacancy(pod);
    // Exception: a DaemonSet's hold leaks, so only the pods that Baton has replaced are its own doing.
    if (!blame.steering || (app.shape.kind === "DaemonSet" && !vacancy)) return undefined;
    const { templates, ending } = holder?.release.status ?? {};
    // Exception: a DaemonSet's pod gets its owner's edit if that follows the eviction, or a stalled turn's eviction follows it.
    const crossed = vacancy && (isLate(vacancy) || app.meddledSince(vacancy.by.startedAt, "template"));
    if (app.shape.kind === "DaemonSet" && crossed && version === versionOf(app.target)) return undefined;
    // Exception: until a claim is complete, the owner's own rollout fills the places that it has emptied.
    const { claim } = blame.steering.entry?.release.status ?? {};
    const refills = claim && !vacancy && version === versionOf(app.target);
    if (!claim?.marked && (refills || blame.inherited.includes(version))) return undefined;
    if (!holder) return `${pod.metadata.name} started on ${version}, which no Release has passed`;
    if (version === newVersionOf(holder) && version !== versionOf(templates?.stable))
      return beyondQuota(pod, holder, vacancy);
    const expected = ending?.phase === "Succeeded" ? templates?.next : templates?.stable;
    return version === versionOf(expected)
      ? undefined
      : `${pod.metadata.name} started on ${version}, which is neither stable nor released`;
  }

  function beyondQuota(pod: Pod, entry: Entry, vacancy: Doing | undefined): string | undefined {
    const { name } = pod.metadata;
    const version = versionOf(pod);
    if (entry.release.status?.abortedAt) return `${name} started on ${version} after the abort`;
    const { slots } = app;
    // Exception: the pods that the owner's own rollout has moved count as the canary's.
    const { templates, claim } = entry.release.status ?? {};
    const found = blame.inherited.filter((each) => each !== versionOf(templates?.stable)).length;
    const moved =
      (found || Number(begunByOwner.has(entry))) &&
      Math.max(found, Math.ceil(((claim?.leastWeight ?? 0) * slots.length) / 100));
    if (app.shape.kind === "StatefulSet") {
      const quota = Math.max(moved, quotaOf(entry, slots.length));
      return slots.indexOf(name) < slots.length - quota
        ? `${name} started on ${version}, and the steps allow the last ${quota}`
        : undefined;
    }
    if (app.meddledSince(vacancy?.by.startedAt ?? 0, "pods", "template")) return undefined;
    const quota = Math.max(moved, quotaOf(entry, Math.max(slots.length, app.pods.length)));
    const count = app.pods.filter((each) => versionOf(each) === version).length;
    return count > quota ? `${count} pods run ${version}, and the steps allow ${quota}` : undefined;
  }

  /** No pod is stopped that already runs what the Release is heading for. */
  function needless({ before, by }: Change, { entry }: Doing): string | undefined {
    const pod = before as Pod;
    const { abortedAt, stage, templates, orders } = entry?.release.status ?? {};
    const [stable, next] = [versionOf(templates?.stable), versionOf(templates?.next)];
    if (!by || !entry || stable === next || app.meddledSince(0, "template")) return undefined;
    // Exception: an eviction cannot be fenced, so that of a stalled turn may land after the Release has turned round.
    if (isLate({ by, entry })) return undefined;
    // One that is being scaled away has no place to keep.
    if (app.shape.kind === "StatefulSet" && !app.slots.includes(pod.metadata.name)) return undefined;
    // A promotion that skips the steps is held to one pod until that is ready.
    const onTrial = orders?.full && app.target.metadata.labels?.[HOLD_LABEL] !== "promoted";
    const goal = abortedAt ? stable : stage === "promote" && !onTrial ? next : undefined;
    return versionOf(pod) === goal
      ? `${pod.metadata.name} was stopped, ${isReady(pod) ? "ready" : "unready"}, though it runs ${goal}`
      : undefined;
  }

  return {
    guarantee: "3 pods follow the steps",
    afterWrite(change) {
      const { object, before, by, entry } = change;
      // A stalled claim may mark the target after its Release has given the claim up.
      const holds = entry?.release.status?.claim || (entry && markOn(object, entry.release.metadata.uid));
      if (by && holds && app.isTarget(object)) holder = entry;
      const claiming = entry?.release.status?.stage === "mark" ? entry : undefined;
      if (claiming && app.pods.some((pod) => versionOf(pod) === newVersionOf(claiming))) begunByOwner.add(claiming);
      if (!before && blame.isOwn(object)) return onStart(object as Pod);
      const doing = blame.removal(change);
      return doing && needless(change, doing);
    },
  };
}
