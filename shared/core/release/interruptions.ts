import type { Ending } from "../../contract/release-status.ts";
import { isDeleting, nameOf } from "../kubernetes/objects.ts";
import { hashOf, isLive, type Observed, replicaSetsOf, serviceNamed } from "../model/observed.ts";
import { claimOf, describeTarget, type Release } from "../model/release.ts";
import { isBatonsOwn, isMarkedByOther, lastWriter } from "../ownership/marks.ts";
import { targetOf } from "../targets/index.ts";

type Cause = Omit<Ending, "at">;

/** The target is gone, or is no longer this Release's to change. */
export function targetLoss(release: Release, { target }: Observed): Cause | undefined {
  if (!target || isDeleting(target)) return { phase: "Aborted", reason: `${describeTarget(release)} was deleted.` };
  if (!isMarkedByOther(target, release.metadata.uid)) return undefined;
  return { phase: "Superseded", reason: `Another Release took ${nameOf(target)} after its mark was removed.` };
}

/** An outside change that no repair can make good. */
export function disturbance(release: Release, observed: Observed): Cause | undefined {
  const cause = targetLoss(release, observed) ?? targetOf(release).disturbance(release, observed);
  if (cause) return cause;
  const reason = canaryDamage(release, observed) ?? missingPart(release, observed) ?? takenPart(release, observed);
  return reason ? { phase: "Aborted", reason } : undefined;
}

function canaryDamage(release: Release, observed: Observed): string | undefined {
  const { canary: name, canaryHash } = claimOf(release);
  const { canary } = observed;
  if (!name) return undefined;
  if (!canary || isDeleting(canary))
    return `The canary, Deployment ${release.metadata.namespace}/${name}, was deleted.`;
  const edited = replicaSetsOf(observed, canary).some((each) => isLive(each) && hashOf(each) !== canaryHash);
  return edited ? `The template of the canary, ${nameOf(canary)}, was edited by ${lastWriter(canary)}.` : undefined;
}

function userServices(release: Release): string[] {
  const { services, previewService } = claimOf(release);
  return previewService ? [...services, previewService] : services;
}

export function missingPart(release: Release, observed: Observed): string | undefined {
  const { namespace } = release.metadata;
  const missing = userServices(release).find((name) => !serviceNamed(observed, name));
  if (missing) return `Service ${namespace}/${missing} was deleted.`;
  const { backends } = claimOf(release);
  if (!backends) return undefined;
  if (!observed.route) return "The route was deleted.";
  const { object, router } = observed.route;
  const pointsAt = (stable: string): boolean => router.share(object, { ...backends, stable }) !== undefined;
  if (pointsAt(backends.stable) || pointsAt(release.spec.target.name)) return undefined;
  return `${nameOf(object)} no longer points at Service ${namespace}/${backends.stable}.`;
}

export function takenPart(release: Release, observed: Observed): string | undefined {
  const services = userServices(release).map((name) => serviceNamed(observed, name));
  const taken = services.find((service) => service && isMarkedByOther(service, release.metadata.uid));
  if (taken) return `${nameOf(taken)} is held by another Release.`;
  const copy = serviceNamed(observed, claimOf(release).backends?.canary);
  return copy && !isBatonsOwn(copy) ? `${nameOf(copy)} is not Baton's.` : undefined;
}
