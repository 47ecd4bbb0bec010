import { SECOND } from "../../../shared/contract/duration.ts";
import { markOwners } from "../../../shared/core/ownership/marks.ts";
import type { Actor } from "../actors/actor.ts";
import { ambusher } from "../actors/ambusher.ts";
import { archivist } from "../actors/archivist.ts";
import { committer } from "../actors/committer.ts";
import { developer } from "../actors/developer.ts";
import { onCall } from "../actors/on-call.ts";
import { operator } from "../actors/operator.ts";
import { outsider } from "../actors/outsider.ts";
import { steward } from "../actors/steward.ts";
import { conclude, type Result, weather } from "../run.ts";
import type { Shape } from "../scenarios/app.ts";
import { Simulation } from "../simulation.ts";
import { holdInPlace, keepHeldEditsPods } from "./admission.ts";
import type { InPlaceApp } from "./app.ts";
import { inPlaceCheckers } from "./checkers/index.ts";
import { IN_PLACE_REMEDIES, liftBudgetForSweep } from "./remedies.ts";
import { IN_PLACE_SHAPES } from "./shapes.ts";

const ACTORS: readonly Actor[] = [steward, committer, archivist, developer, operator, outsider, ambusher];

/** Puts a StatefulSet or a DaemonSet into an empty simulation, and turns every checker for it on. */
export function addInPlaceApp(sim: Simulation, shape: Shape): InPlaceApp {
  const site = sim.addSite("east", true);
  if (shape.inPlace?.admission) {
    site.cluster.mutate(holdInPlace);
    site.cluster.admit(keepHeldEditsPods);
  }
  const app = sim.addApp(site, "shop", shape) as InPlaceApp;
  sim.checkers.push(...inPlaceCheckers(sim, app));
  // The sweep may wait as long as a progress deadline between two of its writes.
  sim.restConditions.push(() => !app.target || markOwners(app.target).length === 0);
  return app;
}

/** As `runSeed`, for the kinds whose pods are replaced in place. The two families number their seeds apart. */
export async function runInPlaceSeed(seed: number, transcribed = false): Promise<Result> {
  const sim = new Simulation(seed, transcribed);
  const { random } = sim;
  const [scenario, draw] = random.pick(Object.entries(IN_PLACE_SHAPES));
  sim.count(`scenarios/${scenario}`);
  const app = addInPlaceApp(sim, draw(random));
  app.site.lag = random.pick([5, 20, 20, 200, 1000]);
  await weather(sim, random.pick([30, 60, 60, 120, 180]) * SECOND, ACTORS);
  onCall(sim, IN_PLACE_REMEDIES);
  liftBudgetForSweep(sim, app);
  return conclude(sim, seed);
}
