import { isDeleting } from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import { act, type Decision } from "../model/decision.ts";
import { isAborting, type Release } from "../model/release.ts";
import { effectsOf } from "../ownership/edits.ts";
import { afterRefusal } from "./deadline.ts";
import { spentJobs } from "./jobs/run.ts";
import { STAGES } from "./stages/index.ts";
import type { Input } from "./stages/stage.ts";
import { abort } from "./transitions.ts";

/** One turn of a Release: from what was observed, the next status and the writes that must precede it. */
export function reconcile(stored: Release, observed: Input, now: Instant): Decision {
  const stage = STAGES[stored.status.stage];

  // Interruptions.
  if (isDeleting(stored) && !isAborting(stored)) return abort(stored, "The Release was deleted.", now);
  if (observed.refusal !== undefined) return afterRefusal(stored, observed.refusal, now);
  const release = stage.refresh?.(stored, observed, now) ?? stored;
  const interruption = stage.interrupt?.(release, observed, now);
  if (interruption) return interruption;

  // Converge. A stage advances only from its desired state, so a stalled handler's copy of a write always conflicts.
  const edits = stage.desired?.(release, observed, now) ?? [];
  if (edits.length > 0) return stage.converge?.(release, observed, now, edits) ?? act(release, effectsOf(edits));

  const spent = spentJobs(release, observed);
  const decision = stage.advance(release, observed, now);
  return { ...decision, effects: [...spent, ...decision.effects] };
}
