// What a phase does not say: that a Release which is Progressing is in trouble, or that a pause waits for a person.

import type { MetricRecord } from "../../../contract/analysis-status.ts";
import { MINUTE } from "../../../contract/duration.ts";
import type { PauseReason } from "../../../contract/release-status.ts";
import { instant } from "../../kubernetes/time.ts";
import { CAMPAIGN_LABEL, PAUSED_BY_CAMPAIGN } from "../../model/origin.ts";
import { currentStep, type Reconciled, type Release } from "../../model/release.ts";

/** Kubernetes' own words for why pods do not run, which the message of a waiting Release quotes. The first match counts. */
const QUOTED_CAUSES = [
  ["ImagePullFailed", /\bis in (ErrImage\w+|ImagePullBackOff|InvalidImageName)\b/],
  ["CrashLoop", /\bis in CrashLoopBackOff\b|\bkeeps ending \(/],
  ["Unschedulable", /: Unschedulable: /],
  ["PodsFailed", /\bFailedCreate: |\bcontainer \S+ is in [A-Z]|\bpod \S+: [A-Z]\w+: /],
  ["Refused", /^The cluster refused: /],
] as const;

/** A pod that has only just started has not passed its probe either. */
const SLOW_START = 2 * MINUTE;

export type Trouble = (typeof QUOTED_CAUSES)[number][0] | "NotReady" | "Stalled" | "MetricFailing";

export function troubleOf({ status }: Release): Trouble | undefined {
  const { stuck, message, lastObservedAt, analysis, background } = status;
  if (stuck) {
    const [cause] = QUOTED_CAUSES.find(([, words]) => words.test(message)) ?? [];
    if (cause || stuck.overdue) return cause ?? "Stalled";
    const slow = instant(lastObservedAt) - instant(stuck.since) >= SLOW_START;
    if (slow && /\breadiness probe\b/.test(message)) return "NotReady";
  }
  return [analysis, background].some((run) => run?.metrics.some(isFailing)) ? "MetricFailing" : undefined;
}

/** Whether the latest measurement counts against the metric, which may yet be within its limit of failures. */
export function isFailing({ dryRun, verdict, measurements }: MetricRecord): boolean {
  const { result } = measurements.at(-1) ?? {};
  return !dryRun && verdict !== "waived" && (result === "fail" || result === "error");
}

/** The reason for a pause that no timer, window or Campaign will end, if one holds. */
export function awaitedPause(object: Reconciled): PauseReason | undefined {
  const step = object.kind === "Release" ? currentStep(object as Release) : undefined;
  const endless = step?.kind === "pause" && step.duration === undefined;
  const needsPerson: Readonly<Record<PauseReason, boolean>> = {
    CanaryPauseStep: endless,
    BlueGreenPause: endless,
    PromotionHold: !object.metadata.labels?.[CAMPAIGN_LABEL],
    InconclusiveAnalysis: true,
    WaveApproval: true,
    OutsideWindow: false,
    UserPause: !object.metadata.annotations?.[PAUSED_BY_CAMPAIGN],
    ControlGap: true,
  };
  return object.status.pauseConditions.findLast(({ reason }) => needsPerson[reason])?.reason;
}
