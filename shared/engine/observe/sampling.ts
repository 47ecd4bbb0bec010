import { podsProvider } from "../../adapters/providers/pods.ts";
import type { Provider } from "../../adapters/providers/provider.ts";
import { routerOf } from "../../adapters/routers/index.ts";
import type { Metric } from "../../contract/analysis.ts";
import { PODS_PROVIDER } from "../../contract/pod-queries.ts";
import type { Claim } from "../../contract/release-status.ts";
import type { Sample, Window } from "../../core/analysis/metric.ts";
import { type Variables, withStableAsCanary } from "../../core/analysis/variables.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { HASH_LABEL, type Pod } from "../../core/kubernetes/objects.ts";
import type { Proposal } from "../../core/model/preflight.ts";
import { usesRouterVariables, variablesOf } from "../../core/release/variables.ts";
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

async function variablesFor({ cluster, release, claim, stableOnly }: Subject, metric: Metric): Promise<Variables> {
  const router = routerOf(release);
  const route = router && usesRouterVariables(metric, router) ? await readRoute(cluster.kube, release) : undefined;
  const routers =
    route && claim.backends && (await route.router.readVariables?.(route.object, claim.backends, cluster.aws));
  const variables = { ...variablesOf(cluster.name, release, claim), ...routers };
  return stableOnly ? withStableAsCanary(variables) : variables;
}
