import { same } from "../../../shared/core/kubernetes/values.ts";
import { HOLD_LABEL, isBatonsOwn } from "../../../shared/core/ownership/marks.ts";
import type { Deployment, ReplicaSet } from "../../model/kinds.ts";
import { type Change, type Entry, newVersionOf } from "../ledger.ts";
import { versionOf } from "../scenarios/manifests.ts";
import type { Checker } from "../simulation.ts";
import { released } from "./rollouts.ts";
import { PRIMARY_SERVICE } from "./traffic.ts";

export function stableStaysWhole(): Checker {
  /** What each Release found in the target when it promoted, and so may put back. */
  const promoted = new Map<Entry, string | undefined>();

  function templateWrite(change: Change): string | undefined {
    const { before, after, entry } = change;
    const [from, to] = [versionOf(before), versionOf(after)];
    if (!entry) return from === to ? undefined : `the sweep changed the target from ${from} to ${to}`;
    if (
      to === newVersionOf(entry) &&
      (from !== to || released(change) || after?.metadata.labels?.[HOLD_LABEL] === "adopting")
    ) {
      if (!promoted.has(entry)) promoted.set(entry, from);
      return undefined;
    }
    if (from === to) return undefined;
    const { stable, held } = entry.release.status?.templates ?? {};
    const undoes = promoted.has(entry) && from === newVersionOf(entry) && [stable, held].map(versionOf).includes(to);
    // An undone promotion gives back, paused, the change that the target was holding.
    const returns = promoted.has(entry) && from === versionOf(stable) && to === versionOf(held) && !released(change);
    return undoes || returns ? undefined : `the target went from ${from} to ${to}, neither a promotion nor its undoing`;
  }

  return {
    guarantee: "1 stable stays whole",
    afterWrite(change) {
      if (!change.by || /^Release(Policy)?$/.test(change.object.kind)) return undefined;
      if (!change.app.isTarget(change.object)) return trespass(change);
      return otherFieldWritten(change) ?? templateWrite(change);
    },
  };
}

function otherFieldWritten({ before, after }: Change): string | undefined {
  if (!before || !after || before.metadata.deletionTimestamp !== after.metadata.deletionTimestamp) {
    return "Baton created or deleted the target";
  }
  if (after.kind === "Service") return undefined;
  // Exception: a revisionHistoryLimit of 0 is 1 for as long as stable's ReplicaSet needs keeping.
  const rest = (state: unknown) => {
    const { spec } = state as Deployment;
    return { ...spec, template: undefined, paused: undefined, revisionHistoryLimit: spec.revisionHistoryLimit || 1 };
  };
  return same(rest(before), rest(after)) ? undefined : "Baton changed the target's replicas or another of its settings";
}

function trespass({ app, entry, object, before, verb }: Change): string | undefined {
  const { kind, metadata } = object;
  const own = isBatonsOwn(object) || (metadata.name === PRIMARY_SERVICE && verb !== "delete");
  const steered = verb === "update" && app.manifests.has(`${kind}/${metadata.name}`) && metadata.name !== "legacy";
  const [owner] = (before ?? object).metadata.ownerReferences ?? [];
  const keptPod = kind === "Pod" && owner?.name === entry?.release.status?.claim?.canaryReplicaSet;
  const canarySet = kind === "ReplicaSet" && owner?.name.includes("-canary-");
  // Exception: a ReplicaSet that has no ready pod, or is scaled to 0, may go, if it would run in place of stable's.
  const idle =
    kind === "ReplicaSet" &&
    verb === "delete" &&
    !((before as ReplicaSet).status.readyReplicas && (before as ReplicaSet).spec.replicas);
  return own || steered || keptPod || canarySet || idle
    ? undefined
    : `Baton's ${verb} of ${kind} ${metadata.name}, which is not its own`;
}
