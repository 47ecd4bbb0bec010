import type { StoredRelease } from "../../../../shared/core/model/release.ts";
import { exposureAt, stepsOf } from "../../../../shared/core/model/steps.ts";
import { HOLD_LABEL } from "../../../../shared/core/ownership/marks.ts";
import { type Change, type Entry, isLate, newVersionOf } from "../../ledger.ts";
import { versionOf } from "../../scenarios/manifests.ts";
import type { Checker } from "../../simulation.ts";
import type { Watch } from "./blame.ts";

/** What a status says of a step or of an ending, against the pods. */
export function podsAreCounted({ app, blame }: Watch): Checker {
  /** When Baton last gave the target its strategy back. */
  let returnedAt: number | undefined;
  /** Exception: an eviction cannot be fenced, so that of a stalled turn may land once the target has been given back. */
  let evictedLate = false;

  function stepEndedShort(entry: Entry, from: number): string | undefined {
    const { spec, status } = entry.release;
    const steps = stepsOf(spec);
    // Exception: a PROMOTE ends a step as it is.
    if (steps[from]?.kind !== "expose" || entry.arrivals.some(({ request }) => request.action === "PROMOTE"))
      return undefined;
    const wanted = Math.ceil((exposureAt(steps, from).weight * app.slots.length) / 100);
    const ready = app.readyOn(newVersionOf(entry)).length;
    return ready < wanted && !status?.ending ? `step ${from} ended with ${ready} of ${wanted} pods ready` : undefined;
  }

  function strayFrom(template: unknown, claim: string): string | undefined {
    const stray = app.pods.find((pod) => versionOf(pod) !== versionOf(template));
    return stray && `${claim}, and ${stray.metadata.name} runs ${versionOf(stray)}`;
  }

  function onStatus({ before }: Change, entry: Entry): string | undefined {
    const was = (before as StoredRelease | undefined)?.status;
    const { step = -1, ending, stage, templates, claim } = entry.release.status ?? {};
    if (!was || !claim?.marked || claim.targetUid !== app.target?.metadata.uid) return undefined;
    if (ending?.phase === "Succeeded" && !was.ending) return strayFrom(templates?.next, "it succeeded");
    if (was.stage === "revert" && stage !== "revert") return strayFrom(templates?.stable, "the abort has gone back");
    return step > (was.step ?? step) ? stepEndedShort(entry, was.step ?? 0) : undefined;
  }

  return {
    guarantee: "9 pods are as reported",
    afterWrite(change) {
      const { object, after, entry, by } = change;
      if (by && app.isTarget(object))
        returnedAt = after?.metadata.labels?.[HOLD_LABEL] === "returned" ? (returnedAt ?? by.startedAt) : undefined;
      const removal = blame.removal(change);
      evictedLate = returnedAt !== undefined && (evictedLate || (removal !== undefined && isLate(removal)));
      if (object.kind !== "Release" || !entry || !by || evictedLate) return undefined;
      const terminating = app.meddledSince(0, "namespace") || app.target?.metadata.deletionTimestamp;
      if (terminating || app.meddledSince(returnedAt ?? by.startedAt, "pods", "scale", "template", "marks", "deletion"))
        return undefined;
      return onStatus(change, entry);
    },
  };
}
