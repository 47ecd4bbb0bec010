import { badField } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import { serviceNamed } from "../../kubernetes/endpoints.ts";
import { serviceCopyName } from "../../kubernetes/names.ts";
import { nameOf, type Service, type ServiceSpec } from "../../kubernetes/objects.ts";
import { portable } from "../../kubernetes/services.ts";
import { same } from "../../kubernetes/values.ts";
import type { Preflight, Proposal } from "../../model/preflight.ts";
import { asFound, type ValidClaim } from "../../model/preflight.ts";
import { pointsAt } from "../../model/router.ts";
import { isRouted, subsetRuleName } from "../../model/settings.ts";
import { PRIMARY_LABEL } from "./primary.ts";

export function validateService(proposal: Proposal, target: Service, preflight: Preflight): ValidClaim {
  const { name } = target.metadata;
  const { namespace } = proposal.metadata;
  const backends = { namespace, stable: serviceCopyName(name, "primary"), canary: serviceCopyName(name, "canary") };
  const primary = serviceNamed(preflight, backends.stable);
  if (primary && primary.metadata.labels?.[PRIMARY_LABEL] !== name) {
    throw badField("spec.target.name", `${nameOf(primary)} exists and is not Baton's, and the primary needs that name`);
  }
  const direct = pointsAt(preflight.routes, backends, name);
  // Stable is what the route reaches. A primary that it has been taken off is a leftover, whatever that selects.
  const stable = portable((direct ? target : (primary ?? target)).spec);
  const both = primary && direct && pointsAt(preflight.routes, backends, backends.stable);
  if (both && !same(portable(primary.spec), stable)) {
    const cause = `the route points at both ${nameOf(target)} and ${backends.stable}, which differ, so neither is stable`;
    throw badField("spec.router", `${cause}; point all of its rules at one of them`);
  }
  const next = withoutDryRunAllocations(proposal, target, ((preflight.changed as Service | undefined) ?? target).spec);
  checkCopyable(target, stable, next);
  const identical = same(portable(next), stable);
  return {
    claim: { targetUid: target.metadata.uid ?? "", services: [], backends },
    templates: { stable, next, held: target.spec },
    warnings: [],
    backends: { ...backends, replaces: name },
    found: {
      workload: asFound(target, { spec: target.spec }),
      service: primary && asFound(primary, { spec: primary.spec }),
    },
    identical,
    nothingToDo: identical && primary !== undefined && !direct && same(next, target.spec),
  };
}

function checkCopyable(target: Service, stable: ServiceSpec, next: ServiceSpec): void {
  const refuse = (message: string): never => {
    throw badField("spec.target.name", `${nameOf(target)} ${message}`);
  };
  const specs = [stable, next].filter(({ type }) => type !== "ExternalName");
  if (specs.some(({ selector }) => !selector)) refuse("has no selector, so a copy of it would have no endpoints");
  if (new Set(specs.map(({ clusterIP }) => clusterIP === "None")).size > 1) {
    refuse(
      "and its primary differ in being headless, which cannot be changed; point the route at it and delete the primary",
    );
  }
  const lost = stable.ports?.find(({ port }) => !next.ports?.some((each) => each.port === port));
  if (lost) refuse(`would lose port ${lost.port}, which the route may use; keep it, and change targetPort instead`);
}

/** A dry run makes up the addresses and node ports that a real write would be given. */
function withoutDryRunAllocations({ spec }: Proposal, target: Service, next: ServiceSpec): ServiceSpec {
  const asked = (spec.change?.patch?.spec ?? {}) as ServiceSpec;
  const known = [...(target.spec.ports ?? []), ...(asked.ports ?? [])];
  const ports = next.ports?.map((port) =>
    known.some((each) => each.nodePort === port.nodePort && (each.port === port.port || each.name === port.name))
      ? port
      : { ...port, nodePort: undefined },
  );
  const madeUp = (field: string): boolean => target.spec[field] === undefined && asked[field] === undefined;
  const dropped = ["clusterIP", "clusterIPs", "healthCheckNodePort"].filter(madeUp).map((field) => [field, undefined]);
  return { ...next, ports, ...Object.fromEntries(dropped) };
}

const POD_SETTINGS = [
  "service",
  "alsoPin",
  "canaryMetadata",
  "minCanaryReplicas",
  "readinessTolerance",
  "keepCanary",
  "allowOverlap",
  "promotion",
] as const;

export function checkServiceSpec(spec: ReleaseSpec): void {
  const misplaced = POD_SETTINGS.find((name) => spec[name] !== undefined);
  if (misplaced)
    throw badField(["spec", misplaced], "is about pods, which a Service target does not manage; remove it");
  if (spec.change?.images) throw badField("spec.change.images", "a Service has no images; use change.patch");
  if (spec.strategy?.blueGreen) throw badField("spec.strategy.blueGreen", "a Service target takes a canary strategy");
  if (!isRouted(spec)) throw badField("spec.router", "is required for a Service target, to split between its copies");
  if (subsetRuleName(spec))
    throw badField("spec.router", "a Service target has no pods to put in subsets; remove destinationRule");
  const scaling = spec.strategy?.canary?.steps.findIndex((step) => step.setCanaryScale) ?? -1;
  if (scaling < 0) return;
  throw badField(
    ["spec", "strategy", "canary", "steps", scaling, "setCanaryScale"],
    "a Service target has no pods to scale; remove the step",
  );
}
