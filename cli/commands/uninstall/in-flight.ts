import { listIfServed } from "../../../infra/kubernetes/installed.ts";
import { listCampaigns } from "../../../shared/adapters/kube/campaigns.ts";
import type { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { type Campaign, withDefaultCampaignStatus } from "../../../shared/core/campaign/campaign.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { isFinal, type StoredRelease } from "../../../shared/core/model/release.ts";

export interface InFlight {
  readonly campaigns: readonly Campaign[];
  readonly releases: readonly StoredRelease[];
}

export async function inFlight(kube: KubeClient): Promise<InFlight> {
  const [campaigns, releases] = await Promise.all([
    listCampaigns(kube),
    listIfServed<StoredRelease>(kube, KINDS.Release),
  ]);
  return {
    campaigns: campaigns.map(withDefaultCampaignStatus).filter((each) => !isFinal(each)),
    releases: releases.filter((each) => !isFinal(each)),
  };
}
