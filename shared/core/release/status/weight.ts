import type { ReleaseStatus } from "../../../contract/release-status.ts";
import { HASH_LABEL } from "../../kubernetes/objects.ts";
import { hashOf, type Observed, replicaSetsOf, serviceNamed, targetDeployment } from "../../model/observed.ts";
import { isAborting, isFinal, type Release } from "../../model/release.ts";
import { percentOf } from "../../model/sizing.ts";
import { exposureAt, stepsOf } from "../../model/steps.ts";

export function requestedWeight(release: Release): number {
  const { ending, stage, step } = release.status;
  if (isAborting(release)) return 0;
  return ending || stage === "promote" ? 100 : exposureAt(stepsOf(release.spec), step).weight;
}

/** The new version's true share of traffic, in percent, and the pods behind it. */
export function measure(release: Release, observed: Observed): { actual: number; pods: ReleaseStatus["pods"] } {
  const { claim, ending } = release.status;
  const target = targetDeployment(observed);
  const pods = target && {
    stable: { desired: target.spec.replicas ?? 0, ready: target.status?.readyReplicas ?? 0 },
    canary: { desired: observed.canary?.spec.replicas ?? 0, ready: observed.canary?.status?.readyReplicas ?? 0 },
  };
  if (ending?.phase === "Succeeded") return { actual: 100, pods };
  if (!claim || isFinal(release)) return { actual: 0, pods };
  const routed = (claim.backends && observed.route?.router.share(observed.route.object, claim.backends)) ?? 0;
  return { actual: percentOf(routed + ((100 - routed) * serviceShare(release, observed)) / 100, 100), pods };
}

/** The new version's share of what reaches the user's own Service. */
function serviceShare({ status: { claim } }: Release, observed: Observed): number {
  const pin = serviceNamed(observed, claim?.services[0])?.spec.selector?.[HASH_LABEL];
  if (pin !== undefined) return pin === claim?.stableHash ? 0 : 100;
  let fresh = observed.canary?.status?.readyReplicas ?? 0;
  let old = 0;
  for (const replicaSet of replicaSetsOf(observed, targetDeployment(observed))) {
    if (hashOf(replicaSet) === claim?.stableHash) old += replicaSet.status?.readyReplicas ?? 0;
    else fresh += replicaSet.status?.readyReplicas ?? 0;
  }
  return percentOf(fresh, fresh + old);
}
