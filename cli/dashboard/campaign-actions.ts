import type { Campaign } from "../../shared/core/campaign/campaign.ts";
import { controlCampaign } from "../../shared/core/campaign/control.ts";
import { awaitsApproval } from "../../shared/core/campaign/pauses.ts";
import { type Instant, iso } from "../../shared/core/kubernetes/time.ts";
import { isPausedByUser, pauseCondition } from "../../shared/core/model/pauses.ts";
import type { AvailableAction } from "./api.ts";

/** As for a Release: what serves a purpose, and what the engine's own judge would apply. */
export function availableCampaignActions(campaign: Campaign, now: Instant): AvailableAction[] {
  const { namespace, name } = campaign.metadata;
  const { ending, orders } = campaign.status;
  const candidates = [
    promotion(campaign),
    !orders.full && FULL_PROMOTION,
    !ending && !isPausedByUser(campaign) && PAUSE,
    !orders.retry && (ending ? RETRY : RESUME),
    ABORT,
    ROLLBACK,
  ];
  const trial = { kind: "Campaign", namespace, name, id: "trial", issuedAt: iso(now) } as const;
  return candidates
    .filter((offer) => offer !== false)
    .filter(({ command }) => controlCampaign(campaign, { ...trial, ...command }, now).result === "applied");
}

function promotion(campaign: Campaign): AvailableAction {
  const { step = 0 } = campaign.status;
  const command = { action: "PROMOTE", step } as const;
  if (awaitsApproval(campaign)) return { command, label: "Approve", consequence: `Starts wave ${step + 1}.` };
  const consequence = pauseCondition(campaign, "InconclusiveAnalysis")
    ? "Goes on without the metric that is inconclusive."
    : `Ends the bake of wave ${step + 1} now.`;
  return { command, label: "Promote", consequence };
}

const ABORT: AvailableAction = {
  command: { action: "ABORT" },
  label: "Abort",
  consequence: "Aborts the Releases in flight, and starts no more. Clusters that are done keep the new versions.",
};

const FULL_PROMOTION: AvailableAction = {
  command: { action: "PROMOTE", full: true },
  label: "Promote fully",
  consequence: "Skips every approval and bake that is left.",
};

const PAUSE: AvailableAction = {
  command: { action: "PAUSE" },
  label: "Pause",
  consequence: "Holds the Campaign and its Releases where they are.",
};

const RESUME: AvailableAction = {
  command: { action: "RESUME" },
  label: "Resume",
  consequence: "Lifts the hold. Approvals and bakes still apply.",
};

const RETRY: AvailableAction = {
  command: { action: "RESUME" },
  label: "Retry",
  consequence: "Keeps what has shipped, and releases the rest again.",
};

const ROLLBACK: AvailableAction = {
  command: { action: "ROLLBACK" },
  label: "Roll back",
  consequence: "Stops the Campaign, and returns every cluster that it has changed to the old versions.",
};
