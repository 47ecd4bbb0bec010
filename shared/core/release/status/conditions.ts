import type { Condition } from "../../../contract/condition.ts";
import type { ReleaseStatus } from "../../../contract/release-status.ts";
import { type Instant, iso } from "../../kubernetes/time.ts";
import { FINAL_PHASES } from "../../model/release.ts";

type Summary = Pick<ReleaseStatus, "phase" | "message" | "conditions" | "replaced">;

/** Standard conditions, for `kubectl wait` and for GitOps health checks, which read Ready and Stalled. */
export function conditionsOf(summary: Summary, overdue: boolean, now: Instant): Condition[] {
  const { phase, message, conditions, replaced } = summary;
  const reason = replaced ? (replaced.rolledBack ? "RolledBack" : "Replaced") : phase;
  const finished = FINAL_PHASES.includes(phase);
  const values = {
    // An old Release that is kept in Git stays healthy once a newer version has followed it.
    Ready: replaced ? !replaced.rolledBack : phase === "Succeeded",
    Succeeded: phase === "Succeeded" && !replaced,
    Finished: finished,
    Progressing: !finished && phase !== "Paused",
    Paused: phase === "Paused",
    Stalled: overdue || phase === "Aborted" || phase === "Failed",
  };
  return Object.entries(values).map(([type, value]) => {
    const status = value ? "True" : "False";
    const since = conditions.find((each) => each.type === type && each.status === status)?.lastTransitionTime;
    const hasMessage = type === "Ready" || (type === "Stalled" && value);
    return { type, status, reason, message: hasMessage ? message : "", lastTransitionTime: since ?? iso(now) };
  });
}
