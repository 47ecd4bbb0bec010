import type { Stage } from "../../../contract/stages.ts";
import { act } from "../../model/decision.ts";
import { abortIfDisturbed } from "../interruptions.ts";
import { awaitMetrics } from "./analyze.ts";
import { claimTarget, endCopy } from "./claim.ts";
import { awaitDrain, withdrawAgain } from "./drain.ts";
import { awaitGate } from "./gate.ts";
import { awaitCanaryRevision, checkClaim, markEdits, refreshUserPauses } from "./mark.ts";
import { awaitPauseEnd } from "./pause.ts";
import { awaitRoute } from "./prepare.ts";
import { awaitRollout, checkPromotion, promotionEdits, refreshPromotion } from "./promote.ts";
import { removeCanary, removeEdits } from "./remove.ts";
import { awaitOldPods, checkRevert, refreshRevert, revertEdits } from "./revert.ts";
import { awaitGrowth } from "./scale.ts";
import { awaitShift, repairShift } from "./shift.ts";
import { awaitShrinking, shrinkEdits } from "./shrink.ts";
import type { StageDefinition } from "./stage.ts";
import { duringStep, movingEdits, refreshPauses, repairDrift, stepEdits } from "./step.ts";
import { lateRestorations, unmark } from "./unmark.ts";
import { awaitWithdrawal, noteFenced, refreshWithdrawal, withdrawEdits } from "./withdraw.ts";

/** Between the claim and the promotion, outside changes end the Release and drift is repaired. */
const STEP = {
  refresh: refreshPauses,
  interrupt: abortIfDisturbed,
  desired: stepEdits,
  converge: repairDrift,
  reads: [],
};

/** After a promotion or an abort, everything is given back. */
const HAND_BACK = { holder: "release-deployment", refresh: noteFenced, reads: [] } as const;

// biome-ignore format: one stage a line
export const STAGES: Readonly<Record<Stage, StageDefinition>> = {
  claim:    { holder: "claim-deployment", reads: ["preflight"], interrupt: endCopy, advance: claimTarget },
  mark:     { holder: "claim-deployment", reads: [], refresh: refreshUserPauses, interrupt: checkClaim, desired: markEdits, advance: awaitCanaryRevision },
  prepare:  { ...STEP, holder: "shift-traffic", reads: ["routeStatus"], advance: duringStep(awaitRoute) },
  scale:    { ...STEP, holder: "scale-canary", reads: ["canaryPods", "targetHealth"], desired: movingEdits, advance: duringStep(awaitGrowth) },
  shift:    { ...STEP, holder: "shift-traffic", reads: ["routeStatus", "pinnedEndpoints"], desired: movingEdits, converge: repairShift, advance: duringStep(awaitShift) },
  shrink:   { ...STEP, holder: "scale-canary", desired: shrinkEdits, advance: duringStep(awaitShrinking) },
  pause:    { ...STEP, holder: "evaluate-pause", advance: duringStep(awaitPauseEnd) },
  analyze:  { ...STEP, holder: "run-analysis", advance: duringStep(awaitMetrics) },
  gate:     { ...STEP, holder: "run-analysis", advance: duringStep(awaitGate) },
  promote:  { holder: "promote-service", reads: ["dependentServices", "targetHealth"], refresh: refreshPromotion, interrupt: checkPromotion, desired: promotionEdits, advance: awaitRollout },
  revert:   { ...HAND_BACK, readsInPlace: ["routeStatus"], refresh: refreshRevert, interrupt: checkRevert, desired: revertEdits, advance: awaitOldPods },
  withdraw: { ...HAND_BACK, reads: ["canaryPods", "routeStatus", "pinnedEndpoints"], refresh: refreshWithdrawal, desired: withdrawEdits, advance: awaitWithdrawal },
  drain:    { ...HAND_BACK, desired: withdrawEdits, converge: withdrawAgain, advance: awaitDrain },
  remove:   { ...HAND_BACK, reads: ["canaryPods", "routeStatus", "selectingServices"], desired: removeEdits, advance: removeCanary },
  unmark:   { ...HAND_BACK, reads: ["predecessors"], desired: lateRestorations, advance: unmark },
  done:     { reads: [], advance: (release) => act(release, []) },
};
