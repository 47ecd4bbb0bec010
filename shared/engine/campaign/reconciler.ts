import { refusalBy } from "../../contract/problems.ts";
import { advanceCampaign, withActionErrors } from "../../core/campaign/advance.ts";
import { type Campaign, withDefaultCampaignStatus } from "../../core/campaign/campaign.ts";
import { computeCampaignStatus } from "../../core/campaign/status.ts";
import { nextBatch } from "../../core/campaign/visits.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { iso } from "../../core/kubernetes/time.ts";
import { withStatus } from "../../core/model/release.ts";
import type { Reconciler } from "../hop/hop.ts";
import type { Cluster, Ports } from "../ports.ts";
import { catalogOf } from "../ports.ts";
import { runActions } from "./actions.ts";
import { observeCluster } from "./observe.ts";
import { validateCampaign } from "./reach.ts";

export const campaignReconciler: Reconciler<Campaign> = {
  kind: KINDS.Campaign,
  open: withDefaultCampaignStatus,

  async turn({ ports, cluster: home }, before, isCurrent) {
    const observedAt = ports.now();
    const observed = {
      observedAt,
      catalog: catalogOf(ports),
      refusal: refusalOf(ports, home, before),
      observations: await Promise.all(nextBatch(before).rows.map((row) => observeCluster(ports, home, before, row))),
    };
    const { campaign, actions } = advanceCampaign(before, observed, ports.now());
    if (actions.length > 0 && !(await isCurrent())) return undefined;
    const actionErrors = await runActions(ports, { home, campaign: before, observedAt }, actions);
    const now = ports.now();
    const settled = withStatus(withActionErrors(before, campaign, actionErrors, now), { lastObservedAt: iso(now) });
    return computeCampaignStatus(before, settled, actionErrors.length < actions.length, now);
  },
};

/** A Campaign that was written straight into the cluster has had no other check. */
function refusalOf(ports: Ports, home: Cluster, campaign: Campaign): string | undefined {
  const { clusters, ending } = campaign.status;
  return clusters.length > 0 || ending ? undefined : refusalBy(() => validateCampaign(ports, { home, campaign }));
}
