import type { Ending } from "../../../contract/release-status.ts";
import { isDeleting, type KubeObject } from "../../kubernetes/objects.ts";
import type { Instant } from "../../kubernetes/time.ts";
import { same } from "../../kubernetes/values.ts";
import { after, type Decision, type Effect, update } from "../../model/decision.ts";
import { type DesiredState, UNCHANGED } from "../../model/desired-state.ts";
import { whyTooNew } from "../../model/engine-version.ts";
import type { Observed } from "../../model/observed.ts";
import { withDefaultStatus } from "../../model/origin.ts";
import type { Release } from "../../model/release.ts";
import type { Edit } from "../../ownership/edits.ts";
import { isBatonsOwn, isMarkedByOther, markOn, unmarked } from "../../ownership/marks.ts";
import { templateDigest, triggerStateOf, withTriggerState } from "../../ownership/trigger-labels.ts";
import { driverOf } from "../../targets/index.ts";
import { converge } from "../converge.ts";
import { outcomeMessage, successorOf } from "../outcome.ts";
import { replacementOf, withReplacement } from "../status/replaced.ts";
import { finish } from "../transitions.ts";
import { claimedObjects } from "./mark.ts";

export function restorations(release: Release, observed: Observed): Edit[] {
  // A terminating namespace is not waited for, so the canary's pods may still be there. Its Services are going anyway.
  const pin = observed.namespaceTerminating ? "keep" : "open";
  const desired: DesiredState = { ...UNCHANGED, split: "restored", pin, preview: pin };
  return [
    ...converge(release, { ...observed, canary: undefined }, desired),
    ...(observed.target ? driverOf(release).giveBack(release, observed) : []),
  ];
}

/** A stalled claim may have landed during the clean-up. Its mark must not come off while its pause is still on. */
export function lateRestorations(release: Release, observed: Observed): Edit[] {
  const edits = release.status.claim ? restorations(release, observed) : [];
  return edits.filter(({ before }) => before !== undefined && markOn(before, release.metadata.uid) !== undefined);
}

/** The target comes last, since its mark is what keeps the next Release out. */
export function unmark(release: Release, observed: Observed, now: Instant): Decision {
  const { uid } = release.metadata;
  const objects = claimedObjects(observed).filter((object) => !isBatonsOwn(object) && !isMarkedByOther(object, uid));
  const ending = release.status.ending as Ending;
  const successor =
    ending.successor && observed.target && !isDeleting(release) ? successorOf(release, observed, ending) : undefined;
  const effects: Effect[] = [
    ...objects.flatMap((object) => update(object, unmarked(withEditLeft(release, observed, object), uid))),
    ...noteReplacements(release, observed, now),
    ...(successor ? [{ verb: "start", object: successor } as const] : []),
  ];
  return after(effects, finish(release, ending, outcomeMessage(release, observed, ending, successor), now));
}

/** A Release that is deleted starts no successor, so the trigger is to release the edit that was promised one. */
function withEditLeft(release: Release, observed: Observed, object: KubeObject): KubeObject {
  const state = triggerStateOf(object);
  const { ending, templates } = release.status;
  if (object !== observed.target || !state.mode || !ending?.successor || !isDeleting(release)) return object;
  const { name } = successorOf(release, observed, ending).metadata;
  if (observed.releases?.some(({ metadata }) => metadata.name === name)) return object;
  return withTriggerState(object, { ...state, taken: templates?.held && templateDigest(templates.held) });
}

/** Tells the target's earlier Releases that it no longer runs their version, or that it does again. */
function noteReplacements(release: Release, { target, releases = [] }: Observed, now: Instant): Effect[] {
  const earlier = releases.filter(
    (each) => each.status?.phase === "Succeeded" && each.status.conditions && !whyTooNew(each),
  );
  return earlier.map(withDefaultStatus).flatMap((each): Effect[] => {
    const replaced = replacementOf(each, target, releases, release.status.templates?.next);
    return same(replaced, each.status.replaced)
      ? []
      : [{ verb: "report", object: withReplacement(each, replaced, now) }];
  });
}
