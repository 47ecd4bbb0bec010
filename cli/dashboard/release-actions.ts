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
import type { AvailableAction } from "./api.ts";

/** The commands worth a button. Each is tried on the engine's own judge, so the page keeps no second set of rules. */
export function availableReleaseActions(
  release: Release,
  neighbours: readonly StoredRelease[],
  now: Instant,
): AvailableAction[] {
  const { namespace, name } = release.metadata;
  const releases = neighbours.filter((each) => describeTarget(each) === describeTarget(release));
  return candidates(release, releases).filter(({ command }) => {
    // Only the live target can judge a rollback, which its dialog asks.
    if (command.action === "ROLLBACK") return true;
    const trial = { ...command, namespace, name, id: "trial", issuedAt: iso(now) };
    return control(release, trial, releases, now).result === "applied";
  });
}

/** Leaves out what the judge would accept to no purpose, such as a second PAUSE. */
function candidates(release: Release, releases: readonly StoredRelease[]): AvailableAction[] {
  const { ending, orders } = release.status;
  const pausable = !ending && !isPromoting(release) && !isPausedByUser(release);
  const actions = [
    promotion(release),
    isStepping(release) && !orders.full && FULL_PROMOTION,
    pausable && PAUSE,
    !orders.retry && resumption(release),
    ABORT,
    canGoBack(release, releases) && ROLLBACK,
  ];
  return actions.filter((offer) => offer !== false);
}

/** Whether this is the Release that a rollback of its target would undo, with no other at work on it. */
function canGoBack(release: Release, releases: readonly StoredRelease[]): boolean {
  const { phase, claim, replaced } = release.status;
  const isLast = addresseeOfRollback(releases)?.metadata.uid === release.metadata.uid;
  return isLast && phase === "Succeeded" && claim !== undefined && !replaced?.rolledBack && !isRollback(release);
}

/** It names its step, so that a confirmation that was left open cannot end a later pause. */
function promotion(release: Release): AvailableAction {
  const { step } = release.status;
  const consequence = pauseCondition(release, "InconclusiveAnalysis")
    ? "Goes on without the metric that is inconclusive."
    : `Ends step ${(step ?? 0) + 1} now, and goes on to the next.`;
  return { command: { action: "PROMOTE", step }, label: "Promote", consequence };
}

function resumption(release: Release): AvailableAction {
  const command = { action: "RESUME" } as const;
  return isAborting(release)
    ? { command, label: "Retry", consequence: "Starts this Release again from its first step." }
    : { command, label: "Resume", consequence: "Lifts the hold. A pause step still runs its course." };
}

const FULL_PROMOTION: AvailableAction = {
  command: { action: "PROMOTE", full: true },
  label: "Promote fully",
  consequence: "Skips every pause, analysis and gate that is left, and makes the new version the stable one.",
};

const PAUSE: AvailableAction = {
  command: { action: "PAUSE" },
  label: "Pause",
  consequence: "Holds the Release at its current step. Scaling and automatic aborts go on.",
};

const ABORT: AvailableAction = {
  command: { action: "ABORT" },
  label: "Abort",
  consequence: "Sends all traffic back to the stable version, and then removes the canary.",
};

const ROLLBACK: AvailableAction = {
  command: { action: "ROLLBACK" },
  label: "Roll back",
  consequence: "Starts a Release back to the version that this one replaced, with no steps.",
};
