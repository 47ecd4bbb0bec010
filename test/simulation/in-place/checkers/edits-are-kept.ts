import { triggerStateOf } from "../../../../shared/core/ownership/trigger-labels.ts";
import { isReady } from "../../../model/kinds.ts";
import { isTriggered } from "../../checkers/edits-are-held.ts";
import { runningVersions } from "../../checkers/rollouts.ts";
import { type Entry, isOver } from "../../ledger.ts";
import { versionOf } from "../../scenarios/manifests.ts";
import type { Checker } from "../../simulation.ts";
import type { Watch } from "./blame.ts";

/** Baton writes the target's template, so it could lose what the target's owner has put there. */
export function editsAreKept({ sim, app }: Watch): Checker {
  /** The owner's last edit, until a Release has taken it up. */
  let edit: string | undefined;

  /** Exception: a trigger does not see an edit that is undone between two looks, so one that an ABORT has met stays rejected. */
  const setAside = new Map<string | undefined, Entry>();

  function isOnRecord(version: string | undefined): boolean {
    return sim.ledger.entries.some(({ release }) =>
      Object.values(release.status?.templates ?? {}).some((each) => versionOf(each) === version),
    );
  }

  function unreleased(): string | undefined {
    const { target } = app;
    const revisions = new Set(app.pods.map(({ metadata }) => metadata.labels?.["controller-revision-hash"]));
    const settled = revisions.size === 1 && app.pods.every(isReady);
    if (!target || !settled || !isTriggered(app) || !sim.ledger.entries.every(isOver)) return undefined;
    if (!triggerStateOf(target).mode) return "a settled target is not armed";
    const held = versionOf(target);
    const aborted = setAside.get(held)?.release.status?.ending?.phase === "Aborted";
    const covered = runningVersions(app).includes(held ?? "") || isOnRecord(held) || aborted;
    // Exception: a Release that is refused, or ends before its claim, records no version. One deleted by force starts no successor.
    const unclaimed = sim.ledger.entries.some(
      ({ release, orphaned }) => orphaned || (!release.spec.change && !release.status?.templates),
    );
    return covered || unclaimed ? undefined : `${held} is held, and no Release took it up`;
  }

  return {
    guarantee: "8 edits are kept",
    afterWrite({ object, before, after, by, entry }) {
      if (object.kind === "Release" && entry) {
        const { stable, next, held, edited } = entry.release.status?.templates ?? {};
        if (edited) setAside.set(versionOf(edited), entry);
        if ([stable, next, held].some((each) => versionOf(each) === edit)) edit = undefined;
      }
      if (!app.isTarget(object) || versionOf(before) === versionOf(after)) return undefined;
      if (!by) edit = before && !isOnRecord(versionOf(after)) ? versionOf(after) : undefined;
      const overwrites = by && edit === versionOf(before) && !isOnRecord(edit);
      return overwrites ? `the edit ${edit} was overwritten, and no Release has a record of it` : undefined;
    },
    atEnd() {
      // Exception: a Release that is deleted by force takes the edit that it kept with it.
      const excused = sim.ledger.entries.some(({ orphaned }) => orphaned) || app.meddledSince(0, "namespace");
      return edit && edit !== versionOf(app.target) && !excused ? `the edit ${edit} was dropped` : unreleased();
    },
  };
}
