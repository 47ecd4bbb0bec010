import type { Instant } from "../../kubernetes/time.ts";
import { act, after, type Decision, enter } from "../../model/decision.ts";
import { type Observed, serviceNamed, targetDeployment } from "../../model/observed.ts";
import { claimOf, type Release } from "../../model/release.ts";
import { NO_SPLIT } from "../../model/router.ts";
import { effectsOf } from "../../ownership/edits.ts";
import { targetOf } from "../../targets/index.ts";
import { converge, type DesiredState, pinOn, UNCHANGED } from "../../traffic/converge.ts";
import { canaryServes } from "../../traffic/readiness.ts";
import { isOverdue, waitOrStall } from "../deadline.ts";
import { targetLoss } from "../interruptions.ts";

import { targetEdits, withdraw } from "./withdraw.ts";

/** The old template goes back first. Traffic stays where it is until there are old pods to take it. */
export function revert(release: Release, observed: Observed, now: Instant): Decision {
  const target = targetOf(release);
  const next = enter(release, "withdraw", release.status.ending?.reason ?? "", now);
  if (targetLoss(release, observed)) {
    return after(
      effectsOf(target.abandon(release, observed)),
      withdraw({ ...release, status: next.status }, observed, now),
    );
  }
  const serves = canaryServes(release, observed);
  const pin = pinOn(release, serviceNamed(observed, claimOf(release).services[0]));
  const stranded = pin === "canary" ? !serves : pin === "stable" && !target.isIntact(release, observed);
  const desired: DesiredState = { ...UNCHANGED, split: serves ? "keep" : NO_SPLIT, pin: stranded ? "open" : "keep" };
  const edits = [...converge(release, observed, desired), ...target.revert(release, observed)];
  if (edits.length > 0) return act(release, effectsOf(edits));
  const lag = targetDeployment(observed)?.spec.paused ? undefined : target.rolloutLag(release, observed);
  const pointless = isOverdue(release, now) && (target.serves(release, observed) || !serves);
  if (!lag || pointless || observed.namespaceTerminating) return after(effectsOf(targetEdits(release, observed)), next);
  const why = `Undoing the promotion. ${lag.why}${isOverdue(release, now) ? ` ${wayOut(release)}` : ""}`;
  return waitOrStall(release, { ...lag, why }, now);
}

/** With the canary the only thing that serves, ending the abort is an outage, so that is a person's decision. */
function wayOut(release: Release): string {
  const { canary, backends } = claimOf(release);
  const object = canary ? `deployment/${canary}` : `service/${backends?.canary}`;
  return `Only the canary still serves. Mend the old version, or give up with: kubectl delete ${object} -n ${release.metadata.namespace}`;
}
