// Traffic leaves the canary no faster than the target can take it, where an autoscaler has shrunk the target meanwhile.

import { SECOND } from "../../contract/duration.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { carriesAllTraffic, HEADROOM, replicasForAllTraffic } from "../model/capacity.ts";
import type { WaitReason } from "../model/decision.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, describeTarget, exposureOf, type Release, withStatus } from "../model/release.ts";
import { shortRef, sidesOf } from "../targets/index.ts";
import { presentPin } from "../traffic/pins.ts";
import { routedShare } from "../traffic/routes.ts";
import { isOverdue } from "./deadline.ts";
import { targetLoss } from "./interruptions.ts";
import { canaryServes } from "./readiness.ts";

/** Two of an autoscaler's passes. If it has asked for no pod by then, stable can carry more. */
const SETTLING = 30 * SECOND;

/** The percentage that the canary has now, as far as the route or the pin tells. */
function presentWeight(release: Release, observed: Observed): number {
  const { backends } = claimOf(release);
  if (backends) return Math.floor(routedShare(observed, backends));
  return presentPin(release, observed) === "stable" ? 0 : exposureOf(release, release.status.shifted).weight;
}

/** Works out how much traffic the canary must keep because the target has too few pods for all of it. That only ever falls. */
export function paceWithdrawal(release: Release, observed: Observed, now: Instant): Release {
  const { withdrawal } = release.status;
  const { desired = 0, ready = 0 } = sidesOf(release, observed).stable ?? {};
  const needed = withdrawal?.needed ?? replicasForAllTraffic(release, desired);
  if (withdrawal ? withdrawal.weight === 0 : carriesAllTraffic(release, desired)) return release;

  const present = Math.min(withdrawal?.weight ?? 100, presentWeight(release, observed));
  const settled = withdrawal && ready >= desired && now - instant(withdrawal.at) >= SETTLING;
  const share = Math.max((100 * ready * HEADROOM) / needed, (100 - present) * (settled ? HEADROOM : 1));
  const pointless =
    desired === 0 || observed.namespaceTerminating || targetLoss(release, observed) || !canaryServes(release, observed);
  const weight = pointless || isOverdue(release, now) ? 0 : Math.max(0, Math.floor(100 - share));
  // What is left of the withdrawal gets a deadline of its own.
  const stuck = weight === 0 ? undefined : release.status.stuck;
  const unchanged = withdrawal?.weight === weight && ready >= desired;
  return unchanged ? release : withStatus(release, { withdrawal: { weight, needed, at: iso(now) }, stuck });
}

/** Why traffic is still on the canary, if that is for want of pods. */
export function growthWait(release: Release, observed: Observed): WaitReason | undefined {
  const { weight, needed } = release.status.withdrawal ?? {};
  if (!weight) return undefined;
  const { ready } = sidesOf(release, observed).stable ?? {};
  const hurry = `kubectl scale ${shortRef(release)} --replicas=${needed} -n ${release.metadata.namespace}`;
  const why = `The canary keeps ${weight}% while ${describeTarget(release)} grows back: ${ready} of ${needed} pods are ready. To hurry it: ${hurry}`;
  return { why, on: "target" };
}
