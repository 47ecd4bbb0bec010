// Which Services a Release of a workload takes, and whether they can be pinned.

import { badField, type FieldPath } from "../../contract/problems.ts";
import { serviceNamed } from "../kubernetes/endpoints.ts";
import { isDeleting, nameOf, type Pod, type Service } from "../kubernetes/objects.ts";
import { matchesSelector, PIN_LABELS, selects } from "../kubernetes/selectors.ts";
import { hasJobs } from "../model/analyses.ts";
import type { Preflight, Proposal } from "../model/preflight.ts";
import { type Backends, backendsOfService, reaches, type Subset } from "../model/router.ts";
import { isRouted } from "../model/settings.ts";
import { needsPin } from "../model/steps.ts";
import { markOwners, markStateOn } from "../ownership/marks.ts";
import type { Templated } from "./pod-template.ts";

export interface Chosen {
  readonly main?: Service;
  readonly also: readonly Service[];
  readonly preview?: Service;
  /** They select the target's pods too, and are left alone. */
  readonly others: readonly Service[];
}

export function chooseServices(
  proposal: Proposal,
  target: Templated,
  preflight: Pick<Preflight, "services" | "routes">,
): Chosen {
  const { spec, metadata } = proposal;
  const selecting = preflight.services.filter((service) => selects(service, target.spec.template.metadata?.labels));
  const named = (name: string, path: FieldPath): Service => {
    const service = serviceNamed(preflight, name);
    if (service && selecting.includes(service)) return service;
    const cause = service ? `does not select the pods of ${nameOf(target)}` : "does not exist";
    throw badField(path, `Service ${metadata.namespace}/${name} ${cause} (these select them: ${names(selecting)})`);
  };
  const previewName = spec.strategy?.blueGreen?.previewService;
  const preview = previewName ? named(previewName, ["spec", "strategy", "blueGreen", "previewService"]) : undefined;
  const also = (spec.alsoPin ?? []).map((name, index) => named(name, ["spec", "alsoPin", index]));
  const candidates = selecting.filter((service) => service !== preview && !also.includes(service));
  const main = spec.service
    ? named(spec.service, ["spec", "service"])
    : defaultService(proposal, candidates, preflight);
  const all = [main, preview, ...also].filter(Boolean);
  if (new Set(all).size < all.length) throw badField("spec", "service, alsoPin and previewService must all differ");
  return { main, also, preview, others: candidates.filter((service) => service !== main) };
}

function defaultService(
  proposal: Proposal,
  candidates: Service[],
  { routes }: Pick<Preflight, "routes">,
): Service | undefined {
  const { spec, metadata } = proposal;
  const routed = candidates.filter(({ metadata: { name } }) =>
    routes.some((route) => reaches(route, backendsOfService(metadata.namespace, name))),
  );
  const likely = routed.length > 0 ? routed : candidates;
  if (likely.length === 1) return likely[0];
  if (likely.length > 1 && (needsPin(proposal) || spec.alsoPin?.length)) {
    throw badField("spec.service", `several Services select the pods (${names(likely)}); name the one to use`);
  }
  if (isRouted(spec) || spec.strategy?.blueGreen) {
    throw badField("spec.service", `no Service selects the pods of ${spec.target.name}, and this strategy needs one`);
  }
  return undefined;
}

/** Why pinning the Service would do harm, with the fix. */
export function pinHazard(
  service: Service,
  target: Templated,
  preflight: Preflight,
  isOwn: (pod: Pod) => boolean,
  subsets?: readonly Subset[],
): string | undefined {
  const pinnedByBaton = markOwners(service).some((owner) => markStateOn(service, owner) !== "open");
  const label = PIN_LABELS.find((each) => service.spec.selector?.[each] !== undefined);
  if (label && !pinnedByBaton) return `${nameOf(service)} already selects by ${label}; remove that from its selector`;
  const foreign = preflight.servicePods[service.metadata.name]?.find((pod) => {
    const serving = !isDeleting(pod) && pod.status?.phase !== "Succeeded" && pod.status?.phase !== "Failed";
    const pinned = subsets?.some(({ labels }) => matchesSelector({ matchLabels: labels }, pod.metadata.labels)) ?? true;
    return serving && pinned && !isOwn(pod);
  });
  return (
    foreign &&
    `${nameOf(service)} also selects pod ${foreign.metadata.name} of another workload, which pinning would cut off; give ${nameOf(target)} a ${subsets ? "subset" : "Service"} of its own`
  );
}

/** A Job needs a Service that reaches the canary alone, also where no route does. */
export function testedServices(
  { spec, metadata }: Proposal,
  preflight: Preflight,
  main: Service | undefined,
): Backends | undefined {
  const pair = main && hasJobs(spec) ? backendsOfService(metadata.namespace, main.metadata.name) : undefined;
  const taken = pair && serviceNamed(preflight, pair.canary);
  if (taken)
    throw badField(
      "spec.service",
      `${nameOf(taken)} exists and is not Baton's, and the canary needs that name; rename it`,
    );
  return pair;
}

function names(services: readonly Service[]): string {
  return services.map(({ metadata }) => metadata.name).join(", ") || "none";
}
