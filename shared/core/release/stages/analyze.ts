import { answered, awaitGate, currentGate, type GateAnswer } from "../../analysis/gate.ts";
import { judged, restarted, type Sample, type Window } from "../../analysis/metric.ts";
import { lagOf, nextMetric, noticeInconclusive, type Running, unsatisfied, withRun } from "../../analysis/runs.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { act, type Decision, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { pauseMessage } from "../../model/pauses.ts";
import type { Release } from "../../model/release.ts";
import { carriesTraffic } from "../../model/steps.ts";
import { canaryServes } from "../../traffic/readiness.ts";
import { discountPausedTime } from "../deadline.ts";
import { exposureOf } from "../desired-state.ts";
import { awaitCanary, onceKept, skipStep } from "../stepping.ts";
import { abort, nextStep } from "../transitions.ts";

/** The one thing that this hop asked of the outside. */
export type Finding =
  | { readonly kind: "sample"; readonly of: Running; readonly sample: Sample; readonly window: Window }
  | { readonly kind: "answer"; readonly answer: GateAnswer };

/** The world is observed after the finding, so that drift at any time within its window voids it. */
export function runAnalysis(current: Release, observed: Observed, now: Instant, finding?: Finding): Decision {
  return onceKept((kept) => {
    const gate = currentGate(kept);
    const release = finding ? noticeInconclusive(withFinding(kept, observed, finding, now), now) : kept;
    const failed = [release.status.analysis, release.status.background]
      .flatMap((analysis) => analysis?.metrics ?? [])
      .find(({ verdict, dryRun }) => verdict === "failed" && !dryRun);
    if (failed) return abort(release, `Metric ${failed.name} failed: ${failed.detail}`, now);
    // A background measurement only borrows the baton from the stage's own function.
    if (release.status.stage !== "analyze" && !gate) return act(discountPausedTime(release, now), []);
    const skipped = skipStep(release, now);
    if (skipped) return skipped;
    const promoted = release.status.orders.pass === release.status.step;
    const pending = promoted ? undefined : gate ? awaitGate(release, gate, now) : awaitMetrics(release);
    if (pending?.status.ending) return pending;
    return awaitCanary(release, observed, now) ?? pending ?? nextStep(release, now);
  })(current, observed, now);
}

function withFinding(release: Release, observed: Observed, finding: Finding, now: Instant): Release {
  if (finding.kind === "answer") {
    const gate = currentGate(release);
    return gate ? answered(release, gate, finding.answer, now) : release;
  }
  const { of, sample, window } = finding;
  const run = judged(of.run, of.rules, sample, window);
  // A canary that has lost its traffic makes no errors, so only what speaks against it counts.
  const idle = carriesTraffic(exposureOf(release, release.status.shifted)) && !canaryServes(release, observed);
  const harmless = run.measurements.at(-1)?.result !== "fail";
  return withRun(release, of, idle && harmless ? restarted(of.run, of.rules, lagOf(release, of.rules), now) : run);
}

function awaitMetrics(release: Release): Decision | undefined {
  const open = unsatisfied(release, "analysis");
  if (open.length === 0) return undefined;
  const due = nextMetric(release)?.run.dueAt;
  return wait(release, pauseMessage(release) ?? `Measuring ${open.join(", ")}.`, due ? instant(due) : undefined);
}
