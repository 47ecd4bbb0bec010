// A resource is a Release or a Campaign. Most commands treat the two alike.
import { type Campaign, type StoredCampaign, withDefaultCampaignStatus } from "../shared/core/campaign/campaign.ts";
import { withDefaultStatus } from "../shared/core/model/origin.ts";
import type { Release, StoredRelease } from "../shared/core/model/release.ts";

export type Resource = Release | Campaign;
export type StoredResource = StoredRelease | StoredCampaign;
export type Defaulted<Stored> = Stored extends StoredCampaign ? Campaign : Release;

export interface ResourceRef {
  readonly kind: "Release" | "Campaign";
  readonly namespace: string;
  readonly name: string;
}

export function isCampaign(object: StoredResource): object is StoredCampaign {
  return object.kind === "Campaign";
}

/** Gives an initial status to a resource that no engine has reconciled yet. */
export function withDefaults<Stored extends StoredResource>(stored: Stored): Defaulted<Stored> {
  return (isCampaign(stored) ? withDefaultCampaignStatus(stored) : withDefaultStatus(stored)) as Defaulted<Stored>;
}

/** The resource's NAME on the command line. */
export function argumentName(object: StoredResource): string {
  return isCampaign(object) ? `campaign/${object.metadata.name}` : object.metadata.name;
}
