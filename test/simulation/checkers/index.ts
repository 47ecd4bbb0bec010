import type { Checker, Simulation } from "../simulation.ts";
import { abortWins } from "./abort-wins.ts";
import { editsAreHeld } from "./edits-are-held.ts";
import { handOverHolds } from "./hand-over.ts";
import { itEnds } from "./it-ends.ts";
import { jobsRunOnce } from "./jobs.ts";
import { neighboursHold } from "./neighbours.ts";
import { noGateSkipped } from "./no-gate-skipped.ts";
import { noTrace } from "./no-trace.ts";
import { oneHolder } from "./one-holder.ts";
import { onlyWhatWasAsked } from "./only-what-was-asked.ts";
import { policyHolds } from "./policy-holds.ts";
import { readyPodsOnly } from "./ready-pods-only.ts";
import { reportsAreTrue } from "./reports-are-true.ts";
import { servicesKeepPods } from "./services-keep-pods.ts";
import { stableStaysWhole } from "./stable-stays-whole.ts";
import { windowsHold } from "./windows-hold.ts";

export const CHECKERS: readonly ((sim: Simulation) => Checker)[] = [
  stableStaysWhole,
  readyPodsOnly,
  noGateSkipped,
  windowsHold,
  policyHolds,
  editsAreHeld,
  abortWins,
  oneHolder,
  noTrace,
  itEnds,
  onlyWhatWasAsked,
  reportsAreTrue,
  servicesKeepPods,
  handOverHolds,
  neighboursHold,
  jobsRunOnce,
];
