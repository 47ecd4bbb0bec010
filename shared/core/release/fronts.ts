// The Services in front of a target, when an edit has changed them along with its pods.

import { serviceNamed } from "../kubernetes/endpoints.ts";
import { nameOf, type PodTemplate, type Service } from "../kubernetes/objects.ts";
import { stableCutOff } from "../kubernetes/reachability.ts";
import { isLive } from "../kubernetes/workloads.ts";
import { act, type Decision, type Effect, update } from "../model/decision.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release, templatesOf, withStatus } from "../model/release.ts";
import { markOwners } from "../ownership/marks.ts";
import { triggerStateOf } from "../ownership/trigger-labels.ts";
import type { TargetRevisions } from "../targets/driver.ts";
import { driverFor } from "../targets/index.ts";
import { type Fronted, frontedBy, reaching } from "../traffic/stand-in.ts";

/** Undefined for a target that is not armed, or whose pods are replaced in place. */
export function frontedPods({ target, replicaSets }: TargetRevisions): Fronted | undefined {
  const { mode } = triggerStateOf(target);
  const { pods } = driverFor(target);
  if (pods?.inPlace) return undefined;
  const { labels: held, matchLabels = {} } = pods?.describe(target) ?? {};
  const running = replicaSets.filter(isLive).map(({ spec }) => spec.template.metadata?.labels);
  return (
    mode && { name: target.metadata.name, mode, matchLabels, held, running, claimed: markOwners(target).length > 0 }
  );
}

/** The Services as the target's trigger wants them, in the same order. */
export function frontsOf(workload: TargetRevisions, services: readonly Service[]): readonly Service[] {
  const pods = frontedPods(workload);
  return pods ? services.map((service) => reaching(service, pods)) : services;
}

export function syncFronts(workload: TargetRevisions, services: readonly Service[]): Effect[] {
  return frontsOf(workload, services).flatMap((wanted, index) => update(services[index] as Service, wanted));
}

/**
 * Skips the steps if the Service has been edited to reach the new version alone. Every request to stable fails then, an
 * abort would make that last, and only the promotion ends it.
 */
export function hurryIfStableCutOff(release: Release, observed: Observed): Decision | undefined {
  const { orders, warnings = [] } = release.status;
  const service = serviceNamed(observed, claimOf(release).services[0]);
  const { stable, next } = templatesOf(release) as Record<"stable" | "next", PodTemplate>;
  const cause = service && !orders.full && stableCutOff(service, stable, next);
  // An armed Service is about to get a stand-in for its selector.
  if (!service || !cause || (cause === "selector" && frontedBy(service))) return undefined;
  const message = `${nameOf(service)} no longer reaches stable's pods, as its ${cause} fits only the new version. Requests fail until that is ready, so the steps are skipped.`;
  return act(
    withStatus(release, { message, orders: { ...orders, full: true }, warnings: [message, ...warnings].slice(0, 10) }),
    [],
  );
}
