import { BadInput } from "../../contract/problems.ts";
import { NOTHING_OBSERVED } from "../../core/model/observed.ts";
import type { Preflight } from "../../core/model/preflight.ts";
import { type Release, withoutPolicySettings, withPolicySettings, withStatus } from "../../core/model/release.ts";
import { reads } from "../../core/release/queries.ts";
import { reconcile } from "../../core/release/reconcile.ts";
import type { InvalidRelease } from "../../core/release/stages/stage.ts";
import { readPrecedents, readPreflight } from "../observe/preflight.ts";
import { readResolution } from "../observe/resolution.ts";
import type { Decider } from "./release-reconciler.ts";
import { decideStage } from "./stage.ts";

/** Until a claim is recorded there is no list of objects to observe, so the preflight reads in its place. */
export const decideClaim: Decider = async (context, stored) => {
  if (!reads(stored, "preflight")) return decideStage(context, stored);
  const { ports, cluster, cache } = context;
  const accepted = stored.status.baton.seq === 0 ? context.accepted : undefined;
  // The preflight reads past the cache, and what it finds has to be confirmed like any other read.
  if (!accepted) cache.forget();
  let release: Release = stored;
  let preflight: Preflight | InvalidRelease;
  try {
    // Until it has claimed, a Release follows its policy: a freeze that is added while it waits must pause it.
    const written = withoutPolicySettings(stored);
    const resolution = accepted?.resolution ?? (await readResolution(cluster, written));
    release = withPolicySettings(withStatus(written, { resolution }));
    preflight = await readPreflight(ports, cluster, release, accepted?.preflight);
    // The next turn marks these, and its writes conflict if they have changed since.
    const { target, services, routes } = preflight;
    cache.remember([...services, ...routes.map(({ object }) => object), ...(target ? [target] : [])]);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    preflight = { ...(await readPrecedents(cluster, stored)), problem: error.message };
  }
  const now = ports.now();
  return { decision: reconcile(release, { ...NOTHING_OBSERVED, preflight }, now), now, observed: NOTHING_OBSERVED };
};
