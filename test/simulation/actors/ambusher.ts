import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { ROUTE_PLURALS } from "../../fixtures/routes.ts";
import type { Call, Mishap } from "../engine/instance.ts";
import { changesStage } from "../ledger.ts";
import type { Actor, Cast } from "./actor.ts";
import { startRelease } from "./developer.ts";
import { command, sendCommand } from "./operator.ts";
import { forceDelete, interfere } from "./outsider.ts";

const abort = (cast: Cast): void => command(cast, "ABORT", cast.app.releases.at(-1));

function abortAndResume(cast: Cast): void {
  abort(cast);
  cast.sim.time.after(cast.random.spread(100, 20 * SECOND), () => command(cast, "RESUME", cast.app.releases.at(-1)));
}

const MOVES = [forceDelete, abort, abort, abortAndResume, sendCommand, interfere, interfere, interfere, startRelease];

/** Which calls an ambush may strike, and how far into a release it may come. */
const PREY: readonly (readonly [RegExp, number])[] = [
  [/^(PUT|POST|DELETE) .*\/shop\/(?!releases)/, 24],
  [/^(PUT|POST|DELETE) .*\/shop\/(?!releases)/, 8],
  [/^PUT .*\/(deployments\/web|services\/web-primary)$/, 6],
  [new RegExp(`^PUT .*/(deployments/web-canary|${ROUTE_PLURALS})`), 5],
  [/^(PUT|POST|DELETE) .*\/replicasets/, 4],
  [/^PUT .*\/releases\//, 30],
  [/^(READ|ASK) /, 3],
  [/^GET .*\/shop\//, 200],
];

const IN_PLACE_PREY: typeof PREY = [
  ...PREY.filter(([calls]) => !/deployments|replicasets/.test(calls.source)),
  [/^PUT .*sets\/web$/, 8],
  [/^PUT .*sets\/web$/, 4],
  [/^(POST|DELETE) .*\/pods\//, 5],
  [/^(POST|DELETE) .*\/pods\//, 2],
  [new RegExp(`^PUT .*/(services|${ROUTE_PLURALS})`), 8],
];

/** Stalls or crashes a handler at one chosen call, and changes the world in just that gap. */
export const ambusher: Actor = (cast) => {
  for (let left = cast.random.pick([0, 1, 1, 2, 3]); left > 0; left--) lieInWait(cast);
};

function lieInWait(cast: Cast): void {
  const { sim, app, random, stormEnd } = cast;
  const [prey, most] = random.pick(app.shape.inPlace ? IN_PLACE_PREY : PREY);
  let left = random.between(1, most);
  sim.platform.traps.push(({ what, site }: Call): Mishap | undefined => {
    if (left === 0 || site !== app.site || sim.time.now >= stormEnd || !prey.test(what) || --left > 0) return undefined;
    sim.count("faults/ambush");
    sim.note("fault", () => `ambush: ${what}`);
    for (let moves = random.pick([1, 1, 2]); moves > 0; moves--) {
      sim.time.after(random.spread(1, SECOND), () => random.pick(MOVES)(cast));
    }
    return random.chance(0.3) ? { crashAfter: true } : { hold: (letGo) => holdAWhile(cast, letGo) };
  });
}

/** Until Baton has made some more writes, so that the stalled one may land between any two, or has changed stage. */
function holdAWhile({ sim, random }: Cast, letGo: () => void): void {
  const byStage = random.chance(0.5);
  let left = random.between(1, byStage ? 4 : random.pick([10, 40]));
  sim.changeListeners.push((change) => {
    if (change.by && (!byStage || changesStage(change)) && --left === 0) sim.time.after(0, letGo);
  });
  sim.time.after(random.spread(SECOND, 5 * MINUTE), letGo);
}
