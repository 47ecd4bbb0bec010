// Baton borrows the `type` and the `partition` of a target's updateStrategy, and gives them back as they were.
import { tryParseJson } from "../../../contract/json.ts";
import { withMetadata } from "../../kubernetes/objects.ts";
import { pick, same } from "../../kubernetes/values.ts";
import { HOLD_LABEL, type MarkState } from "../../ownership/marks.ts";
import type { InPlaceTarget, UpdateStrategy } from "./workload.ts";

/** On a target whose updateStrategy is Baton's: its owner's, as JSON. Admission writes it too. */
export const STRATEGY_ANNOTATION = "baton.dev/update-strategy";

/** Above any ordinal, so that a StatefulSet replaces no pod, and makes every new one from its current revision. */
export const HOLD_PARTITION = 2 ** 31 - 1;

export const ON_DELETE = "OnDelete";

/** The marks under which a Release decides the target's template and updateStrategy. */
export const CLAIMED_STATES: readonly MarkState[] = ["paused", "promoted", "reverting"];

export function isClaimed({ metadata }: InPlaceTarget): boolean {
  return CLAIMED_STATES.includes(metadata.labels?.[HOLD_LABEL] as MarkState);
}

export function hasHoldPartition({ spec }: InPlaceTarget): boolean {
  return spec.updateStrategy.rollingUpdate?.partition === HOLD_PARTITION;
}

export function notedStrategy({ metadata }: InPlaceTarget): UpdateStrategy | undefined {
  return tryParseJson(metadata.annotations?.[STRATEGY_ANNOTATION] ?? "{}") as UpdateStrategy | undefined;
}

/** The updateStrategy as the target's owner wants it. `recorded` serves where a write has taken the annotation off. */
export function ownersStrategy(target: InPlaceTarget, recorded?: UpdateStrategy): UpdateStrategy {
  const live = target.spec.updateStrategy;
  const borrowed = recorded || isClaimed(target) || hasHoldPartition(target) || live.type === ON_DELETE;
  const noted = notedStrategy(target);
  const owners = borrowed && (noted?.type ? noted : recorded);
  if (!owners) return live;
  // An edit of the fields that Baton has not borrowed stands.
  const edited = owners.type === ON_DELETE ? undefined : pick(live.rollingUpdate, (field) => field !== "partition");
  return edited ? { ...owners, rollingUpdate: { ...owners.rollingUpdate, ...edited } } : owners;
}

/** The target with Baton's strategy, and a note of its owner's. Without `borrowed` it has its owner's again. */
export function withStrategy<T extends InPlaceTarget>(target: T, owners: UpdateStrategy, borrowed?: UpdateStrategy): T {
  const present = target.metadata.annotations?.[STRATEGY_ANNOTATION];
  // A note that says the same stays as it is written, or admission's spelling of it would count as drift.
  const note = same(notedStrategy(target), owners) ? present : JSON.stringify(owners);
  const all = { ...target.metadata.annotations, [STRATEGY_ANNOTATION]: note ?? "" };
  const annotations = pick(all, (key) => borrowed !== undefined || key !== STRATEGY_ANNOTATION);
  return withMetadata({ ...target, spec: { ...target.spec, updateStrategy: borrowed ?? owners } }, { annotations });
}
