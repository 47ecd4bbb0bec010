// What all stages between the claim and the promotion share.

import { formatDuration, MINUTE } from "../../../contract/duration.ts";
import { answered, currentGate } from "../../analysis/gate.ts";
import { restarted, withSample } from "../../analysis/metric.ts";
import { isEarly, lagOf, pauseIfInconclusive, restartVoided, voidWindows, withRun } from "../../analysis/runs.ts";
import { nameOf } from "../../kubernetes/objects.ts";
import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import { act, after, type Decision, type Effect } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { pauseAfterGap } from "../../model/pauses.ts";
import { claimOf, currentStep, exposureOf, isInPlace, type Release, withStatus } from "../../model/release.ts";
import { carriesTraffic } from "../../model/steps.ts";
import { type Edit, effectsOf, isDrift } from "../../ownership/edits.ts";
import { lastWriter } from "../../ownership/marks.ts";
import { driverOf } from "../../targets/index.ts";
import { routedShare } from "../../traffic/routes.ts";
import { converge } from "../converge.ts";
import { discountPausedTime } from "../deadline.ts";
import { desiredForStep } from "../desired-state.ts";
import { withCanaryRevision } from "../in-place.ts";
import { pollJob } from "../jobs/run.ts";
import { syncPauses } from "../pauses.ts";
import { canaryServes } from "../readiness.ts";
import { abort, isSkipped, nextStep } from "../transitions.ts";
import type { Finding, Input, StageFunction } from "./stage.ts";

const MAX_REPAIRS = 5;
const REPAIR_WINDOW = 10 * MINUTE;

export function refreshPauses(release: Release, observed: Input, now: Instant): Release {
  return pauseAfterGap(syncPauses(withCanaryRevision(release, observed), now), now);
}

export function editsForStep(release: Release, observed: Observed, moving: boolean): Edit[] {
  return [
    ...converge(release, observed, desiredForStep(release, observed, moving)),
    ...driverOf(release).hold(release, observed),
  ];
}

export const stepEdits: StageFunction<Edit[]> = (release, observed) => editsForStep(release, observed, false);
export const movingEdits: StageFunction<Edit[]> = (release, observed) => editsForStep(release, observed, true);

/** The route is to give a canary that serves again its weight back. That write would hide any drift of the meantime. */
function regainsTraffic(release: Release, observed: Observed): boolean {
  const { backends } = claimOf(release);
  const step = currentStep(release);
  if (!backends || !step || !canaryServes(release, observed)) return false;
  const { stage, shifted, claim } = release.status;
  // Where pods are replaced in place the weight follows them, so the route is also written while a step waits for pods.
  if (step.kind === "expose" && !(stage === "scale" && isInPlace(claim))) return false;
  const reached = step.kind === "expose" ? shifted : release.status.step;
  return routedShare(observed, backends) === 0 && exposureOf(release, reached).weight > 0;
}

/** Makes the writes, and counts those that undo someone else's. `covered` are differences that the writes would hide. */
export function repairDrift(
  current: Release,
  observed: Input,
  now: Instant,
  edits: readonly Edit[],
  covered: readonly Edit[] = [],
): Decision {
  const release = discountPausedTime(current, now);
  const drift = [...edits, ...covered].find((each) => isDrift(each, release.metadata.uid));
  const drifted = drift && (drift.before ?? drift.after);
  // Recorded a hop before the repair, which wipes out the only other sign that the windows under way are void.
  const voided = drifted || regainsTraffic(release, observed) ? voidWindows(release) : release;
  if (voided !== release) return act(voided, []);
  if (!drifted) return act(release, effectsOf(edits));
  const recent = (release.status.repairs ?? []).filter((time) => now - instant(time) < REPAIR_WINDOW);
  if (recent.length < MAX_REPAIRS)
    return act(withStatus(release, { repairs: [...recent, iso(now)] }), effectsOf(edits));
  const often = `${recent.length + 1} times in ${formatDuration(REPAIR_WINDOW)}`;
  const fix = "Have it ignore what Baton sets, then resume.";
  const cause = `Baton's changes were undone ${often}, last on ${nameOf(drifted)} by ${lastWriter(drifted)}.`;
  return abort(release, `${cause} ${fix}`, now);
}

/**
 * Takes in the turn's measurement, and skips a step that is to be skipped, before the stage's own `advance`. The cluster
 * was observed after the measurement, so drift at any time within its window has voided it.
 */
export function duringStep(advance: StageFunction<Decision>): StageFunction<Decision> {
  return (current, observed, now) => {
    const [measured, effects] = withFinding(restartVoided(current, now), observed, now);
    const release = observed.finding ? pauseIfInconclusive(measured, now) : measured;
    const { analysis, background, baton } = release.status;
    const failed = [analysis, background]
      .flatMap((each) => each?.metrics ?? [])
      .find(({ verdict, dryRun }) => verdict === "failed" && !dryRun);
    if (failed) return abort(release, `Metric ${failed.name} failed: ${failed.detail}`, now);
    const step = currentStep(release);
    // A background measurement only borrows the baton from the stage's own function.
    const borrowed = baton.holder === "run-analysis" && step?.kind !== "analysis" && step?.kind !== "gate";
    if (borrowed) return act(discountPausedTime(release, now), effects);
    return after(effects, step && isSkipped(release, step) ? nextStep(release, now) : advance(release, observed, now));
  };
}

function withFinding(release: Release, observed: Input, now: Instant): [Release, readonly Effect[]] {
  const { finding } = observed;
  switch (finding?.kind) {
    case undefined:
      return [release, []];
    case "answer": {
      const gate = currentGate(release);
      return [gate ? answered(release, gate, finding.answer, now) : release, []];
    }
    case "sample":
      return [withMeasurement(release, observed, finding, now), []];
    case "job": {
      const { of, report } = finding;
      const poll = pollJob(release, observed, of, report, now);
      if ("run" in poll) return [withRun(release, of, poll.run), poll.effects];
      return [withRun(release, of, withSample(of.run, of.rules, poll.sample, { from: now, to: now })), []];
    }
  }
}

function withMeasurement(
  release: Release,
  observed: Observed,
  { of, sample, window }: Finding & { kind: "sample" },
  now: Instant,
): Release {
  const run = withSample(of.run, of.rules, sample, window);
  // A canary that has no traffic makes no errors, so only what speaks against it counts.
  const lost = carriesTraffic(exposureOf(release, release.status.shifted)) && !canaryServes(release, observed);
  const harmless = sample.kind !== "throttled" && run.measurements.at(-1)?.result !== "fail";
  const ignored = (lost || isEarly(release, of)) && harmless;
  return withRun(release, of, ignored ? restarted(of.run, of.rules, lagOf(release, of.rules), now) : run);
}
