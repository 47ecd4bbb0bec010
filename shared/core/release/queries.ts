import type { Watched } from "../../contract/release-status.ts";
import { SERVICE_NAME_LABEL } from "../kubernetes/endpoints.ts";
import { KINDS, type Query } from "../kubernetes/kinds.ts";
import { OWNER_LABEL } from "../kubernetes/names.ts";
import type { PodTemplate } from "../kubernetes/objects.ts";
import { changesAddress } from "../kubernetes/reachability.ts";
import { hasJobs } from "../model/analyses.ts";
import type { Observed, Revisions } from "../model/observed.ts";
import { claimOf, exposureOf, isInPlace, isPromoting, type Release, servicePairOf } from "../model/release.ts";
import { driverOf, sidesOf, wasHandedOver } from "../targets/index.ts";
import { STAGES } from "./stages/index.ts";
import type { Read } from "./stages/stage.ts";

export type Queries = Readonly<
  Partial<Record<Exclude<Watched, "route"> | keyof Revisions | "allServices" | "autoscaler" | "jobs", Query>>
> & {
  readonly services: readonly Query[];
  readonly budgets: readonly Query[];
};

export function reads({ status }: Release, read: Read): boolean {
  const { reads, readsInPlace = [] } = STAGES[status.stage];
  // After a promotion no pin is waited for.
  if (read === "pinnedEndpoints" && status.ending?.phase === "Succeeded") return false;
  return reads.includes(read) || (isInPlace(status.claim) && readsInPlace.includes(read));
}

/** Where the objects are that the Release's claim names and that its stage reads. */
export function queriesFor(release: Release): Queries {
  const { namespace } = release.metadata;
  const { autoscaler, budgets = [], previewService, services } = claimOf(release);
  const backends = servicePairOf(claimOf(release));
  const driver = driverOf(release);
  const { stable, next } = release.status.templates ?? {};
  const behind = distinct([
    backends?.canary,
    ...(driver.watchedServices?.(release) ?? []),
    ...(reads(release, "pinnedEndpoints") ? services : []),
  ]);
  const needsAll =
    (reads(release, "selectingServices") && release.spec.keepCanary) ||
    (reads(release, "dependentServices") && driver.pods && changesAddress(stable as PodTemplate, next as PodTemplate));
  const serviceNames = distinct([...services, previewService, backends?.stable, backends?.canary]);
  const slices = `${SERVICE_NAME_LABEL} in (${behind.join(",")})`;
  return {
    target: { kind: driver.kind, namespace, name: release.spec.target.name },
    ...driver.pods?.queries(release),
    endpoints: behind.length > 0 ? { kind: KINDS.EndpointSlice, namespace, labels: slices } : undefined,
    allServices: needsAll ? { kind: KINDS.Service, namespace, labels: `!${OWNER_LABEL}` } : undefined,
    autoscaler: autoscaler?.countsCanary
      ? { kind: KINDS.HorizontalPodAutoscaler, namespace, name: autoscaler.name }
      : undefined,
    jobs: hasJobs(release.spec)
      ? { kind: KINDS.Job, namespace, labels: `${OWNER_LABEL}=${release.metadata.uid}` }
      : undefined,
    budgets: budgets.map((name) => ({ kind: KINDS.PodDisruptionBudget, namespace, name })),
    services: serviceNames.map((name) => ({ kind: KINDS.Service, namespace, name })),
  };
}

/** A canary that is short of pods has them read in every stage, so that the status can say why. */
export function readsCanaryPods(release: Release, observed: Observed): boolean {
  const { claim, ending } = release.status;
  if (isInPlace(claim)) return true;
  // They are the target's own by now.
  if (ending?.phase === "Succeeded" && wasHandedOver(release, observed)) return false;
  const { available = 0, desired = 0 } = sidesOf(release, observed).canary ?? {};
  // With no route traffic moves by a pin, and only the pods tell whose endpoints the Service has.
  const checksPin = reads(release, "pinnedEndpoints") && !claim?.backends;
  return available < desired || checksPin || reads(release, "canaryPods");
}

/** Whether a target whose pods are replaced in place has a gap, of which only its Events tell the cause. */
export function lacksPods(release: Release, observed: Observed): boolean {
  return isInPlace(release.status.claim) && (observed.pods?.length ?? 0) < (sidesOf(release, observed).total ?? 0);
}

function distinct(names: readonly (string | undefined)[]): string[] {
  return [...new Set(names)].filter((name) => name !== undefined);
}

/** The Services that will get traffic once this stage is over. */
export function nextBackends(release: Release): string[] {
  const { backends } = claimOf(release);
  const weight = isPromoting(release) ? 0 : exposureOf(release, release.status.step).weight;
  return distinct([weight < 100 ? backends?.stable : undefined, weight > 0 ? backends?.canary : undefined]);
}
