// What only a Campaign may do to one of its Releases.

import type { Received } from "../../../contract/requests.ts";
import { CAMPAIGN_LABEL, originOf, PAUSED_BY_CAMPAIGN } from "../../model/origin.ts";
import { pauseCondition } from "../../model/pauses.ts";
import { isAborting, type Release } from "../../model/release.ts";

/** Why a command would take a Campaign's Release ahead of its Campaign, or undefined. Going back is always allowed. */
export function whyCampaignDecides(release: Release, { action, id }: Received): string | undefined {
  const { labels, annotations, name } = release.metadata;
  const campaign = labels?.[CAMPAIGN_LABEL];
  if (!campaign || id.startsWith(`${campaign}/`)) return undefined;
  const [, home, namespace, own] = /^Campaign (.+)\/([^/]+)\/([^/]+)$/.exec(originOf(release).actor ?? "") ?? [];
  const command = `baton ${action.toLowerCase()} campaign/${own ? `${own} -n ${namespace} --cluster ${home}` : "NAME"}`;
  const member = `Release ${name} belongs to ${own ? `Campaign ${namespace}/${own}` : "a Campaign"}`;
  if (action === "RESUME" && isAborting(release))
    return `${member}, which retries its Releases together and wave by wave; use: ${command}`;
  if (action === "RESUME" && annotations?.[PAUSED_BY_CAMPAIGN])
    return `${member}, which has paused it; wait for the Campaign's window, or use: ${command}`;
  if (action === "PROMOTE" && pauseCondition(release, "PromotionHold"))
    return `${member}, which promotes it once all that go with it have passed; see: ${command.replace("promote", "status")}`;
  return undefined;
}
