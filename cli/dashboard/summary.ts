import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import { waveCount } from "../../shared/core/campaign/campaign.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { issuedAt } from "../../shared/core/model/origin.ts";
import { stepCount } from "../../shared/core/model/release.ts";
import { shownPhase } from "../output/release.ts";
import { isCampaign, type Resource, type StoredResource } from "../resource.ts";
import type { Address, Summary } from "./api.ts";

export function summaryOf(cluster: string, object: Resource): Summary {
  const { stage, stageSince } = object.status;
  const active = stage !== "done";
  const since = active ? issuedAt(object) : instant(stageSince);
  const progress = isCampaign(object)
    ? `wave ${waveCount(object)}`
    : `step ${stepCount(object)}, ${object.status.weight.actual}%`;
  return { address: addressOf(cluster, object), phase: shownPhase(object.status), active, since, progress };
}

export function addressOf(cluster: string, object: StoredResource): Address {
  const { namespace, name } = object.metadata;
  return { kind: isCampaign(object) ? "Campaign" : "Release", cluster, namespace, name };
}

/** A metric's record, without the working state of a running measurement. */
export function recordOf({ name, verdict, limit, min, max, dryRun, detail, measurements }: MetricRecord): MetricRecord {
  return { name, verdict, limit, min, max, dryRun, detail, measurements };
}
