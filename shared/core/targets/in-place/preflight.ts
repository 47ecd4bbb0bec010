import { badField } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import type { Claim } from "../../../contract/release-status.ts";
import { isReady } from "../../kubernetes/diagnosis.ts";
import { isOwnedBy, nameOf, type PodTemplate, type Service } from "../../kubernetes/objects.ts";
import { serviceCutOff } from "../../kubernetes/reachability.ts";
import { selectorQuery } from "../../kubernetes/selectors.ts";
import { same } from "../../kubernetes/values.ts";
import { asFound, type Preflight, type Proposal, type ValidClaim } from "../../model/preflight.ts";
import { backendsOfService } from "../../model/router.ts";
import { isRouted, subsetRuleName } from "../../model/settings.ts";
import { exposureAt, stepsOf } from "../../model/steps.ts";
import { triggerStateOf } from "../../ownership/trigger-labels.ts";
import { rewrittenKeys } from "../pod-template.ts";
import { type Chosen, chooseServices, pinHazard, testedServices } from "../services.ts";
import { budgetsOf, covers } from "./disruptions.ts";
import { ownRollout, workloadAsFound } from "./stable.ts";
import { isClaimed, ON_DELETE } from "./strategy.ts";
import { type InPlaceTarget, living, type Mechanism, runs, type Workload, weightOfPods } from "./workload.ts";

const SETTINGS_OF_A_SECOND_WORKLOAD = [
  "canaryMetadata",
  "minCanaryReplicas",
  "keepCanary",
  "allowOverlap",
  "promotion",
] as const;

export function checkInPlaceSpec({ kind: { kind } }: Mechanism, spec: ReleaseSpec): void {
  const cause = `a ${kind}'s own pods are replaced, with no canary beside them`;
  const misplaced = SETTINGS_OF_A_SECOND_WORKLOAD.find((name) => spec[name] !== undefined);
  if (misplaced) throw badField(["spec", misplaced], `${cause}; remove it`);
  if (spec.strategy?.blueGreen)
    throw badField("spec.strategy.blueGreen", `needs both versions at full size, but ${cause}; use a canary strategy`);
  if (spec.alsoPin && !isRouted(spec))
    throw badField("spec.alsoPin", `no Service of a ${kind} is pinned without a router; remove it`);
  if (subsetRuleName(spec))
    throw badField("spec.router", `a ${kind} is split by Service, and not by subset; remove destinationRule`);
  const steps = stepsOf(spec);
  for (const [index, { setCanaryScale, setMirrorRoute }] of (spec.strategy?.canary?.steps ?? []).entries()) {
    const path = ["spec", "strategy", "canary", "steps", index];
    if (setCanaryScale)
      throw badField([...path, "setCanaryScale"], `${cause}, so the weight says how many; remove the step`);
    if (setMirrorRoute)
      throw badField(
        [...path, "setMirrorRoute"],
        `would send a ${kind}'s real members each request twice; remove the step`,
      );
    if (exposureAt(steps, index).weight < exposureAt(steps, index - 1).weight)
      throw badField(path, `lowers the weight, which would restart a ${kind}'s pods twice more; remove the step`);
  }
}

/** A Service that must not be split is the main one only if there is no other, and no route. */
function servicesOf(
  mechanism: Mechanism,
  proposal: Proposal,
  target: InPlaceTarget,
  found: Pick<Preflight, "services" | "routes">,
): Chosen {
  const { spec } = proposal;
  const problemOf = (name: string): string | undefined => mechanism.splitProblem(target, name);
  const services = found.services.filter(({ metadata }) => !problemOf(metadata.name));
  if (!isRouted(spec)) {
    // With no router nothing is pinned, not even at a weight of 100.
    const choose = (among: readonly Service[]): Chosen =>
      chooseServices({ ...proposal, spec: { ...spec, strategy: undefined, resolvedStrategy: undefined } }, target, {
        ...found,
        services: among,
      });
    const preferred = spec.service ? undefined : choose(services);
    return preferred?.main ? preferred : choose(found.services);
  }
  const chosen = chooseServices(proposal, target, found);
  const problem = [chosen.main, ...chosen.also]
    .map((service) => service && problemOf(service.metadata.name))
    .find(Boolean);
  if (problem) throw badField("spec.service", problem);
  return { ...chosen, others: chosen.others.filter((service) => services.includes(service)) };
}

export function pinnedServices(...choice: Parameters<typeof servicesOf>): Service[] {
  const { main, also } = servicesOf(...choice);
  return main && isRouted(choice[1].spec) ? [main, ...also] : [];
}

