import { expect, test } from "vitest";
import { SECOND } from "../../../shared/contract/duration.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { unattendedSince } from "../../../shared/core/release/status/liveness.ts";
import { troubleOf } from "../../../shared/core/release/status/trouble.ts";

const NOW = Date.parse("2026-12-25T10:00:00Z");
const ago = (seconds: number): string => iso(NOW - seconds * SECOND);
const release = (status: object) => ({ metadata: { creationTimestamp: ago(999) }, status }) as never;

test.for([
  ["a poll that is far off", { lastObservedAt: ago(200), baton: { dueAt: ago(-40) } }, undefined],
  ["a lost baton that a sweep may yet find", { lastObservedAt: ago(100), baton: { dueAt: ago(70) } }, undefined],
  [
    "a watch that has just ended",
    { lastObservedAt: ago(99), baton: { dueAt: ago(98), watch: { until: ago(89) } } },
    undefined,
  ],
  ["a Release that has ended", { stage: "done", lastObservedAt: ago(900), baton: {} }, undefined],
  ["a baton that nobody takes", { lastObservedAt: ago(130), baton: { dueAt: ago(100) } }, 130],
  ["a baton that is only ever sent again", { lastObservedAt: ago(400), baton: { dueAt: ago(-60), resent: 3 } }, 400],
  ["a Release that no engine has seen", { baton: { dueAt: ago(999) } }, 999],
] as const)("%s", ([, status, seconds]) => {
  expect(unattendedSince(release(status), NOW)).toBe(seconds && NOW - seconds * SECOND);
});

const PROBE = "The canary has 0 of 1 pods ready: pod a runs but has not passed its readiness probe";
const measured = (more: object) => ({ metrics: [{ verdict: "running", measurements: [{ result: "fail" }], ...more }] });

test.for([
  [{ message: PROBE, stuck: { since: ago(20) } }, undefined],
  [{ message: PROBE, stuck: { since: ago(200) } }, "NotReady"],
  [{ message: "Waiting.", stuck: { since: ago(900), overdue: true } }, "Stalled"],
  [{ message: "The cluster refused: quota", stuck: { since: ago(1) } }, "Refused"],
  [{ message: "0 of 1 pods ready: FailedCreate: exceeded quota", stuck: { since: ago(1) } }, "PodsFailed"],
  [{ message: "pod a: container app is in CreateContainerConfigError", stuck: { since: ago(1) } }, "PodsFailed"],
  [{ message: "Aborted by on-call: it is in CrashLoopBackOff" }, undefined],
  [{ background: measured({}) }, "MetricFailing"],
  [{ background: measured({ dryRun: true }) }, undefined],
] as const)("the trouble of %j is %s", ([status, trouble]) => {
  expect(troubleOf(release({ lastObservedAt: ago(0), ...status }))).toBe(trouble);
});
