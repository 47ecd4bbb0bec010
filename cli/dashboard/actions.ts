import { controlCampaign } from "../../shared/core/campaign/control.ts";
import { awaitsApproval } from "../../shared/core/campaign/pauses.ts";
import { type Instant, iso } from "../../shared/core/kubernetes/time.ts";
import { isPausedByUser } from "../../shared/core/model/pauses.ts";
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
import { type Button, campaignConsequence, releaseConsequence } from "./consequences.ts";

const BUTTONS: Readonly<Record<Button, Pick<AvailableAction, "command" | "label">>> = {
  promote: { command: { action: "PROMOTE" }, label: "Promote" },
  promoteFully: { command: { action: "PROMOTE", full: true }, label: "Promote fully" },
  pause: { command: { action: "PAUSE" }, label: "Pause" },
  resume: { command: { action: "RESUME" }, label: "Resume" },
  retry: { command: { action: "RESUME" }, label: "Retry" },
  abort: { command: { action: "ABORT" }, label: "Abort" },
  rollBack: { command: { action: "ROLLBACK" }, label: "Roll back" },
};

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
  const buttons: (Button | false)[] = [
    "promote",
    !orders.full && (!release || isStepping(release)) && "promoteFully",
    !ending && !isPausedByUser(object) && !(release && isPromoting(release)) && "pause",
    !orders.retry && ((release ? isAborting(release) : ending) ? "retry" : "resume"),
    "abort",
    withRollback && "rollBack",
  ];
  return buttons
    .filter((button) => button !== false)
    .map((button) => ({
      ...(button === "promote" ? promotion(object) : BUTTONS[button]),
      ...(isCampaign(object) ? campaignConsequence(button, object) : releaseConsequence(button, object)),
    }));
}

/** Whether this is the Release that a rollback of its target would undo, with no other at work on it. */
function canRollBack(release: Release, releases: readonly StoredRelease[]): boolean {
  const { phase, claim, replaced } = release.status;
  const isLast = addresseeOfRollback(releases)?.metadata.uid === release.metadata.uid;
  return isLast && phase === "Succeeded" && claim !== undefined && !replaced?.rolledBack && !isRollback(release);
}

/** The command names its step, so that a confirmation that was left open cannot end a later pause. */
function promotion(object: Resource): Pick<AvailableAction, "command" | "label"> {
  const { command, label } = BUTTONS.promote;
  const { step } = object.status;
  if (!isCampaign(object)) return { command: { ...command, step }, label };
  return { command: { ...command, step: step ?? 0 }, label: awaitsApproval(object) ? "Approve" : label };
}
