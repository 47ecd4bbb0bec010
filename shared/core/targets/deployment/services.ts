import { badField, type FieldPath } from "../../../contract/problems.ts";
import { serviceNamed } from "../../kubernetes/endpoints.ts";
import { type Deployment, HASH_LABEL, isDeleting, nameOf, ownerName, type Service } from "../../kubernetes/objects.ts";
import { matchesSelector, selects } from "../../kubernetes/selectors.ts";
import type { Preflight, Proposal } from "../../model/preflight.ts";
import { backendsOfService, reaches, type Subset } from "../../model/router.ts";
import { isRouted } from "../../model/settings.ts";
import { needsPin } from "../../model/steps.ts";
import { markOwners, markStateOn } from "../../ownership/marks.ts";

export interface Chosen {
  readonly main?: Service;
  readonly also: readonly Service[];
  readonly preview?: Service;
  /** They select the target's pods too, and are left alone. */
  readonly others: readonly Service[];
}

export function chooseServices(
  proposal: Proposal,
  target: Deployment,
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
  target: Deployment,
  preflight: Preflight,
  subsets?: readonly Subset[],
): string | undefined {
  const pinnedByBaton = markOwners(service).some((owner) => markStateOn(service, owner) !== "open");
  if (service.spec.selector?.[HASH_LABEL] !== undefined && !pinnedByBaton) {
    return `${nameOf(service)} already selects by ${HASH_LABEL}; remove that from its selector`;
  }
  const canaries = [
    ...preflight.releases.map(({ status }) => status?.claim?.canary),
    ...preflight.leftovers.objects.map(({ metadata }) => metadata.name),
  ];
  const owners = [target.metadata.name, ...canaries].filter((name) => name !== undefined);
  const foreign = preflight.servicePods[service.metadata.name]?.find((pod) => {
    const serving = !isDeleting(pod) && pod.status?.phase !== "Succeeded" && pod.status?.phase !== "Failed";
    const replicaSet = preflight.replicaSets.find(({ metadata }) => metadata.name === ownerName(pod));
    // A ReplicaSet that is newer than the survey, or already gone, is known by its name.
    const deployment = replicaSet ? ownerName(replicaSet) : ownerName(pod)?.replace(/-[^-]+$/, "");
    const pinned = subsets?.some(({ labels }) => matchesSelector({ matchLabels: labels }, pod.metadata.labels)) ?? true;
    return serving && pinned && !(deployment && owners.includes(deployment));
  });
  return (
    foreign &&
    `${nameOf(service)} also selects pod ${foreign.metadata.name} of another workload, which pinning would cut off; give ${nameOf(target)} a ${subsets ? "subset" : "Service"} of its own`
  );
}

function names(services: readonly Service[]): string {
  return services.map(({ metadata }) => metadata.name).join(", ") || "none";
}
