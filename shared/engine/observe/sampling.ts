import { podsProvider } from "../../adapters/providers/pods.ts";
import type { Provider } from "../../adapters/providers/provider.ts";
import { albArns } from "../../adapters/routers/alb/status.ts";
import type { Metric } from "../../contract/analysis.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import type { Claim } from "../../contract/release-status.ts";
import type { Sample, Window } from "../../core/analysis/metric.ts";
import {
  type LoadBalancerNames,
  type Variables,
  variablesOf,
  withStableAsCanary,
} from "../../core/analysis/variables.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { HASH_LABEL, type Pod } from "../../core/kubernetes/objects.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import type { Cluster, Ports } from "../ports.ts";
import { takeSample } from "./providers.ts";
import { readRoute } from "./routes.ts";

export interface Subject {
  readonly cluster: Cluster;
  readonly release: Proposal;
  readonly claim: Claim;
  /** There is no canary to measure, so stable stands in for it. */
  readonly stableOnly?: boolean;
}

/** One measurement of one metric of a Release. */
export function sample(ports: Ports, subject: Subject, metric: Metric, window: Window): Promise<Sample> {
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
    providers?.provider(metric.provider, cluster.aws) ?? Promise.reject(new Error("this engine has no providers"));
  return takeSample(Promise.all([provider, { cluster: cluster.name, campaign }]), metric, window);
}

async function providerFor(
  { providers }: Ports,
  { cluster, release, claim, stableOnly }: Subject,
  { provider }: Metric,
): Promise<Provider> {
  if (provider === PODS_PROVIDER) {
    const labels = `${claim.selector},${HASH_LABEL}=${(stableOnly ? claim.stableHash : claim.canaryHash) ?? "none"}`;
    return podsProvider(() => cluster.kube.list<Pod>(KINDS.Pod, { namespace: release.metadata.namespace, labels }));
  }
  if (!providers) throw new Error(`this engine has no provider "${provider}"`);
  return providers.provider(provider, cluster.aws);
}

async function variablesFor(subject: Subject, metric: Metric): Promise<Variables> {
  const { cluster, release, claim, stableOnly } = subject;
  const { namespace, name } = release.metadata;
  const alb = /targetGroup|loadBalancer/.test(JSON.stringify(metric)) ? await loadBalancerNames(subject) : undefined;
  const variables = variablesOf({ cluster: cluster.name, namespace, release: name, spec: release.spec, claim, alb });
  return stableOnly ? withStableAsCanary(variables) : variables;
}

async function loadBalancerNames({ cluster, release, claim }: Subject): Promise<LoadBalancerNames | undefined> {
  const route = release.spec.router?.albIngress && (await readRoute(cluster.kube, release));
  if (!route || !claim.backends) return undefined;
  const { loadBalancer, stable = [], canary = [] } = (await albArns(route.object, claim.backends, cluster.aws)) ?? {};
  if (stable.length > 1)
    throw new Error("the Service has a target group for each of several ports, so its name is not one value");
  return { loadBalancer, stable: stable[0], canary: canary[0] };
}
