// Stored in Releases and Campaigns that are in flight: a stage may be added, never renamed or removed.

export const RELEASE_STAGES = [
  "claim",
  "mark",
  "prepare",
  "scale",
  "shift",
  "shrink",
  "pause",
  "analyze",
  "gate",
  "promote",
  "revert",
  "withdraw",
  "drain",
  "remove",
  "unmark",
  "done",
] as const;

export const CAMPAIGN_STAGES = ["check", "approve", "release", "bake", "stop", "done"] as const;

export type Stage = (typeof RELEASE_STAGES)[number];

/** The routers that engine version 1 knows. */
export const FIRST_ROUTERS = ["httpRoute", "grpcRoute", "albIngress", "istioVirtualService"] as const;
