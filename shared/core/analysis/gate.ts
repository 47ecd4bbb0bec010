import type { Gate } from "../../contract/analysis.ts";
import type { GateRun } from "../../contract/analysis-status.ts";
import { HOUR, millis, SECOND } from "../../contract/duration.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { originOf } from "../model/origin.ts";
import { currentStep, isPassed, type Release, targetKind, withStatus } from "../model/release.ts";

export type GateAnswer =
  | { readonly kind: "pass" }
  | { readonly kind: "askAgain"; readonly afterSeconds?: number; readonly why?: string }
  | { readonly kind: "fail"; readonly why: string };

export interface GateCall {
  readonly hook: string;
  readonly body: object;
  /** The same for every call of one step of one attempt. */
  readonly key: string;
}

export function currentGate(release: Release): Gate | undefined {
  const step = currentStep(release);
  return step?.kind === "gate" ? step.gate : undefined;
}

export function dueGateCall(release: Release, cluster: string, now: Instant): GateCall | undefined {
  const { metadata, spec, status } = release;
  const gate = currentGate(release);
  const settled = status.gate?.passed || status.orders.full || isPassed(release);
  if (!gate || settled || now < instant(status.gate?.dueAt)) return undefined;
  const { attempt, step, weight, claim } = status;
  const body = {
    version: 1,
    cluster,
    namespace: metadata.namespace,
    release: metadata.name,
    requestId: originOf(release).id,
    target: { kind: targetKind(spec), name: spec.target.name },
    attempt,
    step,
    weight: weight.actual,
    canary: { hash: claim?.canaryHash, service: claim?.backends?.canary },
    data: gate.data,
  };
  return { hook: gate.hook, body, key: `${metadata.uid}-${attempt}-${step}` };
}

export function answered(release: Release, gate: Gate, answer: GateAnswer, now: Instant): Release {
  const interval = millis(gate.interval ?? "10s");
  const run = (pause: number, rest: Omit<GateRun, "dueAt">): Release =>
    withStatus(release, { gate: { dueAt: iso(now + pause), ...rest } });
  switch (answer.kind) {
    case "pass":
      return run(0, { failures: 0, passed: true });
    case "askAgain": {
      const asked = answer.afterSeconds === undefined ? interval : answer.afterSeconds * SECOND;
      return run(Math.min(HOUR, Math.max(SECOND, asked)), { failures: 0, detail: answer.why });
    }
    case "fail":
      return run(interval, { failures: (release.status.gate?.failures ?? 0) + 1, detail: answer.why });
  }
}
