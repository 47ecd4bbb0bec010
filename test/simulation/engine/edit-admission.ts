// The admission policies of infra/kubernetes/deployment/, as the model cluster takes them.

import type { Deployment, KubeObject } from "../../../shared/core/kubernetes/objects.ts";
import { same } from "../../../shared/core/kubernetes/values.ts";
import { isRolledOut } from "../../../shared/core/kubernetes/workloads.ts";
import { FIELD_MANAGER, HOLD_LABEL, markOn } from "../../../shared/core/ownership/marks.ts";
import { triggerStateOf, withTriggerState } from "../../../shared/core/ownership/trigger-labels.ts";
import { HISTORY_LABEL, withStableKept } from "../../../shared/core/targets/deployment/revision-history.ts";
import { withPause } from "../../../shared/core/targets/deployment/trigger.ts";
import type { Admission, Mutation } from "../../model/api/writer.ts";
import type { ModelCluster } from "../../model/cluster.ts";
import { versionOf } from "../scenarios/manifests.ts";

function watched(...states: readonly (KubeObject | undefined)[]): boolean {
  return (
    states.every((each) => each?.kind === "Deployment") && states.some((each) => each && triggerStateOf(each).mode)
  );
}

/** A draft has no defaults yet, so its containers are compared by version. */
function edited(before: Deployment, after: Deployment): boolean {
  return versionOf(before) !== versionOf(after) || !same(before.spec.template.metadata, after.spec.template.metadata);
}

function isRolling({ metadata, spec }: Deployment): boolean {
  return /^(promoted|reverting|open)$/.test(metadata.labels?.[HOLD_LABEL] ?? "") && !spec.paused;
}

export const holdEdits: Mutation = (stored, draft, { actor, dryRun }) => {
  const [before, after] = [stored, draft] as [Deployment, Deployment];
  if (!watched(before, after) || (actor === FIELD_MANAGER && !dryRun)) return draft;
  const { mode = "admission", pausedBy, stable, taken } = triggerStateOf(before);
  const reverts = isRolling(before) && !isRolledOut(before) && !dryRun;
  const rolls = !after.spec.paused && !reverts && (edited(before, after) || (before.spec.paused && pausedBy));
  const losesStable =
    after.spec.revisionHistoryLimit === 0 && (edited(before, after) || before.metadata.labels?.[HISTORY_LABEL]);
  if (!rolls && !losesStable) return draft;
  const kept = withTriggerState(losesStable ? withStableKept(after, true) : after, {
    ...triggerStateOf(after),
    mode,
    stable,
    taken,
  });
  return (
    rolls ? withTriggerState(withPause(kept, true), { ...triggerStateOf(kept), pausedBy: "trigger" }) : kept
  ) as typeof draft;
};

export function finishRollout(cluster: ModelCluster): Admission {
  return (stored, written, { actor }) => {
    const [before, after] = [stored, written] as [Deployment, Deployment];
    if (!watched(before, after) || actor === FIELD_MANAGER || !edited(before, after)) return undefined;
    const unheld = triggerStateOf(before).mode === "pause" || !isRolledOut(before);
    const holder = cluster
      .list("Release", before.metadata.namespace)
      .find(({ metadata }) => markOn(before, metadata.uid));
    const reverts = same(after.spec.template, holder?.status?.templates?.stable);
    return isRolling(before) && unheld && !reverts
      ? { status: 422, message: "a Release is rolling this Deployment" }
      : undefined;
  };
}
