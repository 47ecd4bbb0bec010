import type { StoredCampaign } from "../../core/campaign/campaign.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { KubeClient } from "./client.ts";
import { ifStatus } from "./errors.ts";

export function getCampaign(kube: KubeClient, namespace: string, name: string): Promise<StoredCampaign | undefined> {
  return kube.get(KINDS.Campaign, namespace, name);
}

/** A cluster without the CRD has none. */
export function listCampaigns(kube: KubeClient, namespace?: string, fields?: string): Promise<StoredCampaign[]> {
  return kube.list<StoredCampaign>(KINDS.Campaign, { namespace, fields }).catch(ifStatus(404, []));
}
