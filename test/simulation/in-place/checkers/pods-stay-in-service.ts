import { FRESH } from "../../../../shared/engine/observe/read-cache.ts";
import { type DaemonSet, isReady, scaledUp } from "../../../model/kinds.ts";
import type { Pod } from "../../../sandbox/objects.ts";
import { ENGINE_SKEW } from "../../engine/platform.ts";
import type { Change } from "../../ledger.ts";
import type { Checker } from "../../simulation.ts";
import type { Doing, Watch } from "./blame.ts";

const NEVER_WRITTEN = ["PersistentVolumeClaim", "ControllerRevision", "PodDisruptionBudget"];
const BORROWED = ["template", "updateStrategy"];

/** The first guarantee for these kinds, and the tenth's part on disruption budgets. */
export function podsStayInService({ sim, app, blame }: Watch): Checker {
  /** When each ready pod was stopped by Baton's doing, and by which turn. */
  const stops: (Doing & { readonly at: number })[] = [];
  const readyAt = new Map<string | undefined, number>();

  function overreach({ object, before, after, actor }: Change): string | undefined {
    if (NEVER_WRITTEN.includes(object.kind) && actor !== "apiserver") return `Baton wrote a ${object.kind}`;
    if (!app.isTarget(object)) return undefined;
    const [was, is] = [before?.spec, after?.spec] as (Record<string, unknown> | undefined)[];
    const field = Object.keys({ ...was, ...is }).find((key) => !BORROWED.includes(key) && was?.[key] !== is?.[key]);
    return field && `Baton changed the target's ${field}`;
  }

  function beyondStrategy({ by }: Doing, evicted: boolean): string | undefined {
    const { maxUnavailable = 1 } = (app.ownersStrategy as DaemonSet["spec"]["updateStrategy"]).rollingUpdate ?? {};
    // The pod of a node that has gone counts towards a percentage for as long as it stays.
    const limit = scaledUp(maxUnavailable, Math.max(app.slots.length, app.pods.length + 1));
    // Exception: an eviction cannot be fenced, so one may land beside those of a turn that did not see it.
    const unseen = stops.filter((stop) => stop.by.name !== by.name && stop.at >= by.startedAt - FRESH).length;
    // Exception: until it is collected, such a pod may also stand in for one that is about to be made.
    const stray = app.shape.kind === "DaemonSet" && app.pods.some((pod) => !app.slots.includes(app.slotOf(pod)));
    const down = app.unavailable(sim.time.now + ENGINE_SKEW) - Number(stray);
    return down > limit + Math.min(unseen, evicted ? 1 : unseen)
      ? `${down} pods are unavailable, and the strategy allows ${limit}`
      : undefined;
  }

  /** The API server holds an eviction to the budget. A rolling update asks none. */
  function beyondBudget(): string | undefined {
    const { spec } = app.list("PodDisruptionBudget")[0] ?? {};
    if (!spec) return undefined;
    const size = app.slots.length;
    const needed =
      spec.maxUnavailable === undefined
        ? scaledUp(spec.minAvailable ?? 0, size)
        : size - scaledUp(spec.maxUnavailable, size);
    const ready = app.pods.filter(isReady).length;
    return ready < needed ? `${ready} pods are ready, and the budget needs ${needed}` : undefined;
  }

  function onRemoval({ before, by, subresource }: Change, doing: Doing): string | undefined {
    const pod = before as Pod;
    if (!isReady(pod)) return undefined;
    const evicted = subresource === "eviction";
    if (by && !evicted) return `the ready pod ${pod.metadata.name} was deleted, and not evicted`;
    const disturbed = app.meddledSince(
      doing.by.startedAt,
      "pods",
      "scale",
      "template",
      "marks",
      "budget",
      "deletion",
      "namespace",
    );
    // Exception: a partition passes a pod that is missing or not ready without asking the budget, and it may just then get ready.
    const asked = !evicted && (readyAt.get(pod.metadata.uid) ?? 0) < doing.by.startedAt;
    const problem = disturbed ? undefined : (beyondStrategy(doing, evicted) ?? (asked ? beyondBudget() : undefined));
    stops.push({ ...doing, at: sim.time.now });
    return problem && `with ${pod.metadata.name} gone, ${problem}`;
  }

  return {
    guarantee: "1 pods stay in service",
    afterWrite(change) {
      const { object, before, after } = change;
      if (blame.isOwn(object) && after && isReady(after as Pod) && !(before && isReady(before as Pod)))
        readyAt.set(object.metadata.uid, sim.time.now);
      const doing = blame.removal(change);
      return doing ? onRemoval(change, doing) : change.by && overreach(change);
    },
  };
}
