// The admission policies of infra/kubernetes/in-place/, as the model cluster takes them.
import { same } from "../../../shared/core/kubernetes/values.ts";
import { FIELD_MANAGER, HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { triggerStateOf, withTriggerState } from "../../../shared/core/ownership/trigger-labels.ts";
import type { Admission, Mutation } from "../../model/api/writer.ts";
import type { StatefulSet } from "../../model/kinds.ts";
import { versionOf } from "../scenarios/manifests.ts";

export const HOLD_PARTITION = 2 ** 31 - 1;
export const STRATEGY_ANNOTATION = "baton.dev/update-strategy";

/** A draft has no defaults yet, so its containers are compared by version. */
function edited(before: StatefulSet, after: StatefulSet): boolean {
  return versionOf(before) !== versionOf(after) || !same(before.spec.template.metadata, after.spec.template.metadata);
}

function isHeld({ spec }: StatefulSet): boolean {
  return spec.updateStrategy.rollingUpdate?.partition === HOLD_PARTITION;
}

function withStrategy(draft: StatefulSet, updateStrategy: object, owners: object | undefined): StatefulSet {
  const annotations = {
    ...draft.metadata.annotations,
    ...(owners && { [STRATEGY_ANNOTATION]: JSON.stringify(owners) }),
  };
  return { ...draft, metadata: { ...draft.metadata, annotations }, spec: { ...draft.spec, updateStrategy } };
}

/** Keeps a borrowed updateStrategy, and raises a StatefulSet's partition in the write that edits its template. */
export const holdInPlace: Mutation = (stored, draft, { actor, dryRun }) => {
  const [before, after] = [stored, draft] as [StatefulSet, StatefulSet];
  if (before.kind !== "StatefulSet" && before.kind !== "DaemonSet") return draft;
  const claimed = /^(paused|promoted|reverting)$/.test(before.metadata.labels?.[HOLD_LABEL] ?? "");
  const armed = triggerStateOf(before).mode;
  const watched = claimed || armed || triggerStateOf(after).mode;
  if (!watched || (actor === FIELD_MANAGER && (claimed || !dryRun)) || isHeld(after)) return draft;
  const [was, is] = [before.spec.updateStrategy, after.spec.updateStrategy];
  const noted = was.type === "OnDelete" && before.metadata.annotations?.[STRATEGY_ANNOTATION] !== undefined;
  const borrowed = claimed || (armed && (isHeld(before) || noted));
  const replaces =
    borrowed && (was.type !== is.type || (was.rollingUpdate?.partition ?? 0) !== (is.rollingUpdate?.partition ?? 0));
  const holds = before.kind === "StatefulSet" && edited(before, after) && !(borrowed && was.type === "OnDelete");
  if (!holds) return replaces ? withStrategy(after, was, is) : draft;
  const hold = { type: "RollingUpdate", rollingUpdate: { partition: HOLD_PARTITION } };
  const held = withStrategy(after, hold, replaces || !borrowed ? is : undefined);
  return armed ? withTriggerState(held, { ...triggerStateOf(held), pausedBy: "trigger" }) : held;
};

export const keepHeldEditsPods: Admission = (stored, written, { actor }) => {
  const [before, after] = [stored, written] as [StatefulSet | undefined, StatefulSet | undefined];
  if (before?.kind !== "StatefulSet" || !after || !triggerStateOf(before).mode) return undefined;
  const holdsEdit = before.spec.replicas > 0 && before.status.currentRevision !== before.status.updateRevision;
  return actor !== FIELD_MANAGER && after.spec.replicas === 0 && (holdsEdit || edited(before, after))
    ? { status: 422, message: "at 0 replicas the held edit would become current" }
    : undefined;
};
