import { OWNER_LABEL } from "../../../shared/core/kubernetes/names.ts";
import { same } from "../../../shared/core/kubernetes/values.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { markOn, markOwners } from "../../../shared/core/ownership/marks.ts";
import type { Service } from "../../model/kinds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { type Change, type Entry, isOver } from "../ledger.ts";
import { ROUTE_KINDS } from "../scenarios/app.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { canaryGrowth } from "./rollouts.ts";

export function oneHolder(sim: Simulation): Checker {
  /** The epoch in which each Release's present claim began. */
  const claimedIn = new Map<Entry, number>();

  function noteClaim({ entry, before }: Change): undefined {
    const status = entry?.release.status;
    if (entry && status?.claim && !(before as StoredRelease | undefined)?.status?.claim)
      claimedIn.set(entry, status.epoch);
  }

  /** What an earlier attempt left behind is a leftover, even once its Release has been resumed. */
  function holds({ app }: Change, object: KubeObject, uid: string): boolean {
    const entry = sim.ledger.find(app, uid);
    if (!entry || isOver(entry) || !entry.release.status?.claim) return false;
    return Number.parseInt(markOn(object, uid) ?? "", 10) >= (claimedIn.get(entry) ?? 0);
  }

  function intrusion(change: Change): string | undefined {
    const { object, before, by } = change;
    if (ROUTE_KINDS.includes(object.kind) || object.kind === "PodDisruptionBudget") return undefined;
    if (markOwners(object).length > 1) return `${object.kind} ${object.metadata.name} bears two Releases' marks`;
    const [owner] = before ? markOwners(before) : [];
    // Exception: a trigger sees to its Services at any time, and leaves the pin and the mark as they are.
    const held = (each?: KubeObject) => [
      each && markOn(each, owner ?? ""),
      (each as Service)?.spec.selector?.["pod-template-hash"],
    ];
    if (by?.trigger === "sweep" && object.kind === "Service" && same(held(before), held(change.after)))
      return undefined;
    const foreign = before && owner && owner !== by?.message.uid && holds(change, before, owner);
    return foreign ? `${object.kind} ${object.metadata.name} was written while another Release held it` : undefined;
  }

  function secondCanary(change: Change): string | undefined {
    const { app, object } = change;
    if (canaryGrowth(change) <= 0) return undefined;
    const owner = object.metadata.labels?.[OWNER_LABEL];
    const other = app.canaries.find(({ metadata, spec }) => metadata.labels?.[OWNER_LABEL] !== owner && spec.replicas);
    // Exception: someone removed the first holder's mark, or the target with it, or scaled up an idle canary.
    if (!other || app.meddledSince(0, "marks", "deletion", "canary")) return undefined;
    return `${object.metadata.name} was scaled up beside ${other.metadata.name}`;
  }

  return {
    guarantee: "5 one Release holds a target",
    afterWrite(change) {
      if (change.object.kind === "Release") return noteClaim(change);
      return change.by && (intrusion(change) ?? secondCanary(change));
    },
  };
}
