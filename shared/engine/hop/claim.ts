import { BadInput } from "../../contract/problems.ts";
import { EMPTY_WORLD } from "../../core/model/observed.ts";
import type { Survey } from "../../core/model/preflight.ts";
import { asWritten, type Release, revise, withSettings } from "../../core/model/release.ts";
import { claimTarget, endCopy, markClaim } from "../../core/release/stages/claim.ts";
import { readPrecedents, survey } from "../observe/preflight.ts";
import { readResolution } from "../observe/resolution.ts";
import type { Step } from "./release-reconciler.ts";
import { worldStep } from "./stage.ts";

const markStep = worldStep(markClaim);

/** Until a claim is recorded there is no list of objects to observe, so this step looks around first. */
export const claimStep: Step = async (leg, found) => {
  if (found.status.claim) return markStep(leg, found);
  const { ports, cluster, view } = leg;
  // The survey reads for itself, and what it finds has to be confirmed like any other look.
  view.forget();
  let release: Release = found;
  let surveyed: Survey | BadInput;
  try {
    // Until it has claimed, a Release follows its policy: a freeze that is added while it waits must hold it.
    const written = asWritten(found);
    release = withSettings(revise(written, { resolution: await readResolution(cluster, written) }));
    surveyed = await survey(ports, cluster, release);
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    surveyed = error;
  }
  // A copy ends as its original did, also where today's policy or cluster would refuse it.
  const precedents = surveyed instanceof BadInput && (await readPrecedents(cluster, found));
  const now = ports.now();
  const ended = precedents ? endCopy(found, precedents, now) : undefined;
  return { decision: ended ?? claimTarget(release, surveyed, now), now, world: EMPTY_WORLD };
};
