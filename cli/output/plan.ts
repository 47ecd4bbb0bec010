import { clip } from "../../shared/contract/problems.ts";
import type { Plan, Trial } from "../../shared/core/release/plan/plan.ts";
import { table } from "./table.ts";
import type { Paint } from "./terminal.ts";

const TRIAL_STYLES = { value: "green", noData: "yellow", error: "red" } as const;

export function planView(plan: Plan, paint: Paint, title = `Release ${plan.release}`): string[] {
  const about = [
    plan.stablePods !== undefined && `${plan.stablePods} pods`,
    plan.service && `Service ${plan.service}`,
    plan.policy && `ReleasePolicy ${plan.policy}`,
  ].filter(Boolean);
  const steps = plan.steps.map(({ description, canaryPods, weight }, index) => [
    `  ${index + 1}`,
    paint(description),
    String(canaryPods ?? "-"),
    `${weight.actual}%`,
  ]);
  const trials = table(plan.trials.map((trial) => [paint(`  ${trial.metric}`), trialResult(trial, paint)]));
  const heading = ["  #", "STEP", "CANARY PODS", "TRUE SHARE"].map((cell) => paint(cell, "dim"));
  return [
    paint(`${title} of ${plan.target}${about.length > 0 ? ` (${about.join(", ")})` : ""}`, "bold"),
    ...(plan.changes.length === 0 && steps.length > 0 ? [] : [""]),
    ...plan.changes.map(
      ({ path, from, to }) => `  ${paint(path)}: ${paint(fieldValue(from), "red")} → ${paint(fieldValue(to), "green")}`,
    ),
    ...(steps.length > 0 ? ["", ...table([heading, ...steps]), ""] : []),
    ...(plan.trials.length > 0 ? [paint("Each query, run once against stable:"), ...trials, ""] : []),
    paint(plan.finish),
    ...warningLines(plan.warnings, paint),
  ];
}

export function fieldValue(value: unknown): string {
  return value === undefined ? "(none)" : clip(JSON.stringify(value), 200);
}

export function trialResult({ result, detail }: Trial, paint: Paint): string {
  return paint(result === "noData" ? `no data: ${detail}` : detail, TRIAL_STYLES[result]);
}

export function warningLines(warnings: readonly string[], paint: Paint): string[] {
  return warnings.flatMap((warning) => `Warning: ${warning}`.split("\n").map((line) => paint(line, "yellow")));
}
