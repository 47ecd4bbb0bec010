import { MINUTE } from "../../shared/contract/duration.ts";
import { LeftReads } from "../../shared/engine/hop/left-reads.ts";
import type { Actor } from "./actors/actor.ts";
import { ambusher } from "./actors/ambusher.ts";
import { archivist } from "./actors/archivist.ts";
import { committer } from "./actors/committer.ts";
import { developer } from "./actors/developer.ts";
import { failingRoute } from "./actors/failing-route.ts";
import { moments } from "./actors/moments.ts";
import { neighbours } from "./actors/neighbours.ts";
import { onCall } from "./actors/on-call.ts";
import { operator } from "./actors/operator.ts";
import { outsider } from "./actors/outsider.ts";
import { steward } from "./actors/steward.ts";
import { isCampaignSeed, runCampaignSeed } from "./campaign/run.ts";
import { CHECKERS } from "./checkers/index.ts";
import { drawRates } from "./engine/faults.ts";
import type { Counts } from "./engine/stage.ts";
import { SHAPES } from "./scenarios/shapes.ts";
import { Simulation, type Violation } from "./simulation.ts";

const ACTORS: readonly Actor[] = [
  steward,
  committer,
  archivist,
  developer,
  operator,
  outsider,
  ambusher,
  neighbours,
  failingRoute,
];

export interface Result {
  readonly seed: number;
  readonly violation?: Violation;
  readonly counts: Counts;
  readonly transcript?: readonly string[];
}

/** A simulation with every checker on, and nothing in it yet. */
export function checkedSimulation(seed: number, transcribed: boolean): Simulation {
  const sim = new Simulation(seed, transcribed);
  sim.checkers.push(...CHECKERS.map((checker) => checker(sim)));
  return sim;
}

/** A storm of faults, commands and outside acts, and then a calm in which everything must end. */
export async function runSeed(seed: number, transcribed = false): Promise<Result> {
  if (isCampaignSeed(seed)) return runCampaignSeed(seed, transcribed);
  const sim = checkedSimulation(seed, transcribed);
  const storm = sim.random.pick([1, 1, 2, 3, 6]) * MINUTE;
  populate(sim);
  await weather(sim, storm, ACTORS);
  onCall(sim);
  return conclude(sim, seed);
}

/** Lets faults strike and the actors act, for the length of the storm. */
export async function weather(sim: Simulation, storm: number, actors: readonly Actor[]): Promise<void> {
  sim.platform.skewed = sim.random.chance(0.5);
  // One process, as under `baton serve`, has one clock.
  if (!sim.platform.skewed && sim.random.chance(0.7)) sim.platform.leftReads = new LeftReads();
  sim.faults.rates = drawRates(sim.random);
  for (const app of sim.apps) {
    const random = sim.random.fork();
    const cast = { sim, app, random, stormEnd: sim.time.now + storm, sometime: moments(sim, random, storm) };
    for (const actor of actors) actor(cast);
  }
  await sim.runFor(storm);
}

export async function conclude(sim: Simulation, seed: number): Promise<Result> {
  await sim.finish();
  for (const { gone, release } of sim.ledger.entries) sim.count(`outcomes/${gone ? "deleted" : release.status?.phase}`);
  return { seed, violation: sim.violation, counts: sim.counts, transcript: sim.transcript };
}

function populate(sim: Simulation): void {
  const { random } = sim;
  for (const name of random.chance(0.03) ? ["east", "west"] : ["east"]) {
    const site = sim.addSite(name);
    site.lag = random.pick([5, 20, 20, 200, 1000]);
    const [scenario, draw] = random.pick(Object.entries(SHAPES));
    const { shape } = sim.addApp(site, "shop", draw(random));
    sim.count(`scenarios/${scenario}`);
    if (shape.router) sim.count(`routers/${shape.router}${shape.subsets ? " by subset" : ""}`);
  }
}
