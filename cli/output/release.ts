import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import { formatDuration } from "../../shared/contract/duration.ts";
import type { ReleaseStatus } from "../../shared/contract/release-status.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import { describeTarget, isFinal, type Release, stepCount } from "../../shared/core/model/release.ts";
import { noEngineWarning } from "../../shared/core/release/status/liveness.ts";
import type { Resource } from "../resource.ts";
import { concernsOf, paintConcerns } from "./concerns.ts";
import { metricLine, outputLines } from "./metrics.ts";
import type { ShownPhase, StepProgress } from "./shown.ts";
import { stepProgress } from "./steps.ts";
import { table } from "./table.ts";
import type { Paint, Style } from "./terminal.ts";

export function shownPhase({ phase, replaced }: Pick<ReleaseStatus, "phase" | "replaced">): ShownPhase {
  if (!replaced || phase !== "Succeeded") return phase;
  return replaced.rolledBack ? "RolledBack" : "Replaced";
}

export function paintPhase(status: Parameters<typeof shownPhase>[0], paint: Paint): string {
  return paint(shownPhase(status), PHASE_STYLES[shownPhase(status)]);
}

const PHASE_STYLES: Readonly<Record<ShownPhase, Style>> = {
  Replaced: "dim",
  RolledBack: "yellow",
  Pending: "dim",
  Progressing: "cyan",
  Paused: "yellow",
  Promoting: "cyan",
  Aborting: "red",
  Succeeded: "green",
  Aborted: "red",
  Superseded: "yellow",
  Failed: "red",
};

const STEP_MARKS = {
  ahead: ["·", "dim"],
  current: ["▶", "cyan"],
  done: ["✔", "green"],
  stopped: ["✖", "red"],
} as const;

const BAR_WIDTH = 20;

export function releaseLine(release: Release): string {
  const { weight, pods, message } = release.status;
  const canary = pods?.canary.desired ? ` canary ${pods.canary.ready}/${pods.canary.desired}` : "";
  const share = `weight ${weight.actual}% of ${weight.requested}%`;
  return `${release.metadata.name} ${shownPhase(release.status)} step ${stepCount(release)} ${share}${canary}: ${message}`;
}

/** The name with the attempt, and the phase with the reasons for a pause and any trouble. */
export function headingOf(object: Resource, now: Instant, paint: Paint): { name: string; phase: string } {
  const { metadata, status } = object;
  const troubles = concernsOf(object, now).filter(({ level }) => level === "trouble");
  const attempt = status.attempt > 1 ? ` (attempt ${status.attempt})` : "";
  const pauses = status.pauseConditions.map(({ reason }) => reason).join(", ");
  const name = paint(`${metadata.namespace}/${metadata.name}`, "bold") + attempt;
  const phase = paintPhase(status, paint) + (pauses && paint(` (${pauses})`));
  return { name, phase: troubles.length > 0 ? `${phase}: ${paintConcerns(troubles, paint)}` : phase };
}

export function noEngineLines(object: Resource, now: Instant, paint: Paint): string[] {
  const warning = noEngineWarning(object, now);
  return warning ? [paint(warning, "red")] : [];
}

export function releaseView(release: Release, now: Instant, paint: Paint): string[] {
  const { status } = release;
  const { weight, pods } = status;
  const filled = Math.ceil((weight.actual * BAR_WIDTH) / 100);
  const bar = paint("█".repeat(filled), "cyan") + paint("░".repeat(BAR_WIDTH - filled), "dim");
  const canary = pods && !isFinal(release) ? `, canary ${pods.canary.ready}/${pods.canary.desired} ready` : "";
  const { name, phase } = headingOf(release, now, paint);
  const metricLines = (step: number | undefined, indent: string): string[] =>
    metricsOf(release, step)
      .flatMap((metric) => [metricLine(metric, paint), ...outputLines(metric, paint)])
      .map((line) => indent + line);
  const facts = [
    ["Release", name],
    ["Target", paint(describeTarget(release))],
    ["Phase", phase],
    ["Weight", `${bar} ${weight.actual}% actual, ${weight.requested}% requested`],
    ...(pods ? [["Pods", `stable ${pods.stable.ready}/${pods.stable.desired} ready${canary}`]] : []),
  ].map(([label = "", value = ""]) => [paint(label, "dim"), value]);
  const steps = stepProgress(release).map((step) => stepRow(step, now, paint));
  const background = metricLines(undefined, "  ");
  return [
    ...table(facts, 2),
    "",
    ...table(steps, 2).flatMap((row, step) => [row, ...metricLines(step, "       ")]),
    ...(background.length > 0 ? ["", paint("In the background", "dim"), ...background] : []),
    "",
    paint(status.message),
    ...noEngineLines(release, now, paint),
    ...(status.warnings ?? []).map((warning) => paint(`Warning: ${warning}`, "yellow")),
  ];
}

/** A step's metrics in the present attempt, running or over. Without a step, those of the background. */
export function metricsOf({ status }: Release, step: number | undefined): readonly MetricRecord[] {
  const over = status.history
    .filter((entry) => entry.type === "analysis")
    .filter(({ attempt }) => attempt === status.attempt);
  return [status.analysis, status.background, ...over].find((each) => each && each.step === step)?.metrics ?? [];
}

function stepRow({ description, state, began, ends }: StepProgress, now: Instant, paint: Paint): string[] {
  const mark = paint(`  ${STEP_MARKS[state][0]}`, STEP_MARKS[state][1]);
  if (began === undefined) return [mark, paint(description, state === "ahead" ? "dim" : undefined)];
  const took = paint(formatDuration((ends ?? now) - began), "dim");
  if (state !== "current") return [mark, paint(description), took];
  return [mark, paint(description, "bold"), ends === undefined ? took : `${formatDuration(ends - now)} left`];
}
