import { HASH_LABEL } from "../../../shared/core/kubernetes/objects.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { exposureAt, isPromotionHold, type Step, stepsOf } from "../../../shared/core/model/steps.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { CLOCK_SKEW } from "../../../shared/core/release/commands/timing.ts";
import { ENGINE_SKEW } from "../engine/platform.ts";
import { type Arrival, type Change, type Entry, newVersionOf, stands } from "../ledger.ts";
import { hasHttpPort, NAME, versionOf } from "../scenarios/manifests.ts";
import type { Checker, Simulation } from "../simulation.ts";
import { Evidence } from "./evidence.ts";
import { canaryGrowth, released, runningVersions, stableVersions } from "./rollouts.ts";
import { canaryWeight, shareMoved } from "./traffic.ts";

/** How far an attempt has come, by steps whose passing the checker has seen to be earned. */
interface Progress {
  readonly attempt: number;
  readonly startedAt: number;
  step: number;
  /** When the hop that entered the step began, and when its write landed. */
  since: number;
  recordedAt: number;
  readonly evidence: Evidence;
}

/**
 * Each move of `status.step` is audited against the simulator's clock and the commands that it sent. The cluster is
 * then held to the audited step, so a status that lies fails one half or the other.
 */
export function noGateSkipped(sim: Simulation): Checker {
  const progress = new Map<Entry, Progress>();
  /** The versions that stable ran when each Release claimed it. */
  const replaced = new Map<Entry, string[]>();

  function audit(change: Change): string | undefined {
    const { app, entry, before, by } = change;
    const status = entry?.release.status;
    if (!entry || !status || !by) return undefined;
    const { now } = sim.time;
    const { attempt, step = -1 } = status;
    const known = progress.get(entry);
    const current =
      known?.attempt === attempt
        ? known
        : { attempt, startedAt: now, step: -1, since: 0, recordedAt: 0, evidence: new Evidence(sim, entry) };
    progress.set(entry, current);
    if (!status.claim?.marked) replaced.set(entry, [...(replaced.get(entry) ?? []), ...stableVersions(app)]);
    const miscounted = current.evidence.audit(change, current.step);
    if (miscounted || step <= current.step) return miscounted;
    // Exception: a StatefulSet's own rollout may have cut its pods off from their Service, and only the new version reaches it.
    const rescues = app.shape.inPlace && status.templates && !hasHttpPort(status.templates.stable.spec);
    const tested = !rescues && !replaced.get(entry)?.includes(newVersionOf(entry) ?? "");
    const problem =
      heldBack(entry, before as StoredRelease) ?? (tested ? unearned(entry, current, step, now) : undefined);
    Object.assign(current, { step, since: by.startedAt, recordedAt: now });
    return problem;
  }

  function unpassed(change: Change): string | undefined {
    const { app, entry, before } = change;
    const version = released(change);
    if (!version) return undefined;
    const hasPassed = (each: Entry): boolean =>
      newVersionOf(each) === version && progress.get(each)?.step === stepsOf(each.release.spec).length;
    const ranBefore = (each: Entry): boolean => replaced.get(each)?.includes(version) ?? false;
    if (entry && hasPassed(entry)) return undefined;
    // The trigger ends a hold whose target runs what it holds.
    if (!entry && runningVersions(app).includes(version)) return undefined;
    // Going back needs no gate. A claim and the sweep also do that for a Release that is gone.
    const cleansUp = !entry?.release.status?.claim || !before;
    const owners = cleansUp ? sim.ledger.entries.filter((each) => each.app === app) : [entry];
    // A hand-over that has begun is finished for a Release that is gone.
    if (cleansUp && before?.metadata.labels?.[HOLD_LABEL] === "adopting" && owners.some(hasPassed)) return undefined;
    return owners.some(ranBefore) ? undefined : `stable was let move to ${version}, which has not passed`;
  }

  return {
    guarantee: "3 no gate is skipped",
    afterWrite(change) {
      if (change.object.kind === "Release") return audit(change);
      if (!change.by) {
        for (const { evidence } of progress.values()) evidence.witness(change);
        return undefined;
      }
      return unpassed(change) ?? (change.entry && overexposed(change, change.entry, progress.get(change.entry)));
    },
  };
}

