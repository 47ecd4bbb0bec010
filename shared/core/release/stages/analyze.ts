import { nextMetric, unsatisfied } from "../../analysis/runs.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { type Decision, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { isPassed, type Release } from "../../model/release.ts";
import { pauseMessage } from "../pauses.ts";
import { awaitCanary } from "../readiness.ts";
import { nextStep } from "../transitions.ts";

export function awaitMetrics(release: Release, observed: Observed, now: Instant): Decision {
  const open = isPassed(release) ? [] : unsatisfied(release, "analysis");
  const due = nextMetric(release)?.run.dueAt;
  const unready = awaitCanary(release, observed, now);
  if (unready || open.length === 0) return unready ?? nextStep(release, now);
  return wait(release, pauseMessage(release) ?? `Measuring ${open.join(", ")}.`, due ? instant(due) : undefined);
}
