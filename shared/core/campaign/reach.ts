import type { Place } from "./members.ts";

export interface CampaignOrigin {
  /** Where the Campaign lives. */
  readonly home: Place;
  /** Whether it came as a request, and so passed `senders`. */
  readonly requested: boolean;
  /** The `campaignsFrom` of the cluster that it wants to reach. Only a local kubeconfig context can be without one. */
  readonly campaignsFrom?: readonly string[];
}

/**
 * Why a Campaign may not release to a place, if it may not. Whoever can write to its home can make up all of it, so
 * beyond its own namespace only the config can let it in.
 */
export function whyForbidden(
  { home, requested, campaignsFrom }: CampaignOrigin,
  { cluster, namespace }: Place,
): string | undefined {
  if (cluster === home.cluster && namespace === home.namespace) return undefined;
  const origin = `${home.cluster}/${home.namespace}`;
  if (campaignsFrom ? campaignsFrom.includes(origin) || campaignsFrom.includes(home.cluster) : requested)
    return undefined;
  const fix = `add "${origin}" to its campaignsFrom in baton.config.yaml`;
  return `cluster ${cluster} takes no Campaigns from namespace ${home.namespace} of cluster ${home.cluster}; ${fix}`;
}
