import { BadInput } from "../../contract/problems.ts";
import { NOTHING_OBSERVED } from "../../core/model/observed.ts";
import type { Preflight } from "../../core/model/preflight.ts";
import { type Release, withoutPolicySettings, withPolicySettings, withStatus } from "../../core/model/release.ts";
import { claimTarget, endCopy, markClaim } from "../../core/release/stages/claim.ts";
import { readPrecedents, readPreflight } from "../observe/preflight.ts";
import { readResolution } from "../observe/resolution.ts";
import type { Decider } from "./release-reconciler.ts";
import { worldStep } from "./stage.ts";

const markStep = worldStep(markClaim);

/** Until a claim is recorded there is no list of objects to observe, so this step looks around first. */
export const claimStep: Decider = async (context, found) => {
  if (found.status.claim) return markStep(context, found);
  const { ports, cluster, cache } = context;
  // The survey reads for itself, and what it finds has to be confirmed like any other look.
  cache.forget();
  let release: Release = found;
  let preflight: Preflight | BadInput;
  try {
    // Until it has claimed, a Release follows its policy: a freeze that is added while it waits must hold it.
    const written = withoutPolicySettings(found);
    release = withPolicySettings(withStatus(written, { resolution: await readResolution(cluster, written) }));
    preflight = await readPreflight(ports, cluster, release);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    preflight = error;
  }
  // A copy ends as its original did, also where today's policy or cluster would refuse it.
  const precedents = preflight instanceof BadInput && (await readPrecedents(cluster, found));
  const now = ports.now();
  const ended = precedents ? endCopy(found, precedents, now) : undefined;
  return { decision: ended ?? claimTarget(release, preflight, now), now, observed: NOTHING_OBSERVED };
};