function heldBack(entry: Entry, { spec, status }: StoredRelease): string | undefined {
  // Exception: editing `spec.paused` by hand overrides a PAUSE.
  const commanded = stands(entry, "PAUSE") && !entry.app.meddledSince(0, "spec.paused");
  return commanded || (status?.orders.setPaused ?? spec.paused) ? "a step was taken while paused" : undefined;
}

function unearned(entry: Entry, from: Progress, to: number, now: number): string | undefined {
  const steps = stepsOf(entry.release.spec);
  const step = steps[from.step];
  const enforced = entry.release.status?.resolution?.enforced;
  const sent = entry.arrivals.filter(({ request, at }) => request.action === "PROMOTE" && at >= from.startedAt);
  const promotes = enforced ? [] : sent;
  const skipped = steps.slice(from.step + 1, to);
  // Exception: stable runs a version that the Service's port does not reach, and only the promotion ends that outage.
  const [cutOff, reached] = [versionOf(entry.release.status?.templates?.stable), newVersionOf(entry)].map((each) =>
    each?.includes("renamed"),
  );
  const rescues = entry.app.shape.kind === "Deployment" && cutOff && !reached;
  const full = rescues || promotes.some(({ request }) => "full" in request && request.full);
  if (skipped.length > 0 && (!full || skipped.some(isPromotionHold))) return `step ${from.step + 1} was skipped`;
  if (full && !isPromotionHold(step)) return undefined;
  const awaited = step?.kind === "pause" && step.duration === undefined;
  if (step && !isPassed(step, from, awaited ? sent : promotes, now)) {
    return `step ${from.step} (${step.description}) ended early`;
  }
  const unproven = to === steps.length && !full && from.evidence.unprovenInBackground(promotes);
  return unproven ? `it was promoted before the background metric ${unproven} had passed` : undefined;
}

function isPassed(step: Step, from: Progress, promotes: readonly Arrival[], now: number): boolean {
  const meant = ({ request, issuedAt, at }: Arrival): boolean =>
    at >= from.recordedAt &&
    issuedAt >= from.since - CLOCK_SKEW - ENGINE_SKEW &&
    (!("step" in request) || (request.step ?? from.step) === from.step);
  if (promotes.some(meant)) return true;
  switch (step.kind) {
    case "expose":
      return true;
    case "analysis":
      return from.evidence.proves(step.analysis, from.step);
    case "gate":
      return from.evidence.opened(from.step);
    case "pause":
      // Exception: the clocks of two functions, and of a sender, may differ by this much.
      return step.duration !== undefined && now - from.since >= step.duration - 2 * ENGINE_SKEW;
  }
}

/** More traffic for the new version than any step so far allows. */
function overexposed(change: Change, entry: Entry, progress: Progress | undefined): string | undefined {
  const { app, object, before, after, by } = change;
  const steps = stepsOf(entry.release.spec);
  const reached = progress?.step ?? -1;
  if (reached >= steps.length) return undefined;
  const allowed = Math.max(0, ...steps.slice(0, reached + 1).map((_, index) => exposureAt(steps, index).weight));
  if (app.holdsSplit(object)) {
    const weight = 100 * canaryWeight(after);
    return weight > allowed + 0.5 && weight > 100 * canaryWeight(before)
      ? `the route gives the canary ${weight}% where the steps allow ${allowed}%`
      : undefined;
  }
  // Where pods are replaced in place, it is their number that is held to the step.
  const shielded = (app.shape.router || app.shape.blueGreen) && allowed < 100 && !app.shape.inPlace;
  // Exception: someone else took the pin away after this hop had looked.
  if (!shielded || app.meddledSince(by?.startedAt ?? 0, "traffic", "marks", "deletion")) return undefined;
  const open = !app.pin;
  if (canaryGrowth(change) > 0 && open) return `canary pods were started behind the unpinned Service ${NAME}`;
  // With stable's subset pinned, the canary's gets only the weight that has been judged above.
  if (object.kind === "DestinationRule" && after?.spec.subsets[0].labels[HASH_LABEL]) return undefined;
  const rise =
    object.metadata.name === NAME && !entry.release.status?.ending && shareMoved(change, newVersionOf(entry), "up");
  return rise ? `the new version's share rose ${rise} before its step` : undefined;
}
