import type { CampaignSpec } from "../../../shared/contract/campaign-spec.ts";
import { HOUR, MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { isFinal } from "../../../shared/core/model/release.ts";
import { moments } from "../actors/moments.ts";
import { drawRates } from "../engine/faults.ts";
import { LIMIT, modelQuery } from "../engine/probes.ts";
import { Random } from "../engine/random.ts";
import type { Result } from "../run.ts";
import { changeTo, Fleet, member } from "./fleet.ts";

/** A Campaign costs as much as several Releases, so few seeds are one. */
export function isCampaignSeed(seed: number): boolean {
  return seed % 50 === 25;
}

const ACTIONS = ["PAUSE", "RESUME", "RESUME", "PROMOTE", "ABORT", "ABORT", "ROLLBACK", "START"] as const;

function drawSpec(random: Random): CampaignSpec {
  const slow = { strategy: { canary: { steps: [{ setWeight: 50 }, { pause: { duration: random.between(1, 20) } }] } } };
  const analysis = () => {
    const query = modelQuery("errors", random.pick(["good", "good", "flaky", "patchy"] as const), "value");
    return { interval: 10, metrics: [{ name: "errors", provider: "prompt", query, max: LIMIT }] };
  };
  const waves = random.pick([
    [["east"], ["west"]],
    [["east"], ["west"]],
    [["east", "north"], ["west"]],
  ]);
  const broken = { change: changeTo("v2crash"), progressDeadline: 20 };
  return {
    releases: [member("api"), member("shop", slow, random.maybe(0.25, ["api"]))],
    waves: waves.map((clusters) => ({
      clusters,
      maxConcurrent: random.maybe(0.5, 1),
      bake: random.pick([0, 10, 40]),
      approval: random.maybe(0.15, true),
      analysis: random.maybe(0.25, analysis()),
    })),
    overrides: random.maybe(0.25, [
      { clusters: [random.pick(["east", "west", "west"])], release: "shop", spec: broken },
    ]),
    onFailure: random.pick(["halt", "rollback"] as const),
  };
}

/** A storm of faults and commands over one Campaign, and then a calm in which it must end. */
export async function runCampaignSeed(seed: number, transcribed: boolean): Promise<Result> {
  const spec = drawSpec(new Random(~seed));
  const folded = seed % 100 === 75 && spec.waves.every(({ clusters }) => clusters.length === 1);
  const fleet = new Fleet(spec, seed, transcribed, folded);
  const { sim } = fleet;
  const { random } = sim;
  const storm = random.pick([1, 2, 4]) * MINUTE;
  sim.count("scenarios/campaign");
  sim.platform.skewed = random.chance(0.5);
  sim.faults.rates = drawRates(random);
  const sometime = moments(sim, random.fork(), storm);
  fleet.send("START");
  for (let left = random.pick([0, 1, 2, 4]); left > 0; left--) {
    const action = random.pick(ACTIONS);
    sometime(() => fleet.send(action));
  }
  if (random.chance(0.08)) sometime(() => fleet.delete());
  await sim.runFor(storm);
  sim.faults.rates = {};
  onCall(fleet);
  await sim.runUntil(() => sim.platform.isIdle && (!fleet.campaign || isFinal(fleet.campaign)), 2 * HOUR);
  await sim.finish();
  sim.count(`campaign outcomes/${fleet.campaign ? fleet.status?.phase : "gone"}`);
  return { seed, violation: sim.violation, counts: sim.counts, transcript: sim.transcript };
}

/** Does what the Campaign's status asks for, and nothing else. */
function onCall(fleet: Fleet): void {
  const { sim, status } = fleet;
  sim.time.after(30 * SECOND, () => onCall(fleet));
  if (!status || status.stage === "done") return;
  if (/baton resume campaign/.test(status.message)) fleet.send("RESUME");
  else if (/baton promote campaign/.test(status.message)) fleet.send("PROMOTE", { step: status.step });
  for (const [row, { note = "" }] of status.clusters.entries()) {
    const cluster = fleet.spec.waves.flatMap(({ clusters }) => clusters)[row];
    const [, service, name] = /^(\w+): .*may have been lost.*baton resume (\S+)/.exec(note) ?? [];
    if (service) sim.request(fleet.app(cluster, service), { action: "RESUME", name });
  }
}
