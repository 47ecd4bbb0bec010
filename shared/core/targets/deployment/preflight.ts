import { badField } from "../../../contract/problems.ts";
import { canaryName } from "../../kubernetes/names.ts";
import {
  type Deployment,
  HASH_LABEL,
  nameOf,
  ownerName,
  type Pod,
  type PodTemplate,
  type Service,
} from "../../kubernetes/objects.ts";
import { serviceCutOff } from "../../kubernetes/reachability.ts";
import { selectorKeys, selectorQuery, selects } from "../../kubernetes/selectors.ts";
import { digest, same } from "../../kubernetes/values.ts";
import { hashOf, isObserved } from "../../kubernetes/workloads.ts";
import type { Preflight, Proposal } from "../../model/preflight.ts";
import { asFound, type ValidClaim } from "../../model/preflight.ts";
import { backendsOfService, type Subset } from "../../model/router.ts";
import { isRouted } from "../../model/settings.ts";
import { needsPin, stepsOf } from "../../model/steps.ts";
import type { Pods } from "../driver.ts";
import { hasReadinessProbe } from "../pod-template.ts";
import { type Chosen, chooseServices, pinHazard, testedServices } from "../services.ts";
import { withPromotion } from "./promotion.ts";
import { rollingReplicaSets, stableReplicaSet, unsettled } from "./stable.ts";
import { chooseSubsets } from "./subsets.ts";
import { heldTemplate, templateOf } from "./templates.ts";

export function validateDeployment(
  proposal: Proposal,
  target: Deployment,
  preflight: Preflight,
  attempt: number,
): ValidClaim {
  const { spec, metadata } = proposal;
  const replicaSet = stableReplicaSet(preflight, target);
  if (!replicaSet && target.spec.paused && isObserved(target)) {
    throw badField("spec.target.name", `${nameOf(target)} has never run, so there is no stable version; unpause it`);
  }
  const stable = replicaSet ? templateOf(replicaSet, target) : heldTemplate(target);
  const next = heldTemplate((preflight.changed as Deployment | undefined) ?? target);
  const held = same(heldTemplate(target), stable) ? undefined : heldTemplate(target);
  const identical = same(next, stable);
  const cutOff = serviceCutOff(preflight.services, stable, next);
  if (cutOff) throw badField(spec.change ? "spec.change" : "spec.target.name", cutOff);
  const chosen = chooseServices(proposal, target, preflight);
  checkLabels(proposal, target, next, chosen);
  const plain: ValidClaim = {
    claim: {
      targetUid: target.metadata.uid ?? "",
      unpauseOn: target.spec.paused ? undefined : digest(stable),
      selector: selectorQuery(target.spec.selector),
      stableHash: replicaSet && hashOf(replicaSet),
      stuckHashes: unsettled(preflight, target)
        ? rollingReplicaSets(preflight, target).flatMap((each) => hashOf(each) ?? [])
        : undefined,
      services: [],
    },
    templates: { stable, next, held },
    warnings: [],
    found: {
      workload: asFound(target, { replicas: target.spec.replicas, replicaSet: replicaSet?.metadata.name }),
      service: chosen.main && asFound(chosen.main, { spec: chosen.main.spec }),
    },
    identical,
    nothingToDo:
      identical && !held && !unsettled(preflight, target) && (spec.change !== undefined || !target.spec.paused),
  };
  if (stepsOf(spec).length === 0) return plain;
  if (target.spec.strategy?.type === "Recreate" && !spec.allowOverlap && !identical) {
    const cause = `${nameOf(target)} uses the Recreate strategy, so two versions must not run at once`;
    throw badField("spec.target.name", `${cause}; if they may, set spec.allowOverlap: true`);
  }
  const between = isRouted(spec) ? backendsOfService(metadata.namespace, chosen.main?.metadata.name ?? "") : undefined;
  const labels = { stable: stable.metadata?.labels, next: next.metadata?.labels };
  const subsets = between && chooseSubsets(proposal, preflight, between, labels);
  const backends = between && { ...between, ...(subsets && { subsets: subsets.map(({ name }) => name) }) };
  const { services, warnings } = pinnable(proposal, target, preflight, chosen, subsets);
  const tested = !backends && !chosen.preview ? testedServices(proposal, preflight, chosen.main) : undefined;
  const reach = { services, previewService: chosen.preview?.metadata.name, backends, tested };
  if (identical) return { ...plain, backends, reach };
  const claim = {
    ...plain.claim,
    canary: canaryName(target.metadata.name, metadata.uid, attempt),
    guardCanary: preflight.clusterWide,
    ...reach,
  };
  return withPromotion({ ...plain, claim, warnings, backends }, proposal, preflight, attempt);
}

