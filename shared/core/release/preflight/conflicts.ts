import type { Instant } from "../../kubernetes/time.ts";
import { after, type Decision, type Effect, wait } from "../../model/decision.ts";
import { byAge, isRepeat, withDefaultStatus } from "../../model/origin.ts";
import type { Proposal } from "../../model/preflight.ts";
import {
  describeTarget,
  holdsClaim,
  isAborting,
  isFinal,
  isPromoting,
  type Release,
  type StoredRelease,
  targetKind,
} from "../../model/release.ts";
import { withOrders } from "../commands/orders.ts";
import { beginAbort, finishUnclaimed } from "../transitions.ts";

export function rivalsOf(proposal: Proposal, releases: readonly StoredRelease[]): StoredRelease[] {
  return releases.filter(
    ({ metadata, spec }) =>
      metadata.uid !== proposal.metadata.uid &&
      spec.target.name === proposal.spec.target.name &&
      targetKind(spec) === targetKind(proposal.spec),
  );
}

/** What to do about the target's other Releases. Undefined when it is this one's turn. */
export function settleConflict(
  release: Release,
  releases: readonly StoredRelease[],
  now: Instant,
): Decision | undefined {
  const rivals = rivalsOf(release, releases)
    .filter((rival) => !isRepeat(rival))
    .sort(byAge);
  const end = (phase: "Superseded" | "Failed", reason: string): Decision =>
    finishUnclaimed(release, { phase, reason }, now);
  const newer = rivals.find(
    (rival) => byAge(rival, release) > 0 && (holdsClaim(rival) || rival.status?.phase === "Succeeded"),
  );
  if (newer) return end("Superseded", `Superseded by the newer Release ${newer.metadata.name}.`);
  const ahead = rivals.filter((rival) => byAge(rival, release) < 0 && !isFinal(rival)).map(withDefaultStatus);
  const first = ahead.find(holdsClaim) ?? ahead[0];
  if (!first) return undefined;
  const waiting = wait(release, `Waiting for Release ${first.metadata.name} to let go of ${describeTarget(release)}.`);
  switch (release.spec.onConflict ?? "supersede") {
    case "reject":
      return end("Failed", `Release ${first.metadata.name} has ${describeTarget(release)}, and onConflict is reject.`);
    case "queue":
      return waiting;
    case "supersede":
      return after(
        ahead.filter(canBeSuperseded).map((rival) => supersede(rival, release, now)),
        waiting,
      );
  }
}

/** A promotion is let finish, unless it has stalled, or still waits for the first ready pod of a full PROMOTE. */
function canBeSuperseded(rival: Release): boolean {
  const { claim, stuck, orders, pods } = rival.status;
  if (isAborting(rival)) return orders.retry === true;
  const unproven = orders.full === true && stuck !== undefined && pods?.canary.ready === 0;
  return !claim?.promoting || (isPromoting(rival) && (stuck?.overdue === true || unproven));
}

function supersede(rival: Release, by: Release, now: Instant): Effect {
  const reason = `Superseded by the newer Release ${by.metadata.name}.`;
  const decision = beginAbort(withOrders(rival, { retry: undefined }), { phase: "Superseded", reason }, now);
  return { verb: "interrupt", object: rival, decision, at: now };
}
