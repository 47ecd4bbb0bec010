import type { Gate } from "../../../contract/analysis.ts";
import { formatDuration, millis } from "../../../contract/duration.ts";
import { currentGate } from "../../analysis/gate.ts";
import { type Instant, instant } from "../../kubernetes/time.ts";
import { type Decision, wait } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { isPassed, type Release } from "../../model/release.ts";
import { pauseMessage } from "../pauses.ts";
import { awaitCanary } from "../readiness.ts";
import { abort, nextStep } from "../transitions.ts";

export function awaitGate(release: Release, observed: Observed, now: Instant): Decision {
  const gate = currentGate(release);
  const pending = gate && !isPassed(release) ? awaitHook(release, gate, now) : undefined;
  if (pending?.status.ending) return pending;
  return awaitCanary(release, observed, now) ?? pending ?? nextStep(release, now);
}

/** Holds the step until the hook has said yes. Undefined once it has. */
function awaitHook(release: Release, gate: Gate, now: Instant): Decision | undefined {
  const { passed, failures = 0, detail, dueAt } = release.status.gate ?? {};
  if (passed) return undefined;
  if (failures > (gate.retries ?? 3)) return abort(release, `Gate ${gate.hook} failed: ${detail}`, now);
  const timeout = gate.timeout === undefined ? Number.POSITIVE_INFINITY : millis(gate.timeout);
  const deadline = instant(release.status.stageSince) + timeout;
  if (now >= deadline)
    return abort(release, `Gate ${gate.hook} did not say yes within ${formatDuration(timeout)}.`, now);
  const waiting = `Waiting for gate ${gate.hook}${detail ? `: ${detail}` : "."}`;
  return wait(release, pauseMessage(release) ?? waiting, Math.min(deadline, instant(dueAt)));
}
