import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import type { ReleaseCommand } from "../../../shared/contract/requests.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { changesStage } from "../ledger.ts";
import { addressOf } from "../scenarios/specs.ts";
import type { Actor, Cast } from "./actor.ts";

type Action = ReleaseCommand["action"];

const ACTIONS: readonly Action[] = ["ABORT", "ABORT", "ABORT", "PROMOTE", "PROMOTE", "PAUSE", "RESUME", "ROLLBACK"];

const HOLDS: readonly (readonly [RegExp, readonly Action[]])[] = [
  [/^Paused until promoted/, ["PROMOTE"]],
  [/^Paused: metric/, ["PROMOTE", "PROMOTE", "RESUME"]],
  [/^Waiting for gate|^Measuring.*no data/, ["PROMOTE"]],
  [/^Frozen \(for good\)/, ["ABORT"]],
];

/** How far a sender's clock may be from true time, either way. */
export const SENDER_SKEW = SECOND;

/** Sends commands, sensible or not, and answers most holds that wait for a person. */
export const operator: Actor = (cast) => {
  const { sim, app, random, sometime } = cast;
  for (let left = random.pick([0, 0, 1, 1, 2, 6]); left > 0; left--) sometime(() => sendCommand(cast));
  if (random.chance(0.2)) secondThoughts(cast);
  sim.changeListeners.push(({ entry, before, object }) => {
    if (object.kind !== "Release" || entry?.app !== app) return;
    const answers = answersFor(entry.release);
    if (!answers || answersFor(before as StoredRelease) === answers || random.chance(0.2)) return;
    sim.time.after(random.spread(10, 20 * SECOND), () => command(cast, random.pick(answers), entry.release));
  });
};

/** After a success, rolls back any of the Releases, and does so twice, as a retried job or a second responder does. */
function secondThoughts(cast: Cast): void {
  const { sim, app, random, stormEnd } = cast;
  sim.changeListeners.push((change) => {
    const succeeded = change.app === app && changesStage(change) && change.entry?.release.status?.phase === "Succeeded";
    if (!succeeded || sim.time.now > stormEnd + 2 * MINUTE) return;
    for (const _ of [1, 2])
      sim.time.after(random.spread(10, MINUTE), () => command(cast, "ROLLBACK", random.pick(app.releases)));
  });
}

export function sendCommand(cast: Cast): void {
  const { sim, app, random } = cast;
  const action = random.pick(ACTIONS);
  const release = random.pick<StoredRelease | undefined>(app.releases);
  command(cast, action, release);
  if (action === "ABORT" && random.chance(0.1)) nag(cast, release);
  if ((action !== "ABORT" && action !== "PAUSE") || random.chance(0.6)) return;
  sim.time.after(random.spread(10, MINUTE), () => command(cast, "RESUME", release));
}

/** A script gone wild, right behind an ABORT. */
function nag(cast: Cast, release: StoredRelease | undefined): void {
  for (let count = 1; count <= 15; count++) cast.sim.time.after(20 * count, () => command(cast, "PAUSE", release));
}

function answersFor(release: StoredRelease | undefined): readonly Action[] | undefined {
  return HOLDS.find(([message]) => message.test(release?.status?.message ?? ""))?.[1];
}

export function command({ sim, app, random }: Cast, action: Action, release: StoredRelease | undefined): void {
  const address =
    release && random.chance(0.7) ? { name: release.metadata.name } : { target: addressOf(app.shape).target };
  const options = action === "PROMOTE" && {
    full: random.maybe(0.15, true),
    step: random.maybe(0.2, release?.status?.step),
  };
  const dating = random.chance(0.3) ? "undated" : random.between(-SENDER_SKEW, SENDER_SKEW);
  const again = sim.request(app, { action, ...address, ...options }, dating);
  // A sender that saw no reply tries again under the same id.
  if (random.chance(0.3)) sim.time.after(random.spread(100, MINUTE), again);
}
