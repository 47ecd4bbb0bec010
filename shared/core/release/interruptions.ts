import type { Ending } from "../../contract/release-status.ts";
import { serviceNamed } from "../kubernetes/endpoints.ts";
import { isDeleting, nameOf } from "../kubernetes/objects.ts";
import type { Instant } from "../kubernetes/time.ts";
import type { Decision } from "../model/decision.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, describeTarget, type Release } from "../model/release.ts";
import { isBatonsOwn, isMarkedByOther } from "../ownership/marks.ts";
import { driverOf } from "../targets/index.ts";
import { canaryServiceOf } from "../traffic/canary-service.ts";
import { routeLoss } from "../traffic/routes.ts";
import { hurryIfStableCutOff } from "./fronts.ts";
import { abort, beginAbort } from "./transitions.ts";

type Cause = Omit<Ending, "at">;

/** The target is gone, or is no longer this Release's to change. */
export function targetLoss(release: Release, { target }: Observed): Cause | undefined {
  if (!target || isDeleting(target)) return { phase: "Aborted", reason: `${describeTarget(release)} was deleted.` };
  if (!isMarkedByOther(target, release.metadata.uid)) return undefined;
  return { phase: "Superseded", reason: `Another Release took ${nameOf(target)} after its mark was removed.` };
}

function userServices(release: Release): string[] {
  const { services, previewService } = claimOf(release);
  return previewService ? [...services, previewService] : services;
}

export function missingPart(release: Release, observed: Observed): string | undefined {
  const { namespace } = release.metadata;
  const missing = userServices(release).find((name) => !serviceNamed(observed, name));
  return missing ? `Service ${namespace}/${missing} was deleted.` : routeLoss(release, observed);
}

export function takenPart(release: Release, observed: Observed): string | undefined {
  const services = userServices(release).map((name) => serviceNamed(observed, name));
  const taken = services.find((service) => service && isMarkedByOther(service, release.metadata.uid));
  if (taken) return `${nameOf(taken)} is held by another Release.`;
  const copies = [canaryServiceOf(release, observed), ...(observed.routeCopies ?? [])];
  const foreign = copies.find((copy) => copy && !isBatonsOwn(copy));
  return foreign && `${nameOf(foreign)} is not Baton's.`;
}

/** Ends the Release after an outside change that no repair can make good. */
export function abortIfDisturbed(release: Release, observed: Observed, now: Instant): Decision | undefined {
  const driver = driverOf(release);
  const cause = targetLoss(release, observed) ?? driver.disturbance(release, observed);
  if (cause) return beginAbort(release, cause, now);
  const reason =
    driver.pods?.canaryDamage?.(release, observed) ?? missingPart(release, observed) ?? takenPart(release, observed);
  return reason ? abort(release, reason, now) : hurryIfStableCutOff(release, observed);
}
