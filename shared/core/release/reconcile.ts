import { type Instant, iso } from "../kubernetes/time.ts";
import type { Decision } from "../model/decision.ts";
import type { Observed } from "../model/observed.ts";
import { type Release, withStatus } from "../model/release.ts";
import { remove } from "./stages/remove.ts";
import { revert } from "./stages/revert.ts";
import { unmark } from "./stages/unmark.ts";
import { drain, withdraw } from "./stages/withdraw.ts";
import { abortIfDeleted } from "./transitions.ts";

/** Gives everything back, after success or abort: revert, withdraw, drain, remove, unmark. */
export function releaseDeployment(release: Release, observed: Observed, now: Instant): Decision {
  const deleted = abortIfDeleted(release, now);
  if (deleted) return deleted;
  const { stage, abortedAt, ending } = release.status;
  // This hop's writes rewrite every mark, and the status lands after them: from then on no late write can.
  const fenced = ending?.phase === "Succeeded" ? release : withStatus(release, { abortedAt: abortedAt ?? iso(now) });
  switch (stage) {
    case "revert":
      return revert(fenced, observed, now);
    case "withdraw":
      return withdraw(fenced, observed, now);
    case "drain":
      return drain(fenced, observed, now);
    case "remove":
      return remove(fenced, observed, now);
    default:
      return unmark(fenced, observed, now);
  }
}
