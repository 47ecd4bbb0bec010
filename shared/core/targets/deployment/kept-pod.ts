import { isReady } from "../../kubernetes/diagnosis.ts";
import { type Deployment, isDeleting, referenceTo, withMetadata } from "../../kubernetes/objects.ts";
import { selectorKeys } from "../../kubernetes/selectors.ts";
import { pick } from "../../kubernetes/values.ts";
import { act, type Decision } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, type Release, withStatus } from "../../model/release.ts";
import { isHandedOver } from "./hand-over.ts";

/**
 * `keepCanary`: takes one pod, an unready one if there is any, out of every selector and hands it to the Release.
 * It loses every label of the template, since a Service that is made later may select by any of them.
 * A whole canary could be kept out of traffic only by keeping the user's Service pinned and the target paused.
 */
export function keepOnePod(release: Release, observed: Observed): Decision | undefined {
  const { canary, canaryPods = [], allServices = [] } = observed;
  const claim = claimOf(release);
  const wanted = release.spec.keepCanary && release.status.ending?.phase === "Aborted" && !isDeleting(release);
  if (!wanted || !canary || isHandedOver(release, observed)) return undefined;
  const running = canaryPods.filter((pod) => !isDeleting(pod));
  if (claim.keptPod === undefined) {
    // Chosen a hop before it is taken, so that a repeated hop cannot take a second.
    const choice = running.find((pod) => !isReady(pod)) ?? running[0];
    return choice && act(withStatus(release, { claim: { ...claim, keptPod: choice.metadata.name } }), []);
  }
  const pod = running.find(({ metadata }) => metadata.name === claim.keptPod);
  if (!pod) return undefined;
  const selecting = [
    ...selectorKeys((canary as Deployment).spec.selector),
    ...allServices.flatMap(({ spec }) => Object.keys(spec.selector ?? {})),
  ];
  const kept = withMetadata(pod, {
    labels: pick(release.spec.canaryMetadata?.labels, (key) => !selecting.includes(key)),
    ownerReferences: [referenceTo(release)],
  });
  return act(release, [{ verb: "update", object: kept }]);
}
