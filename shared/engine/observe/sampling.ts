import { podsProvider } from "../../adapters/providers/pods.ts";
import type { Provider } from "../../adapters/providers/provider.ts";
import { routersOf } from "../../adapters/routers/index.ts";
import type { Metric } from "../../contract/analysis.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Reading } from "../../contract/reading.ts";
import type { Claim } from "../../contract/release-status.ts";
import type { Sample, Window } from "../../core/analysis/metric.ts";
import {
  fill,
  joinVariables,
  type SideName,
  type Variables,
  withStableAsCanary,
} from "../../core/analysis/variables.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { Pod } from "../../core/kubernetes/objects.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import { hashLabelOf, isInPlace } from "../../core/model/release.ts";
import { usesPodNames, usesRouterVariables, variablesOf } from "../../core/release/variables.ts";
import type { Cluster, Ports } from "../ports.ts";
import { readRoutes } from "./routes.ts";

export interface Subject {
  readonly cluster: Cluster;
  readonly release: Proposal;
  readonly claim: Claim;
  /** There is no canary to measure, so stable stands in for it. */
  readonly stableOnly?: boolean;
}

/** One measurement of one metric of a Release. */
export function sample(ports: Ports, subject: Subject, metric: Metric, window: Window): Promise<Sample> {
  // Only `plan` gets here with a Job, and has tried it in a dry run.
  if (metric.job) return Promise.resolve({ kind: "job" });
  return takeSample(Promise.all([providerFor(ports, subject, metric), variablesFor(subject, metric)]), metric, window);
}

/** One measurement of one metric of a Campaign's bake, for one cluster. */
export function sampleBake(
  { providers }: Ports,
  cluster: Cluster,
  campaign: string,
  metric: Metric,
  window: Window,
): Promise<Sample> {
  const provider =
    providers?.provider(metric.provider ?? "", cluster) ?? Promise.reject(new Error("this engine has no providers"));
  return takeSample(Promise.all([provider, { cluster: cluster.name, campaign }]), metric, window);
}

async function providerFor(
  { providers }: Ports,
  { cluster, release, claim, stableOnly }: Subject,
  { provider = "" }: Metric,
): Promise<Provider> {
  if (provider === PODS_PROVIDER) {
    const labels = `${claim.selector},${hashLabelOf(claim)}=${(stableOnly ? claim.stableHash : claim.canaryHash) ?? "none"}`;
    return podsProvider(() => cluster.kube.list<Pod>(KINDS.Pod, { namespace: release.metadata.namespace, labels }));
  }
  if (!providers) throw new Error(`this engine has no provider "${provider}"`);
  return providers.provider(provider, cluster);
}

async function variablesFor({ cluster, release, claim, stableOnly }: Subject, metric: Metric): Promise<Variables> {
  const { backends } = claim;
  const needed = routersOf(release).filter((each) => usesRouterVariables(metric, each));
  const routes =
    needed.length > 0 ? (await readRoutes(cluster.kube, release)).filter(({ router }) => needed.includes(router)) : [];
  const read = await Promise.all(
    routes.map(({ router, object }) => backends && router.readVariables?.(object, backends, cluster.aws)),
  );
  const scope = { namespace: release.metadata.namespace, labels: claim.selector };
  const pods = isInPlace(claim) && usesPodNames(metric) ? await cluster.kube.list<Pod>(KINDS.Pod, scope) : undefined;
  const variables = { ...variablesOf(cluster.name, release, claim, pods), ...joinVariables(read) };
  return stableOnly ? withStableAsCanary(variables) : variables;
}

/** Runs all of a metric's queries over one window. Never rejects: whatever goes wrong is a provider error. */
export async function takeSample(
  opening: Promise<[Provider, Variables]>,
  metric: Metric,
  window: Window,
): Promise<Sample> {
  try {
    const [provider, variables] = await opening;
    const filling = { variables, args: metric.args, windowLength: window.to - window.from, escape: provider.escape };
    const read = async (query = "", side?: SideName): Promise<Reading> =>
      provider.read(fill(query, { ...filling, side }), window);
    if (!metric.compare) return await read(metric.query);
    const { bad, total, value } = metric.compare;
    const queries = value ? [value] : [bad, total];
    const readings = await Promise.all(
      (["canary", "stable"] as const).flatMap((side) => queries.map((query) => read(query, side))),
    );
    return (
      readings.find(({ kind }) => kind === "error") ??
      readings.find(({ kind }) => kind === "throttled") ??
      readings.find(({ kind }) => kind === "noData") ??
      lookOf(readings)
    );
  } catch (error) {
    return { kind: "error", why: messageOf(error) };
  }
}

function lookOf(readings: readonly Reading[]): Sample {
  const [a = 0, b = 0, c, d = 0] = readings.map((reading) => (reading.kind === "value" ? reading.value : 0));
  if (c === undefined) return { kind: "look", look: { kind: "value", canary: a, stable: b } };
  return { kind: "look", look: { kind: "rate", canary: { bad: a, total: b }, stable: { bad: c, total: d } } };
}
