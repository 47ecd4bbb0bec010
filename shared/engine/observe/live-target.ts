import type { KubeClient } from "../../adapters/kube/client.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { type Deployment, isDeployment, type ReplicaSet, type Service } from "../../core/kubernetes/objects.ts";
import { selectorQuery } from "../../core/kubernetes/selectors.ts";
import { byAge, withDefaultStatus } from "../../core/model/origin.ts";
import { type StoredRelease, targetKind } from "../../core/model/release.ts";
import { holdsEdit, type LiveTarget, servingVersion, type Target, type Version } from "../../core/release/versions.ts";
import { stableReplicaSet, templateOf } from "../../core/targets/deployment/stable.ts";
import { readRoute } from "./routes.ts";

export function readTarget(
  kube: KubeClient,
  namespace: string,
  { target }: Pick<StoredRelease["spec"], "target">,
): Promise<Target | undefined> {
  return kube.get<Target>(KINDS[targetKind({ target })], namespace, target.name);
}

export function readReplicaSets(kube: KubeClient, { metadata, spec }: Deployment): Promise<ReplicaSet[]> {
  return kube.list(KINDS.ReplicaSet, { namespace: metadata.namespace, labels: selectorQuery(spec.selector) });
}

/** The target with what serves it. That takes more reads only where the target may be holding an edit. */
export async function withServing(
  kube: KubeClient,
  target: Target | undefined,
  releases: readonly StoredRelease[],
): Promise<LiveTarget> {
  if (!target) return {};
  const read = isDeployment(target) ? await behindPause(kube, target) : await behindRoute(kube, target, releases);
  return { target, serving: read ?? servingVersion(target, releases) };
}

async function behindPause(kube: KubeClient, target: Deployment): Promise<Version | undefined> {
  if (!holdsEdit(target)) return undefined;
  const stable = stableReplicaSet({ replicaSets: await readReplicaSets(kube, target) }, target);
  return stable && templateOf(stable);
}

/** A released Service is served by its primary, for as long as the route names that. */
async function behindRoute(
  kube: KubeClient,
  target: Service,
  releases: readonly StoredRelease[],
): Promise<Version | undefined> {
  const last = releases.toSorted(byAge).findLast(({ status }) => status?.claim?.backends);
  const backends = last?.status?.claim?.backends;
  if (!last || !backends) return undefined;
  const [route, primary] = await Promise.all([
    readRoute(kube, withDefaultStatus(last)),
    kube.get<Service>(KINDS.Service, backends.namespace, backends.stable),
  ]);
  return (route?.router.share(route.object, backends) !== undefined && primary ? primary : target).spec;
}
