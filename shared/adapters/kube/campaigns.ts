import type { StoredCampaign } from "../../core/campaign/campaign.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { KubeClient } from "./client.ts";
import { hasStatus } from "./errors.ts";

export function getCampaign(kube: KubeClient, namespace: string, name: string): Promise<StoredCampaign | undefined> {
  return kube.get(KINDS.Campaign, namespace, name);
}

/** A cluster without the CRD has none. */
export async function listCampaigns(kube: KubeClient, namespace?: string, fields?: string): Promise<StoredCampaign[]> {
  try {
    return await kube.list<StoredCampaign>(KINDS.Campaign, { namespace, fields });
  } catch (error) {
    if (hasStatus(error, 404)) return [];
    throw error;
  }
}
