import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import { formatDuration } from "../../shared/contract/duration.ts";
import type { StepEntry } from "../../shared/contract/history.ts";
import type { Phase, ReleaseStatus } from "../../shared/contract/release-status.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { describeTarget, isAborting, isFinal, type Release } from "../../shared/core/model/release.ts";
import { stepsOf } from "../../shared/core/model/steps.ts";
import { pauseEnd } from "../../shared/core/release/stages/pause.ts";
import { metricLine } from "./metrics.ts";
import { table } from "./table.ts";
import type { Paint, Style } from "./terminal.ts";

/** A phase is final once stored, so what became of a succeeded version is shown in its place. */
export type ShownPhase = Phase | "Replaced" | "RolledBack";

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

const BAR_WIDTH = 20;

/** "2/4". The status counts steps from 0, and people from 1. */
export function stepCount({ spec, status }: Release): string {
  const total = stepsOf(spec).length;
  return `${Math.min(total, (status.step ?? -1) + 1)}/${total}`;
}

export function releaseLine(release: Release): string {
  const { weight, pods, message } = release.status;
  const canary = pods?.canary.desired ? ` canary ${pods.canary.ready}/${pods.canary.desired}` : "";
  const share = `weight ${weight.actual}% of ${weight.requested}%`;
  return `${release.metadata.name} ${shownPhase(release.status)} step ${stepCount(release)} ${share}${canary}: ${message}`;
}

export function releaseView(release: Release, now: Instant, paint: Paint): string[] {
  const { metadata, status } = release;
  const { weight, pods } = status;
  const filled = Math.ceil((weight.actual * BAR_WIDTH) / 100);
  const bar = paint("█".repeat(filled), "cyan") + paint("░".repeat(BAR_WIDTH - filled), "dim");
  const canary = pods && !isFinal(release) ? `, canary ${pods.canary.ready}/${pods.canary.desired} ready` : "";
  const pauses = status.pauseConditions.map(({ reason }) => reason).join(", ");
  const metricLines = (step: number | undefined, indent: string): string[] =>
    metricsOf(release, step).map((metric) => indent + metricLine(metric, paint));
  const facts = [
    [
      "Release",
      paint(`${metadata.namespace}/${metadata.name}`, "bold") +
        (status.attempt > 1 ? ` (attempt ${status.attempt})` : ""),
    ],
    ["Target", paint(describeTarget(release))],
    ["Phase", paintPhase(status, paint) + (pauses && paint(` (${pauses})`))],
    ["Weight", `${bar} ${weight.actual}% actual, ${weight.requested}% requested`],
    ...(pods ? [["Pods", `stable ${pods.stable.ready}/${pods.stable.desired} ready${canary}`]] : []),
  ];
  return [
    ...table(
      facts.map(([label = "", value = ""]) => [paint(label, "dim"), value]),
      2,
    ),
    "",
    ...table(stepRows(release, now, paint), 2).flatMap((row, step) => [row, ...metricLines(step, "       ")]),
    ...(metricsOf(release, undefined).length > 0
      ? ["", paint("In the background", "dim"), ...metricLines(undefined, "  ")]
      : []),
    "",
    paint(status.message),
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

function stepRows(release: Release, now: Instant, paint: Paint): string[][] {
  const { history, attempt, claim, phase } = release.status;
  const entries = history.filter((entry): entry is StepEntry => entry.type === "step" && entry.attempt === attempt);
  const rows = stepsOf(release.spec).map(({ description }, index) => {
    const entry = entries.find(({ step }) => step === index);
    if (!entry) return [paint("  ·", "dim"), paint(description, "dim")];
    const took = paint(formatDuration((entry.finishedAt ? instant(entry.finishedAt) : now) - instant(entry.at)), "dim");
    if (entry.state === "completed") return [paint("  ✔", "green"), paint(description), took];
    if (entry.state === "terminated") return [paint("  ✖", "red"), paint(description), took];
    const end = pauseEnd(release);
    return [
      paint("  ▶", "cyan"),
      paint(description, "bold"),
      end === undefined ? took : `${formatDuration(end - now)} left`,
    ];
  });
  const promotion =
    phase === "Succeeded"
      ? [paint("  ✔", "green"), "promote"]
      : claim?.promoting
        ? [isAborting(release) ? paint("  ✖", "red") : paint("  ▶", "cyan"), "promote"]
        : [paint("  ·", "dim"), paint("promote", "dim")];
  return [...rows, promotion];
}
