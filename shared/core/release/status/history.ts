import type { HistoryEntry, StepEntry } from "../../../contract/history.ts";
import type { Pod } from "../../kubernetes/objects.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { jsonBytes, same } from "../../kubernetes/values.ts";
import { isAborting, isStepping, type Release, withStatus } from "../../model/release.ts";
import { stepsOf } from "../../model/steps.ts";

/** With the spec and three templates beside it, a Release stays well under 256 KiB. */
const MAX_HISTORY_BYTES = 96 * 1024;
const MAX_PODS = 10;

export function withHistoryEntry(release: Release, entry: HistoryEntry): Release {
  return withStatus(release, { history: trimmed([...release.status.history, entry]) });
}

/** Pod lists and measurements go first, oldest first; then whole entries, but never the first, which says who started the Release. */
function trimmed(history: HistoryEntry[]): HistoryEntry[] {
  let excess = jsonBytes(history) - MAX_HISTORY_BYTES;
  if (excess <= 0) return history;
  const lean = history.map((entry) => {
    if (excess <= 0) return entry;
    const short = shortened(entry);
    excess -= jsonBytes(entry) - jsonBytes(short);
    return short;
  });
  return lean.filter((entry, index) => {
    if (excess <= 0 || index === 0) return true;
    excess -= jsonBytes(entry);
    return false;
  });
}

function shortened(entry: HistoryEntry): HistoryEntry {
  if (entry.type === "step") return { ...entry, pods: undefined };
  if (entry.type !== "analysis") return entry;
  return {
    ...entry,
    metrics: entry.metrics.map((metric) => ({ ...metric, measurements: metric.measurements.slice(-1) })),
  };
}

/** Moves an analysis that is over, if there is one, from the status into the history. */
export function closeAnalysis(release: Release, scope: "analysis" | "background", now: Instant): Release {
  const run = release.status[scope];
  if (!run) return release;
  const metrics = run.metrics.map(({ name, verdict, limit, min, max, dryRun, detail, measurements }) => {
    return { name, verdict, limit, min, max, dryRun, detail, measurements };
  });
  const entry = { type: "analysis", at: iso(now), attempt: release.status.attempt, step: run.step, metrics } as const;
  return withHistoryEntry(withStatus(release, { [scope]: undefined }), entry);
}

/** Brings the step entries into line with the transition from `before`, so that both land in one write. */
export function recordSteps(before: Release, after: Release, pods: readonly Pod[] | undefined, now: Instant): Release {
  const { history, step, attempt, weight } = after.status;
  const index = history.findLastIndex((entry) => entry.type === "step" && entry.finishedAt === undefined);
  const open = history[index] as StepEntry | undefined;
  const running = isStepping(after) ? step : undefined;
  let release = after;
  if (open) {
    const entry = open.step === running ? progressed(open, after, now) : closed(open, before, after, now);
    const listed = pods?.length ? { ...entry, pods: pods.slice(0, MAX_PODS).map(describePod) } : entry;
    if (!same(open, listed)) release = withStatus(release, { history: history.with(index, listed) });
  }
  if (running === undefined || open?.step === running) return release;
  const description = stepsOf(after.spec)[running]?.description ?? "";
  return withHistoryEntry(release, {
    type: "step",
    at: iso(now),
    attempt,
    step: running,
    description,
    state: "init",
    weight,
  });
}

function progressed(entry: StepEntry, { status }: Release, now: Instant): StepEntry {
  const updated = status.shifted === entry.step;
  const updatedAt = entry.updatedAt ?? (updated ? iso(now) : undefined);
  return { ...entry, state: updated ? "updated" : "pending", updatedAt, weight: status.weight };
}

function closed(entry: StepEntry, before: Release, after: Release, now: Instant): StepEntry {
  const cutShort = isAborting(after) || (before.status.orders.full === true && after.status.shifted !== entry.step);
  if (cutShort) return { ...entry, state: "terminated", finishedAt: iso(now) };
  const weight = { requested: entry.weight.requested, actual: after.status.weight.actual };
  return { ...progressed(entry, after, now), state: "completed", finishedAt: iso(now), weight };
}

function describePod({ metadata, spec, status }: Pod): NonNullable<StepEntry["pods"]>[number] {
  return { name: metadata.name, node: spec.nodeName, ip: status?.podIP };
}