export function validateInPlace(
  mechanism: Mechanism,
  proposal: Proposal,
  target: InPlaceTarget,
  preflight: Preflight,
  attempt: number,
): ValidClaim {
  const { spec } = proposal;
  const workload = workloadAsFound(mechanism, target, preflight);
  const {
    template: stable,
    hashes: [stableHash],
  } = workload.stable;
  const next = ((preflight.changed as InPlaceTarget | undefined) ?? target).spec.template;
  const held = same(target.spec.template, stable) ? undefined : target.spec.template;
  const identical = same(next, stable);
  const hasSteps = stepsOf(spec).length > 0;
  checkChange(proposal, workload, next, preflight.services);
  if (identical && !spec.change && attempt > 1) {
    const cause = `${nameOf(target)} no longer holds the version that was aborted`;
    throw badField("spec.target.name", `${cause}; apply it again, and start a new Release`);
  }
  checkBudgets(workload);
  checkHeaderRoutes(spec, workload, mechanism.size(target, workload.pods));
  mechanism.check?.(workload, next, hasSteps);

  const rollout = ownRollout(mechanism, target, preflight, false);
  // The pods of another Release are gone before this one claims.
  const leastWeight =
    identical || rollout || isClaimed(target) ? undefined : shareAhead(mechanism, spec, workload, next);

  const chosen = servicesOf(mechanism, proposal, target, preflight);
  const reach = hasSteps ? reachOf(proposal, target, preflight, chosen) : { services: [] };
  const settled = !held && !rollout && living(workload.pods).every((pod) => runs(workload.stable, pod));
  return {
    claim: {
      targetUid: target.metadata.uid ?? "",
      selector: selectorQuery(target.spec.selector),
      stableHash,
      updateStrategy: workload.strategy,
      leastWeight,
      ...(identical ? { services: [] } : reach),
    },
    templates: { stable, next, held },
    warnings: identical ? [] : warningsAbout(workload, isRouted(spec) ? chosen.others : []),
    backends: reach.backends,
    reach: identical ? reach : undefined,
    found: {
      workload: asFound(target, { replicas: mechanism.size(target, workload.pods), updateStrategy: workload.strategy }),
      service: chosen.main && asFound(chosen.main, { spec: chosen.main.spec }),
    },
    identical,
    // One that an abort has left held gets its updateStrategy back.
    nothingToDo:
      identical &&
      settled &&
      (same(workload.strategy, target.spec.updateStrategy) || triggerStateOf(target).mode !== undefined),
  };
}

function checkChange(
  { spec }: Proposal,
  { target, stable }: Workload,
  next: PodTemplate,
  services: readonly Service[],
): void {
  const cutOff = serviceCutOff(services, stable.template, next);
  if (cutOff) throw badField(spec.change ? "spec.change" : "spec.target.name", cutOff);
  const [stamp] = rewrittenKeys(target.spec.template, next, spec.change?.patch);
  if (!stamp) return;
  const cause = `admission writes ${stamp} anew into the pod template of ${nameOf(target)} at every write, so each step would be a new revision`;
  throw badField("spec.target.name", `${cause}; have that admission pass writes by the field manager baton`);
}

/** The share of pods that the target's owner has moved to its template. They may have written data that stable cannot read. */
function shareAhead(
  mechanism: Mechanism,
  spec: ReleaseSpec,
  workload: Workload,
  next: PodTemplate,
): number | undefined {
  const { target, pods, stable } = workload;
  const ahead = living(pods).filter((pod) => isReady(pod) && !runs(stable, pod));
  if (!ahead[0] || !mechanism.checkAhead) return undefined;
  const cause = `pod ${ahead[0].metadata.name} already runs the template that ${nameOf(target)} holds`;
  if (!same(next, target.spec.template))
    throw badField(
      "spec.change",
      `${cause}, and would be taken back to stable; first release that template, with no change`,
    );
  if (isRouted(spec) && stepsOf(spec).length > 0)
    throw badField(
      "spec.target.name",
      `${cause}, and a route would begin by taking its traffic; release this version with no router`,
    );
  mechanism.checkAhead(workload, ahead);
  return weightOfPods(ahead.length, mechanism.size(target, pods));
}

function checkHeaderRoutes(spec: ReleaseSpec, { target }: Workload, size: number): void {
  const index = spec.strategy?.canary?.steps?.findIndex(({ setHeaderRoute }) => setHeaderRoute) ?? -1;
  if (index < 0 || size !== 1) return;
  const cause = `would replace the only pod of ${nameOf(target)}, which serves everyone`;
  throw badField(["spec", "strategy", "canary", "steps", index], `${cause}; scale it up, or remove the step`);
}

/** An abort must be able to evict every pod. */
function checkBudgets({ allBudgets, pods }: Workload): void {
  for (const pod of pods) {
    const [first, second] = allBudgets.filter((budget) => covers(budget, pod));
    if (!first || !second) continue;
    const cause = `pod ${pod.metadata.name} is under both ${nameOf(first)} and ${second.metadata.name}, and Kubernetes evicts no such pod`;
    throw badField("spec.target.name", `${cause}; leave it under one`);
  }
}

function reachOf(
  proposal: Proposal,
  target: InPlaceTarget,
  preflight: Preflight,
  { main, also }: Chosen,
): Pick<Claim, "services" | "backends" | "tested" | "unpinnedService"> {
  if (!main || !isRouted(proposal.spec))
    return { services: [], unpinnedService: main?.metadata.name, tested: testedServices(proposal, preflight, main) };
  const services = [main, ...also];
  const hazard = services
    .map((each) => pinHazard(each, target, preflight, (pod) => isOwnedBy(pod, target)))
    .find(Boolean);
  if (hazard) throw badField("spec.service", hazard);
  return {
    services: services.map(({ metadata }) => metadata.name),
    backends: backendsOfService(proposal.metadata.namespace, main.metadata.name),
  };
}

function warningsAbout(workload: Workload, unpinned: readonly Service[]): string[] {
  const { target, strategy } = workload;
  const { partition = 0 } = strategy.rollingUpdate ?? {};
  const kept = partition > 0 ? `partition ${partition}` : strategy.type === ON_DELETE && ON_DELETE;
  const refusing = budgetsOf(workload).filter(({ status }) => !status?.disruptionsAllowed);
  return [
    ...(kept
      ? [`${nameOf(target)} has ${kept}. The Release replaces every pod all the same, and then sets that again.`]
      : []),
    ...refusing.map(
      (budget) => `${nameOf(budget)} allows no disruption now, and no ready pod is replaced until it does.`,
    ),
    ...unpinned.map(
      (service) => `${nameOf(service)} also selects the pods, and will reach the new version by pod count.`,
    ),
  ];
}
