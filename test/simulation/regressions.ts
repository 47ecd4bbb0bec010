/**
 * Seeds that found a fault. A seed means something else once the generator has changed, so each of these faults is
 * also a case in scripted.test.ts.
 */
export const REGRESSIONS: Readonly<Record<number, string>> = {
  6: "a canary that an earlier step had pinned the Service to was removed with no drain",
  154: "a Service target's route was moved to a primary with no endpoints",
  415: "a claim whose target vanished was dropped with its canary and marks in place",
  437: "a paused Release waited for unready pods for ever, and did not say that it was paused",
  1093: "a Service target was promoted to a version with no ready pod",
  1180: "a stalled claim paused the target during the clean-up, which took the mark off and left it paused",
  3155: "the EndpointSlice of a deleted canary Service was taken for its successor's",
  3473: "an abort in a terminating namespace unpinned the Service while the canary still had pods",
  3676: "an abort overwrote a held template to undo a promotion that had never been written",
  4210: "an abort took a Service target's own edit for a promotion, and undid it",
  4929: "a Service target that vanished during its promotion left the primary on the new version",
  12317: "a preview Service was pinned to canary pods that had just been scaled away",
  17566: "a canary was shrunk to nothing within the drain of an earlier step's pin",
  22940: "the sweep removed a dead Release's canary just as a stalled handler routed traffic to it",
  26818: "a route that was applied over just before a shift did not void the measurement under way",
  50324: "an edit that was undone unseen left its template rejected, which is now a stated exception",
  59186: "a full PROMOTE that stopped at the hold sized the canary for a step that it had skipped",
  61048:
    "a route that pointed straight at a Service target was repaired mid-promotion, which is now a stated exception",
  87962: "an undated PROMOTE that was moved back from the dead letters was dated anew, which is now a stated exception",
  92575: "a Campaign's note cut off the advice on how to resume one of its Releases",
  116541: "an abort that had spent its deadline on a route unpinned the Service before the canary's pods had stopped",
  211527: "the sweep finished a hand-over and left revisionHistoryLimit raised",
  303738: "a Service target that was rolled back to the spec of an aborted Release was taken to hold an edit",
  306244: "an abort that came as the marks came off a deleted Service target left its primary on the new version",
  516127: "a full PROMOTE of a restored copy outlived that copy's end, and skipped the steps of its retry",
  528751: "an abort unpinned the Service while the target had yet to stop a pod that it had been handed",
  600407: "a Job waited for ever for a canary Service that had no endpoints",
  730230: "a turn that deleted a Job took two steps with one status write",
  738874: "a promotion put the route back on the canary's subset before it had put that subset back",
  824301: "the sweep left a target paused whose owner had put stable back in the middle of a hand-over",
  910111: "a stalled hop took an old watch event for the state of the target, and reported success",
  1041809: "a window passed whose drift was hidden by the writes for a canary that stopped serving and came back",
  1605643:
    "an abort gave a target its held template before deleting that template's ReplicaSet, which a scale-up started",
  1848321: "an older Release that shipped after a newer one had been aborted was not taken for the last to ship",
};
