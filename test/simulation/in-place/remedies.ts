import { MINUTE } from "../../../shared/contract/duration.ts";
import { markOwners } from "../../../shared/core/ownership/marks.ts";
import type { Remedy } from "../actors/on-call.ts";
import { isOver } from "../ledger.ts";
import { versionOf } from "../scenarios/manifests.ts";
import type { Simulation } from "../simulation.ts";
import { type InPlaceApp, isBroken } from "./app.ts";

/** Each acts only if the message is true, so a Release that gives a false reason still fails to end. */
export const IN_PLACE_REMEDIES: readonly (readonly [RegExp, Remedy])[] = [
  [/has no pods to replace/, (_, app) => grow(app as InPlaceApp)],
  [/allows no disruption/, (_, app) => liftBudget(app as InPlaceApp)],
  [
    /Going back: .* Waiting(, as| for pod \S+ to start)/,
    (_, app, name) => giveUpOn(app as InPlaceApp, stableOf(app as InPlaceApp, name)),
  ],
  [/earlier Release left .* Waiting, as/, (_, app) => giveUpOn(app as InPlaceApp, versionOf(app.target))],
  [/Delete those of the versions that you do not want/, (_, app) => keepOnly(app as InPlaceApp, versionOf(app.target))],
];

/** The sweep has no status in which to say that a budget holds it up. */
export function liftBudgetForSweep(sim: Simulation, app: InPlaceApp): void {
  if (app.target && markOwners(app.target).length > 0 && sim.ledger.entries.every(isOver)) liftBudget(app);
  sim.time.after(5 * MINUTE, () => liftBudgetForSweep(sim, app));
}

function grow(app: InPlaceApp): void {
  if (app.slots.length > 0) return;
  app.meddle("pods");
  if (app.shape.kind === "StatefulSet") app.scale(2);
  else app.addNode();
}

function liftBudget(app: InPlaceApp): void {
  for (const budget of app.list("PodDisruptionBudget")) {
    if (budget.status.disruptionsAllowed > 0) continue;
    app.meddle("budget");
    app.delete(budget);
  }
}

function stableOf(app: InPlaceApp, name: string): string | undefined {
  return versionOf(app.releases.find(({ metadata }) => metadata.name === name)?.status?.templates?.stable);
}

/** Stable's own pods cannot get ready, so only a person may decide to stop the pods that serve. */
function giveUpOn(app: InPlaceApp, stable: string | undefined): void {
  if (isBroken(stable)) keepOnly(app, stable);
}

function keepOnly(app: InPlaceApp, version: string | undefined): void {
  app.meddle("pods");
  for (const pod of app.pods) if (versionOf(pod) !== version) app.delete(pod);
}
