import type { MetricRecord } from "../../shared/contract/analysis-status.ts";
import type { Campaign } from "../../shared/core/campaign/campaign.ts";
import { instant } from "../../shared/core/kubernetes/time.ts";
import { issuedAt } from "../../shared/core/model/origin.ts";
import type { Release } from "../../shared/core/model/release.ts";
import { shownPhase } from "../output/release.ts";
import type { Address, Summary } from "./api.ts";

export function summaryOf(
  kind: Address["kind"],
  cluster: string,
  object: Release | Campaign,
  progress: string,
): Summary {
  const { namespace, name } = object.metadata;
  const { stage, stageSince } = object.status;
  const active = stage !== "done";
  const since = active ? issuedAt(object) : instant(stageSince);
  return { address: { kind, cluster, namespace, name }, phase: shownPhase(object.status), active, since, progress };
}

/** Without the working state that a running metric carries. */
export function recordOf({ name, verdict, limit, min, max, dryRun, detail, measurements }: MetricRecord): MetricRecord {
  return { name, verdict, limit, min, max, dryRun, detail, measurements };
}
