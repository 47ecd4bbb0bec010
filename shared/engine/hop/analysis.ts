import { dueGateCall } from "../../core/analysis/gate.ts";
import { windowOf } from "../../core/analysis/metric.ts";
import { nextMetric } from "../../core/analysis/runs.ts";
import { isDeleting } from "../../core/kubernetes/objects.ts";
import { instant } from "../../core/kubernetes/time.ts";
import { claimOf, type Release } from "../../core/model/release.ts";
import { jobName } from "../../core/release/jobs/manifest.ts";
import { reconcile } from "../../core/release/reconcile.ts";
import type { Finding } from "../../core/release/stages/stage.ts";
import { readJob } from "../observe/jobs.ts";
import { observe } from "../observe/observe.ts";
import { sample } from "../observe/sampling.ts";
import type { Cluster, Ports } from "../ports.ts";
import type { Decider } from "./release-reconciler.ts";

/** Measures or calls a hook first, and then decides. */
export const decideAnalysis: Decider = async ({ ports, cluster, cache }, release) => {
  const finding = isDeleting(release) ? undefined : await ask(ports, cluster, release);
  // Only what is read after a measurement shows whether drift has voided it.
  cache.forget();
  const observed = await observe(cluster, release, cache);
  const now = ports.now();
  return { decision: reconcile(release, { ...observed, finding }, now), now, observed };
};

/** One measurement or one gate call, whichever has been due for longer, or nothing if neither is due. */
async function ask(ports: Ports, cluster: Cluster, release: Release): Promise<Finding | undefined> {
  const now = ports.now();
  const call = dueGateCall(release, cluster.name, now);
  const metric = nextMetric(release);
  const dueAt = metric ? instant(metric.run.dueAt) : Number.POSITIVE_INFINITY;
  if (call && instant(release.status.gate?.dueAt) <= dueAt) {
    const answer = (await ports.providers?.gate(call)) ?? { kind: "fail", why: "this engine has no hooks" };
    return { kind: "answer", answer };
  }
  if (!metric || now < dueAt) return undefined;
  if (metric.rules.metric.job) {
    return {
      kind: "job",
      of: metric,
      report: await readJob(cluster.kube, release.metadata.namespace, jobName(release, metric)),
    };
  }
  const window = windowOf(metric.run, now);
  const subject = { cluster, release, claim: claimOf(release) };
  return { kind: "sample", of: metric, window, sample: await sample(ports, subject, metric.rules.metric, window) };
}
