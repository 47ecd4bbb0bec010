import type { HistoryEntry, StepEntry } from "../../shared/contract/history.ts";
import { differences } from "../../shared/core/kubernetes/differences.ts";
import { type Instant, instant } from "../../shared/core/kubernetes/time.ts";
import { describeTarget, isAborting, type Release, type StoredRelease } from "../../shared/core/model/release.ts";
import { stepsOf } from "../../shared/core/model/steps.ts";
import { pauseEnd } from "../../shared/core/release/stages/pause.ts";
import { metricsOf, stepCount } from "../output/release.ts";
import { describe } from "../output/timeline.ts";
import type { Change, ReleaseDetail, StepView, Summary } from "./api.ts";
import { availableReleaseActions } from "./release-actions.ts";
import { recordOf, summaryOf } from "./summary.ts";

const IMAGE = /^spec\.(?:containers|initContainers)\[([^\]]+)\]\.image$/;

export function releaseSummary(cluster: string, release: Release): Summary {
  return summaryOf("Release", cluster, release, `step ${stepCount(release)}, ${release.status.weight.actual}%`);
}

export function releaseDetail(
  cluster: string,
  release: Release,
  neighbours: readonly StoredRelease[],
  now: Instant,
): ReleaseDetail {
  const { message, weight, pods, attempt, warnings = [], history } = release.status;
  return {
    ...releaseSummary(cluster, release),
    kind: "Release",
    target: describeTarget(release),
    message,
    warnings,
    weight,
    pods,
    attempt,
    changes: changesOf(release),
    steps: [...stepViews(release), { description: "promote", state: promotionState(release), metrics: [] }],
    background: metricsOf(release, undefined).map(recordOf),
    actions: availableReleaseActions(release, neighbours, now),
    history: history.map((entry) => ({ at: instant(entry.at), text: describeEntry(entry) })),
  };
}

/** The page has charts, and no use for the terminal's sparklines. */
function describeEntry(entry: HistoryEntry): string {
  if (entry.type !== "analysis") return describe(entry);
  const verdicts = entry.metrics.map(({ name, verdict }) => `${name} ${verdict}`).join(", ");
  return `${entry.step === undefined ? "Background analysis" : "Analysis"}: ${verdicts}`;
}

/** Any field but an image may hold a secret, as env and args often do, so it is only named. */
function changesOf({ status: { templates } }: Release): Change[] {
  return (templates ? differences(templates.stable, templates.next) : []).map(({ path, from, to }) => {
    const container = IMAGE.exec(path)?.[1];
    return container ? { field: container, from: String(from), to: String(to) } : { field: path };
  });
}

function stepViews(release: Release): StepView[] {
  const { history, attempt } = release.status;
  const entries = history.filter((entry): entry is StepEntry => entry.type === "step" && entry.attempt === attempt);
  return stepsOf(release.spec).map(({ description }, index) => {
    const entry = entries.find(({ step }) => step === index);
    if (!entry) return { description, state: "ahead", metrics: [] };
    return {
      description,
      state: entry.state === "completed" ? "done" : entry.state === "terminated" ? "stopped" : "current",
      began: instant(entry.at),
      ends: entry.finishedAt ? instant(entry.finishedAt) : pauseEnd(release),
      metrics: metricsOf(release, index).map(recordOf),
    };
  });
}

function promotionState(release: Release): StepView["state"] {
  if (release.status.phase === "Succeeded") return "done";
  if (!release.status.claim?.promoting) return "ahead";
  return isAborting(release) ? "stopped" : "current";
}
