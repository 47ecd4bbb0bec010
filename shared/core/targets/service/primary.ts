import {
  anyServiceNamed,
  hasEndpoints,
  isSliceOf,
  readyEndpoints,
  servedPorts,
  serviceNamed,
} from "../../kubernetes/endpoints.ts";
import { nameOf, type Service, type ServiceSpec, withMetadata } from "../../kubernetes/objects.ts";
import { portable, respecified, serviceCopy } from "../../kubernetes/services.ts";
import { same } from "../../kubernetes/values.ts";
import type { Observed } from "../../model/observed.ts";
import { claimOf, isPromoting, type Release, templatesOf } from "../../model/release.ts";
import { pointsAt } from "../../model/router.ts";
import { type Edit, edit, markedEdit, markOf } from "../../ownership/edits.ts";
import { lastWriter, type MarkState, marked, markOn, markStateOn } from "../../ownership/marks.ts";
import type { HoldDriver } from "../driver.ts";

/** On the copy that serves a Service target's stable version: the target's name. */
export const PRIMARY_LABEL = "baton.dev/primary-of";

function service(observed: Observed): Service {
  return observed.target as Service;
}

function primaryName(release: Release): string {
  return claimOf(release).backends?.stable ?? "";
}

function writeTarget(
  release: Release,
  observed: Observed,
  hold: MarkState,
  spec: ServiceSpec = service(observed).spec,
): Edit[] {
  return markedEdit(service(observed), { ...service(observed), spec }, markOf(release, hold));
}

function writePrimary(release: Release, observed: Observed, hold: MarkState, spec: ServiceSpec): Edit[] {
  const primary = serviceNamed(observed, primaryName(release));
  if (primary) return markedEdit(primary, respecified(primary, spec), markOf(release, hold));
  const copy = serviceCopy(service(observed), primaryName(release), spec);
  const labels = { ...copy.metadata.labels, [PRIMARY_LABEL]: release.spec.target.name };
  return edit(undefined, marked(withMetadata(copy, { labels }), markOf(release, hold)));
}

/** `templates.stable` is the primary's spec, `held` the target's as it was found, and `next` that with the change. */
export const serviceHold: HoldDriver = {
  hold: (release, observed) => [
    ...writeTarget(release, observed, "open"),
    ...writePrimary(release, observed, "open", templatesOf(release).stable),
  ],

  isIntact: () => true,

  // The route moves to the primary for good, but not while that would leave it with no endpoints, or the wrong ones.
  routing(release, observed, backends) {
    const original = observed.target as Service | undefined;
    if (!original) return { backends };
    const primary = serviceNamed(observed, backends.stable);
    const replaces = original.metadata.name;
    // The endpoints of a left-over primary are at first still those of the version that it used to select.
    const preparing = pointsAt(observed.routes, backends, replaces) && release.status.step === undefined;
    const stale = preparing && endpointsLag(observed, backends.stable, release.metadata.uid);
    const usable = primary && !stale && (hasEndpoints(observed, backends.stable) || !hasEndpoints(observed, replaces));
    return {
      backends: usable ? { ...backends, replaces } : backends,
      copy: { original, spec: templatesOf(release).next },
    };
  },

  watchedServices: (release) => [release.spec.target.name, primaryName(release)],

  canaryGap: lostPort,

  disturbance(release, observed) {
    if (same(service(observed).spec, templatesOf(release).held)) return undefined;
    const reason = `${nameOf(service(observed))} was edited by ${lastWriter(service(observed))}.`;
    return { phase: "Superseded", reason, successor: true };
  },

  promotionHazard(release, observed) {
    const { backends, skipSteps } = claimOf(release);
    if (skipSteps) return undefined;
    if (hasEndpoints(observed, backends?.canary)) return lostPort(release, observed);
    return `Service ${release.metadata.namespace}/${backends?.canary} has no ready endpoints.`;
  },

  isPromoted: (release, observed) => markStateOn(service(observed), release.metadata.uid) === "promoted",

  promote(release, observed) {
    const { next } = templatesOf(release);
    const promoted = this.isPromoted(release, observed);
    // The new version may have lost its pods between the two writes.
    const serves = (name: string): boolean => hasEndpoints(observed, name);
    const stranding = promoted && !serves(release.spec.target.name) && serves(primaryName(release));
    return [
      ...writeTarget(release, observed, "promoted", promoted ? undefined : next),
      ...(stranding ? [] : writePrimary(release, observed, "promoted", next)),
    ];
  },

  runsNext: (release, observed) => same(portable(service(observed).spec), portable(templatesOf(release).next)),

  revert(release, observed) {
    const { stable, held } = templatesOf(release);
    // Under any other mark the promotion was not written, so a target that has the new spec got it from its owner.
    const written = (markStateOn(service(observed), release.metadata.uid) ?? "promoted") === "promoted";
    const restores = written && release.spec.change && this.runsNext(release, observed);
    return [
      ...writePrimary(release, observed, "reverting", stable),
      ...writeTarget(release, observed, "reverting", restores ? held : undefined),
    ];
  },

  abandon(release, observed) {
    const primary = serviceNamed(observed, primaryName(release));
    // The marks may have come off just before the abort came.
    const promoted = primary && same(portable(primary.spec), portable(templatesOf(release).next));
    const ours = primary && (promoted || markStateOn(primary, release.metadata.uid) !== undefined);
    return ours ? writePrimary(release, observed, "reverting", templatesOf(release).stable) : [];
  },

  rolloutWait(release, observed) {
    const primary = primaryName(release);
    const promoting = isPromoting(release);
    // The primary is left on the old pods for as long as the new version has none.
    const wanted = readyEndpoints(observed, release.spec.target.name);
    const stale = promoting && [...readyEndpoints(observed, primary)].some((pod) => !wanted.has(pod));
    const behind = [primary, release.spec.target.name].some((name) =>
      endpointsLag(observed, name, release.metadata.uid),
    );
    return behind || stale || !hasEndpoints(observed, primary)
      ? { why: `Waiting for ready endpoints behind Service ${release.metadata.namespace}/${primary}.`, on: "endpoints" }
      : undefined;
  },

  serves: (release, observed) => hasEndpoints(observed, primaryName(release)),

  giveBack: (release, observed) => writeTarget(release, observed, "returned"),
};

const MANAGED_BY_LABEL = "endpointslice.kubernetes.io/managed-by";

const SLICE_CONTROLLER = "endpointslice-controller.k8s.io";

/** Kubernetes copies a Service's labels to its slices, so the mark there tells which selector they were made for. */
function endpointsLag(observed: Observed, name: string | undefined, owner: string): boolean {
  const service = anyServiceNamed(observed, name);
  if (!service?.spec.selector || service.spec.type === "ExternalName") return false;
  return observed.endpoints
    .filter((slice) => isSliceOf(slice, service) && slice.metadata.labels?.[MANAGED_BY_LABEL] === SLICE_CONTROLLER)
    .some((slice) => markOn(slice, owner) !== markOn(service, owner));
}

/** Names a port on which a Service target's primary reaches ready pods and its canary does not. */
function lostPort(release: Release, observed: Observed): string | undefined {
  const { backends } = claimOf(release);
  const canary = serviceNamed(observed, backends?.canary);
  if (!canary || canary.spec.type === "ExternalName") return undefined;
  const served = servedPorts(observed, backends?.canary);
  const lost = servedPorts(observed, backends?.stable).find((port) => !served.includes(port));
  return lost === undefined
    ? undefined
    : `${nameOf(canary)} reaches no ready pod on port ${lost}; check its targetPort.`;
}
