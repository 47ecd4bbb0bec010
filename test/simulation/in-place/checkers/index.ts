import { abortWins } from "../../checkers/abort-wins.ts";
import { itEnds } from "../../checkers/it-ends.ts";
import { jobsRunOnce } from "../../checkers/jobs.ts";
import { noGateSkipped } from "../../checkers/no-gate-skipped.ts";
import { noTrace } from "../../checkers/no-trace.ts";
import { oneHolder } from "../../checkers/one-holder.ts";
import { onlyWhatWasAsked } from "../../checkers/only-what-was-asked.ts";
import { policyHolds } from "../../checkers/policy-holds.ts";
import { reportsAreTrue } from "../../checkers/reports-are-true.ts";
import { windowsHold } from "../../checkers/windows-hold.ts";
import type { Checker, Simulation } from "../../simulation.ts";
import type { InPlaceApp } from "../app.ts";
import { Blame } from "./blame.ts";
import { editsAreKept } from "./edits-are-kept.ts";
import { handedBack } from "./handed-back.ts";
import { podsAreCounted } from "./pods-are-counted.ts";
import { podsFollowSteps } from "./pods-follow-steps.ts";
import { podsStayInService } from "./pods-stay-in-service.ts";
import { trafficFollowsPods } from "./traffic-follows-pods.ts";

const OF_ANY_KIND = [
  noGateSkipped,
  windowsHold,
  policyHolds,
  abortWins,
  oneHolder,
  noTrace,
  itEnds,
  onlyWhatWasAsked,
  reportsAreTrue,
  jobsRunOnce,
];
const OF_THESE_KINDS = [
  podsStayInService,
  trafficFollowsPods,
  podsFollowSteps,
  podsAreCounted,
  editsAreKept,
  handedBack,
];

export function inPlaceCheckers(sim: Simulation, app: InPlaceApp): Checker[] {
  const blame = new Blame(app);
  // A listener runs after the checkers, so they judge each write by what came before it.
  sim.changeListeners.push((change) => blame.record(change));
  return [
    ...OF_THESE_KINDS.map((checker) => checker({ sim, app, blame })),
    ...OF_ANY_KIND.map((checker) => checker(sim)),
  ];
}
