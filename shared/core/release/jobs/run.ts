// A Job as a measurement: started, polled, and deleted once it has ended or is no longer wanted.

import type { MetricRun } from "../../../contract/analysis-status.ts";
import { formatDuration, MINUTE, SECOND } from "../../../contract/duration.ts";
import type { Sample } from "../../analysis/metric.ts";
import { type Running, runningMetrics } from "../../analysis/runs.ts";
import { startFailure } from "../../kubernetes/diagnosis.ts";
import { hasEndpoints } from "../../kubernetes/endpoints.ts";
import { isDeleting, type Job, type ObjectCondition, type Pod, withMetadata } from "../../kubernetes/objects.ts";
import { type Instant, instant, iso } from "../../kubernetes/time.ts";
import type { Effect } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release, servicePairOf } from "../../model/release.ts";
import { driverOf } from "../../targets/index.ts";
import { canaryReplicas, canaryServes } from "../readiness.ts";
import { jobFor, jobName } from "./manifest.ts";

/** What was read of a measurement's Job. */
export interface JobReport {
  readonly job?: Job;
  readonly pods?: readonly Pod[];
  /** Why the Job controller could not make a pod. */
  readonly refusal?: string;
  /** The last lines of a pod that failed. */
  readonly output?: string;
}

/** A registry may be down for a moment, and a Secret may be about to come. Past this they are not waited for. */
const START_GRACE = MINUTE;
const CANNOT_START = /ErrImage|ImagePull|InvalidImageName|CreateContainer/;

export function endingOf(job: Job): ObjectCondition | undefined {
  return job.status?.conditions?.find(
    ({ type, status }) => status === "True" && ["Complete", "Failed", "FailureTarget"].includes(type),
  );
}

type Poll = { readonly sample: Sample } | { readonly run: MetricRun; readonly effects: readonly Effect[] };

export function pollJob(release: Release, observed: Observed, running: Running, report: JobReport, now: Instant): Poll {
  const { run } = running;
  const { job } = report;
  const name = jobName(release, running);
  const later = (wait: number, changes: Partial<MetricRun>, effects: readonly Effect[] = []): Poll => ({
    run: { ...run, ...changes, dueAt: iso(now + wait) },
    effects,
  });
  if (run.jobStartedAt) {
    const sample = verdictOn(name, report, run, now);
    const trouble = troubleOf(report);
    const wait = Math.min(15 * SECOND, Math.max(SECOND, (now - instant(run.jobStartedAt)) / 5));
    return sample
      ? { sample }
      : later(Math.round(wait), { detail: `Job ${name} ${trouble ? `waits: ${trouble}` : "runs"}` });
  }
  if (job && !job.spec.suspend) return later(0, { jobStartedAt: iso(now) });
  if (!isReachable(release, observed)) return later(2 * SECOND, { detail: "its Job waits for the canary" });
  if (!job) return later(SECOND, {}, [{ verb: "create", object: jobFor(release, observed, running) }]);
  const started: Job = { ...job, spec: { ...job.spec, suspend: false } };
  return later(SECOND, { jobStartedAt: iso(now), detail: `Job ${name} runs` }, [{ verb: "update", object: started }]);
}

/** A test that began sooner would fail for no fault of the canary, or reach stable. */
function isReachable(release: Release, observed: Observed): boolean {
  const pair = servicePairOf(claimOf(release));
  if (driverOf(release).pods && canaryReplicas(release, observed) === 0) return true;
  return canaryServes(release, observed) && (!pair || hasEndpoints(observed, pair.canary));
}

function troubleOf({ pods = [], refusal }: JobReport): string | undefined {
  // A Job's container is not restarted.
  return refusal ?? startFailure([], pods)?.replace(" keeps ending (", " ended (");
}

function verdictOn(name: string, report: JobReport, run: MetricRun, now: Instant): Sample | undefined {
  const { job, refusal, output } = report;
  const failed = (why: string): Sample => ({ kind: "job", failure: `Job ${name} ${why}`, output });
  if (!job) return failed("was deleted before it ended");
  const ending = endingOf(job);
  if (ending?.type === "Complete") return { kind: "job" };
  // Kubernetes deletes the pods of a Job that runs out of time, and with them the reason why they did not start.
  const trouble = troubleOf(report) ?? run.detail?.split(" waits: ")[1];
  const because = trouble ? `: ${trouble}` : "";
  if (ending) return failed(`failed (${ending.reason})${because}`);
  const age = now - instant(run.jobStartedAt);
  if (age >= START_GRACE && (refusal || CANNOT_START.test(troubleOf(report) ?? "")))
    return failed(`cannot start${because}`);
  const deadline = (job.spec.activeDeadlineSeconds ?? 0) * SECOND;
  return age >= deadline + START_GRACE ? failed(`did not end within ${formatDuration(deadline)}${because}`) : undefined;
}

/** Deletes the Jobs that no measurement waits for. */
export function spentJobs(release: Release, { jobs = [] }: Observed): Effect[] {
  if (jobs.length === 0) return [];
  const wanted = runningMetrics(release).map((running) => jobName(release, running));
  return jobs
    .filter((job) => !wanted.includes(job.metadata.name) && !isDeleting(job))
    .map((job) => ({ verb: "delete", object: withMetadata(job, { resourceVersion: undefined }) }));
}
