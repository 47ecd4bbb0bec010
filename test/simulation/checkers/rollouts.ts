// What a write does to the version that the target itself runs.

import { isBatonsOwn } from "../../../shared/core/ownership/marks.ts";
import type { Deployment } from "../../model/kinds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { InPlaceApp } from "../in-place/app.ts";
import type { Change } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { NAME, versionOf } from "../scenarios/manifests.ts";
import { PRIMARY_SERVICE, routingOf } from "./traffic.ts";

function rollsTo(object: KubeObject | undefined): string | undefined {
  return (object as Deployment | undefined)?.spec.paused ? undefined : versionOf(object);
}

/** The object whose spec decides what stable is: a target Deployment, or a Service target's primary. */
export function decidesStable({ app, object }: Change): boolean {
  return app.shape.kind === "Deployment"
    ? app.isTarget(object)
    : object.metadata.name === PRIMARY_SERVICE && object.kind === "Service";
}

/** The version that this write lets stable move to, by a new template or by unpausing. */
export function released(change: Change): string | undefined {
  const version = decidesStable(change) ? rollsTo(change.after) : undefined;
  return version === rollsTo(change.before) ? undefined : version;
}

/** How many pods this write adds to a canary. Negative if it takes some away. */
export function canaryGrowth({ object, before, after }: Change): number {
  if (object.kind !== "Deployment" || !isBatonsOwn(object)) return 0;
  const size = (state: KubeObject | undefined): number => (state as Deployment | undefined)?.spec.replicas ?? 0;
  return size(after) - size(before);
}

/** What serves as stable: the Services that the route reaches, or the target's pods or live ReplicaSets, or at 0 all its revisions. */
export function runningVersions(app: App): string[] {
  if (app.shape.kind === "Service") {
    const reached = [NAME, PRIMARY_SERVICE].filter((name) => routingOf(app.route).weights.has(name));
    const services = (reached.length > 0 ? reached : [PRIMARY_SERVICE]).map((name) => app.get("Service", name));
    return services.map((service) => versionOf(service ?? app.target) ?? "");
  }
  if (app instanceof InPlaceApp) {
    const { pods } = app;
    const templates = pods.length > 0 ? pods : app.list("ControllerRevision").map(({ data }) => data);
    return [...new Set(templates.map((each) => versionOf(each) ?? ""))];
  }
  const sets = app.replicaSetsOf(app.target);
  const live = sets.filter(({ spec }) => spec.replicas > 0);
  return (live.length > 0 ? live : sets).map((set) => versionOf(set) ?? "");
}

/** What a claim may take for stable. */
export function stableVersions(app: App): string[] {
  const last = app instanceof InPlaceApp ? app.lastServed : undefined;
  return [...runningVersions(app), ...(last ? [last] : [])];
}
