import { HOUR } from "../../contract/duration.ts";
import { type Instant, instant } from "../kubernetes/time.ts";
import { originOf } from "../model/origin.ts";
import { isFinal } from "../model/release.ts";
import type { StoredCampaign } from "./campaign.ts";

const HISTORY_LIMIT = 20;

/** Longer than a START lasts, so that one which is delivered again still finds its Campaign and does nothing. */
const KEPT_AT_LEAST = 2 * HOUR;

/**
 * Which of a namespace's archived Campaigns go, now that one more has finished. Only those that came as a request
 * do: one that was applied may still be in Git, and would release its old versions again each time that it came back.
 */
export function obsoleteCampaigns(archived: readonly StoredCampaign[], now: Instant): StoredCampaign[] {
  const endedAt = ({ status }: StoredCampaign): Instant => instant(status?.stageSince);
  return archived
    .filter((each) => isFinal(each) && originOf(each).id !== each.metadata.uid)
    .sort((a, b) => endedAt(b) - endedAt(a))
    .slice(HISTORY_LIMIT - 1)
    .filter((each) => now - endedAt(each) >= KEPT_AT_LEAST);
}