/** New pods must stay behind the Services that the old ones are behind. */
function checkLabels({ spec }: Proposal, target: Deployment, next: PodTemplate, chosen: Chosen): void {
  const services = [chosen.main, chosen.preview, ...chosen.also, ...chosen.others].filter((each) => each !== undefined);
  const dropped = services.find(
    (service) => !chosen.others.includes(service) && !selects(service, next.metadata?.labels),
  );
  if (dropped) {
    throw badField("spec.change", `${nameOf(dropped)} would not select the new pods; keep the labels that it selects`);
  }
  const selecting = [HASH_LABEL, ...selectorKeys(target.spec.selector), ...services.flatMap(selectorOf)];
  const clash = Object.entries(spec.canaryMetadata?.labels ?? {}).find(
    ([key, value]) => selecting.includes(key) && next.metadata?.labels?.[key] !== value,
  );
  if (clash) throw badField(["spec", "canaryMetadata", "labels", clash[0]], "is part of a selector; use another label");
}

function selectorOf({ spec }: Service): string[] {
  return Object.keys(spec.selector ?? {});
}

function pinnable(
  proposal: Proposal,
  target: Deployment,
  preflight: Preflight,
  chosen: Chosen,
  subsets: readonly Subset[] | undefined,
): { services: string[]; warnings: string[] } {
  const { main, also, preview, others } = chosen;
  const warnings = others.map(
    (service) =>
      `${nameOf(service)} also selects the pods, and will reach the canary by pod count. To keep it with the main Service, list it in spec.alsoPin.`,
  );
  if (main && subsets)
    warnings.push(`Callers of ${nameOf(main)} that the route does not govern will reach the canary by pod count.`);
  const isOwn = isOwnPod(target, preflight);
  const services: string[] = [];
  for (const service of [main, ...also, preview]) {
    if (!service) continue;
    const hazard = pinHazard(service, target, preflight, isOwn, service === main ? subsets : undefined);
    if (hazard && (service !== main || needsPin(proposal))) throw badField("spec.service", hazard);
    if (hazard) warnings.push(`An abort will take effect only as the canary's pods stop: ${hazard}.`);
    else if (service !== preview) services.push(service.metadata.name);
  }
  return { services, warnings };
}

/** Tells the pods of the target, and of its canaries, from those of other workloads. */
function isOwnPod(target: Deployment, preflight: Preflight): (pod: Pod) => boolean {
  const owners = [
    target.metadata.name,
    ...preflight.releases.map(({ status }) => status?.claim?.canary),
    ...preflight.leftovers.objects.map(({ metadata }) => metadata.name),
  ];
  return (pod) => {
    const replicaSet = preflight.replicaSets.find(({ metadata }) => metadata.name === ownerName(pod));
    // A ReplicaSet that is newer than the survey, or already gone, is known by its name.
    const deployment = replicaSet ? ownerName(replicaSet) : ownerName(pod)?.replace(/-[^-]+$/, "");
    return deployment !== undefined && owners.includes(deployment);
  };
}

export function describePods({ spec: { replicas = 0, selector, strategy, template } }: Deployment): Pods {
  const hazards = [
    !hasReadinessProbe(template) &&
      "It has no readiness probe, so a canary pod gets traffic as soon as it starts. Add one.",
    strategy?.type === "Recreate" &&
      "It uses the Recreate strategy, so a canary is refused. If two versions may run at once, set spec.allowOverlap: true.",
  ];
  return {
    replicas,
    labels: template.metadata?.labels,
    matchLabels: selector.matchLabels,
    hazards: hazards.filter((each) => each !== false),
  };
}
