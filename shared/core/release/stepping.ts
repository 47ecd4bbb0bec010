import { formatDuration, MINUTE } from "../../contract/duration.ts";
import { restartVoided, voidWindows } from "../analysis/runs.ts";
import { type KubeObject, nameOf } from "../kubernetes/objects.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { act, type Decide, type Decision, wait } from "../model/decision.ts";
import { type Observed, targetDeployment } from "../model/observed.ts";
import { pauseAfterGap, syncPauses } from "../model/pauses.ts";
import { describeTarget, type Release, withStatus } from "../model/release.ts";
import { carriesTraffic, stepsOf } from "../model/steps.ts";
import { type Edit, effectsOf, isDrift } from "../ownership/edits.ts";
import { lastWriter } from "../ownership/marks.ts";
import { targetOf } from "../targets/index.ts";
import { converge } from "../traffic/converge.ts";
import { canaryWait } from "../traffic/readiness.ts";
import { discountPausedTime, waitOrAbort } from "./deadline.ts";
import { desiredForStep, exposureOf } from "./desired-state.ts";
import { disturbance } from "./interruptions.ts";
import { abort, abortIfDeleted, beginAbort, isSkipped, nextStep } from "./transitions.ts";

const MAX_REPAIRS = 5;
const REPAIR_WINDOW = 10 * MINUTE;

/**
 * What every hop between the claim and the promotion does first. The step decides only once the world is as the
 * Release last meant it to be. So no write is ever left undone, and a stalled handler's copy of it always conflicts.
 */
export function onceKept(decide: Decide<Observed>): Decide<Observed> {
  return (current, observed, now) => {
    const deleted = abortIfDeleted(current, now);
    if (deleted) return deleted;
    const cause = disturbance(current, observed);
    if (cause) return beginAbort(current, cause, now);
    const release = pauseAfterGap(syncPauses(current, now), now);
    const edits = [
      ...converge(release, observed, desiredForStep(release, observed, now)),
      ...targetOf(release).hold(release, observed),
    ];
    if (edits.length > 0)
      return repair(discountPausedTime(release, now), edits, driftedObject(release, observed, edits, now), now);
    return decide(restartVoided(release, now), observed, now);
  };
}

/** As `onceKept`, for a step that has nothing to decide if it is skipped. */
export function withUpkeep(decide: Decide<Observed>): Decide<Observed> {
  return onceKept((release, observed, now) => skipStep(release, now) ?? decide(release, observed, now));
}

export function skipStep(release: Release, now: Instant): Decision | undefined {
  const step = stepsOf(release.spec)[release.status.step ?? -1];
  return step && isSkipped(release, step) ? nextStep(release, now) : undefined;
}

/** A shift's own writes would cover up a change, so what they are about to replace is checked as well. */
function driftedObject(
  release: Release,
  observed: Observed,
  edits: readonly Edit[],
  now: Instant,
): KubeObject | undefined {
  const { stage, shifted = 0 } = release.status;
  const earlier = withStatus(release, { shifted: shifted - 1 });
  const covered = stage === "shift" ? converge(release, observed, desiredForStep(earlier, observed, now)) : [];
  return [...edits, ...covered].find((each) => isDrift(each, release.metadata.uid))?.before;
}

function repair(release: Release, edits: readonly Edit[], drifted: KubeObject | undefined, now: Instant): Decision {
  if (!drifted) return act(release, effectsOf(edits));
  // Recorded a hop before the repair, which wipes out the only other sign that the windows under way are void.
  const voided = voidWindows(release);
  if (voided !== release) return act(voided, []);
  const recent = (release.status.repairs ?? []).filter((time) => now - instant(time) < REPAIR_WINDOW);
  if (recent.length >= MAX_REPAIRS) {
    const often = `${recent.length + 1} times in ${formatDuration(REPAIR_WINDOW)}`;
    const fix = "Have it ignore what Baton sets, then resume.";
    return abort(
      release,
      `Baton's changes were undone ${often}, last on ${nameOf(drifted)} by ${lastWriter(drifted)}. ${fix}`,
      now,
    );
  }
  return act(withStatus(release, { repairs: [...recent, iso(now)] }), effectsOf(edits));
}

/** Holds the step while the canary is not ready for it. Undefined once it is. */
export function awaitCanary(release: Release, observed: Observed, now: Instant): Decision | undefined {
  if (targetDeployment(observed)?.spec.replicas === 0 && release.spec.minCanaryReplicas === undefined) {
    return wait(release, `${describeTarget(release)} has 0 replicas. Scale it up, or release with minCanaryReplicas.`);
  }
  const shortfall = canaryWait(release, observed, carriesTraffic(exposureOf(release, release.status.step)));
  return shortfall ? waitOrAbort(release, shortfall, now) : undefined;
}
