import { controlCampaign } from "../../shared/core/campaign/control.ts";
import { awaitsApproval } from "../../shared/core/campaign/pauses.ts";
import { type Instant, iso } from "../../shared/core/kubernetes/time.ts";
import { isPausedByUser, pauseCondition } from "../../shared/core/model/pauses.ts";
import {
  describeTarget,
  isAborting,
  isPromoting,
  isStepping,
  type Release,
  type StoredRelease,
} from "../../shared/core/model/release.ts";
import { addresseeOfRollback } from "../../shared/core/release/commands/addressee.ts";
import { control } from "../../shared/core/release/commands/control.ts";
import { isRollback } from "../../shared/core/release/commands/rollback-plan.ts";
import { isCampaign, type Resource } from "../resource.ts";
import type { AvailableAction } from "./api.ts";

/** Each button, and its consequence for either kind of resource. */
const ACTIONS = {
  promoteFully: {
    button: { command: { action: "PROMOTE", full: true }, label: "Promote fully" },
    Release: "Skips every pause, analysis and gate that is left, and makes the new version the stable one.",
    Campaign: "Skips every approval and bake that is left.",
  },
  pause: {
    button: { command: { action: "PAUSE" }, label: "Pause" },
    Release: "Holds the Release at its current step. Scaling and automatic aborts go on.",
    Campaign: "Holds the Campaign and its Releases where they are.",
  },
  resume: {
    button: { command: { action: "RESUME" }, label: "Resume" },
    Release: "Lifts the hold. A pause step still runs its course.",
    Campaign: "Lifts the hold. Approvals and bakes still apply.",
  },
  retry: {
    button: { command: { action: "RESUME" }, label: "Retry" },
    Release: "Starts this Release again from its first step.",
    Campaign: "Keeps what has shipped, and releases the rest again.",
  },
  abort: {
    button: { command: { action: "ABORT" }, label: "Abort" },
    Release: "Sends all traffic back to the stable version, and then removes the canary.",
    Campaign: "Aborts the Releases in flight, and starts no more. Clusters that are done keep the new versions.",
  },
  rollBack: {
    button: { command: { action: "ROLLBACK" }, label: "Roll back" },
    Release: "Starts a Release back to the version that this one replaced, with no steps.",
    Campaign: "Stops the Campaign, and returns every cluster that it has changed to the old versions.",
  },
} as const;

/** The commands worth a button. Each is tried on the engine's own rules, so the page keeps no second set. */
export function availableActions(
  object: Resource,
  neighbours: readonly StoredRelease[],
  now: Instant,
): AvailableAction[] {
  const { namespace, name } = object.metadata;
  const trial = { namespace, name, id: "trial", issuedAt: iso(now) };
  if (isCampaign(object)) {
    return candidates(object, true).filter(
      ({ command }) => controlCampaign(object, { kind: "Campaign", ...trial, ...command }, now).result === "applied",
    );
  }
  const releases = neighbours.filter((each) => describeTarget(each) === describeTarget(object));
  // Whether a rollback applies depends on the live target, so its dialog asks the cluster.
  return candidates(object, canRollBack(object, releases)).filter(
    ({ command }) =>
      command.action === "ROLLBACK" || control(object, { ...trial, ...command }, releases, now).result === "applied",
  );
}

/** Leaves out what the engine would accept to no purpose, such as a second PAUSE. */
function candidates(object: Resource, withRollback: boolean): AvailableAction[] {
  const { ending, orders } = object.status;
  const release = isCampaign(object) ? undefined : object;
  const actions = [
    !orders.full && (!release || isStepping(release)) && ACTIONS.promoteFully,
    !ending && !isPausedByUser(object) && !(release && isPromoting(release)) && ACTIONS.pause,
    !orders.retry && ((release ? isAborting(release) : ending) ? ACTIONS.retry : ACTIONS.resume),
    ACTIONS.abort,
    withRollback && ACTIONS.rollBack,
  ].flatMap((each) => (each ? { ...each.button, consequence: release ? each.Release : each.Campaign } : []));
  return [promotion(object), ...actions];
}

/** Whether this is the Release that a rollback of its target would undo, with no other at work on it. */
function canRollBack(release: Release, releases: readonly StoredRelease[]): boolean {
  const { phase, claim, replaced } = release.status;
  const isLast = addresseeOfRollback(releases)?.metadata.uid === release.metadata.uid;
  return isLast && phase === "Succeeded" && claim !== undefined && !replaced?.rolledBack && !isRollback(release);
}

/** The command names its step, so that a confirmation that was left open cannot end a later pause. */
function promotion(object: Resource): AvailableAction {
  const { step } = object.status;
  const number = (step ?? 0) + 1;
  const command = { action: "PROMOTE", step: isCampaign(object) ? (step ?? 0) : step } as const;
  if (isCampaign(object) && awaitsApproval(object))
    return { command, label: "Approve", consequence: `Starts wave ${number}.` };
  const ends = isCampaign(object)
    ? `Ends the bake of wave ${number} now.`
    : `Ends step ${number} now, and goes on to the next.`;
  const inconclusive = pauseCondition(object, "InconclusiveAnalysis");
  return {
    command,
    label: "Promote",
    consequence: inconclusive ? "Goes on without the metric that is inconclusive." : ends,
  };
}
