import type { Phase } from "../../../contract/release-status.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import type { Decision } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import {
  isAborting,
  isFinal,
  type Release,
  stepCount,
  withoutPolicySettings,
  withPolicySettings,
  withStatus,
} from "../../model/release.ts";
import { conditionsOf } from "./conditions.ts";
import { releaseTransition, withEvents } from "./events.ts";
import { recordSteps } from "./history.ts";
import { nextBaton } from "./next-baton.ts";
import { measure, requestedWeight } from "./weight.ts";

/**
 * Completes a decision with all that follows from it: phase, weights, history, conditions and the next baton.
 * Without `observed`, as after a command, what was last observed stands.
 */
export function computeStatus(before: Release, decision: Decision, now: Instant, observed?: Observed): Release {
  const decided = withPolicySettings({ ...withoutPolicySettings(before), status: decision.status });
  const { actual, pods } = observed
    ? measure(decided, observed)
    : { actual: decided.status.weight.actual, pods: decided.status.pods };
  const measured = withStatus(decided, { weight: { requested: requestedWeight(decided), actual }, pods });
  const release = recordSteps(before, measured, observed?.canaryPods, now);
  const { status } = release;
  const phase = phaseOf(release);
  const computed = withStatus(release, {
    phase,
    progress: stepCount(release),
    conditions: conditionsOf({ ...status, phase }, status.stuck?.overdue === true, now),
    baton: nextBaton(before, release, decision.next, now),
    lastObservedAt: observed ? iso(now) : status.lastObservedAt,
    observedGeneration: before.metadata.generation,
  });
  return withEvents(before, computed, releaseTransition(before, computed), now);
}

function phaseOf(release: Release): Phase {
  const { claim, ending, pauseConditions } = release.status;
  if (isFinal(release) && ending) return ending.phase;
  if (isAborting(release)) return "Aborting";
  if (pauseConditions.length > 0) return "Paused";
  if (claim?.promoting || ending) return "Promoting";
  return claim?.marked ? "Progressing" : "Pending";
}
