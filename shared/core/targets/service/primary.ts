import { nameOf, type Service, type ServiceSpec, withMetadata } from "../../kubernetes/objects.ts";
import { same } from "../../kubernetes/values.ts";
import { endpointsLag, hasEndpoints, readyEndpoints, serviceNamed, type World } from "../../model/observed.ts";
import { claimOf, type Release, templatesOf } from "../../model/release.ts";
import { portable, respecified, serviceCopy } from "../../ownership/copies.ts";
import { type Edit, edit, heldEdit, markOf } from "../../ownership/edits.ts";
import { type Hold, holdOn, lastWriter, marked } from "../../ownership/marks.ts";
import { lostPort } from "../../traffic/readiness.ts";
import type { Target } from "../driver.ts";

/** On the copy that serves a Service target's stable version: the target's name. */
export const PRIMARY_LABEL = "baton.dev/primary-of";

function service(world: World): Service {
  return world.target as Service;
}

function primaryName(release: Release): string {
  return claimOf(release).backends?.stable ?? "";
}

function writeTarget(release: Release, world: World, hold: Hold, spec: ServiceSpec = service(world).spec): Edit[] {
  return heldEdit(service(world), { ...service(world), spec }, markOf(release, hold));
}

function writePrimary(release: Release, world: World, hold: Hold, spec: ServiceSpec): Edit[] {
  const primary = serviceNamed(world, primaryName(release));
  if (primary) return heldEdit(primary, respecified(primary, spec), markOf(release, hold));
  const copy = serviceCopy(service(world), primaryName(release), spec);
  const labels = { ...copy.metadata.labels, [PRIMARY_LABEL]: release.spec.target.name };
  return edit(undefined, marked(withMetadata(copy, { labels }), markOf(release, hold)));
}

/** `templates.stable` is the primary's spec, `held` the target's as it was found, and `next` that with the change. */
export const serviceTarget: Target = {
  hold: (release, world) => [
    ...writeTarget(release, world, "open"),
    ...writePrimary(release, world, "open", templatesOf(release).stable),
  ],

  isIntact: () => true,

  clearRevisions: () => [],

  disturbance(release, world) {
    if (same(service(world).spec, templatesOf(release).held)) return undefined;
    const reason = `${nameOf(service(world))} was edited by ${lastWriter(service(world))}.`;
    return { phase: "Superseded", reason, successor: true };
  },

  promotionHazard(release, world) {
    const { backends, skipSteps } = claimOf(release);
    if (skipSteps) return undefined;
    if (hasEndpoints(world, backends?.canary)) return lostPort(release, world);
    return `Service ${release.metadata.namespace}/${backends?.canary} has no ready endpoints.`;
  },

  isPromoted: (release, world) => holdOn(service(world), release.metadata.uid) === "promoted",

  promote(release, world) {
    const { next } = templatesOf(release);
    const promoted = this.isPromoted(release, world);
    // The new version may have lost its pods between the two writes.
    const serves = (name: string): boolean => hasEndpoints(world, name);
    const stranding = promoted && !serves(release.spec.target.name) && serves(primaryName(release));
    return [
      ...writeTarget(release, world, "promoted", promoted ? undefined : next),
      ...(stranding ? [] : writePrimary(release, world, "promoted", next)),
    ];
  },

  runsNext: (release, world) => same(portable(service(world).spec), portable(templatesOf(release).next)),

  revert(release, world) {
    const { stable, held } = templatesOf(release);
    // Under any other mark the promotion was not written, so a target that has the new spec got it from its owner.
    const written = (holdOn(service(world), release.metadata.uid) ?? "promoted") === "promoted";
    return [
      ...writePrimary(release, world, "reverting", stable),
      ...writeTarget(
        release,
        world,
        "reverting",
        written && release.spec.change && this.runsNext(release, world) ? held : undefined,
      ),
    ];
  },

  abandon(release, world) {
    const primary = serviceNamed(world, primaryName(release));
    const ours = primary && holdOn(primary, release.metadata.uid) !== undefined;
    return ours ? writePrimary(release, world, "reverting", templatesOf(release).stable) : [];
  },

  rolloutLag(release, world) {
    const primary = primaryName(release);
    const promoting = release.status.stage === "promote";
    // The primary is left on the old pods for as long as the new version has none.
    const wanted = readyEndpoints(world, release.spec.target.name);
    const stale = promoting && [...readyEndpoints(world, primary)].some((pod) => !wanted.has(pod));
    const behind = [primary, release.spec.target.name].some((name) => endpointsLag(world, name, release.metadata.uid));
    return behind || stale || !hasEndpoints(world, primary)
      ? { why: `Waiting for ready endpoints behind Service ${release.metadata.namespace}/${primary}.`, on: "endpoints" }
      : undefined;
  },

  serves: (release, world) => hasEndpoints(world, primaryName(release)),

  giveBack: (release, world) => writeTarget(release, world, "returned"),
};
