import { getCampaign } from "../../adapters/kube/campaigns.ts";
import { BadInput } from "../../contract/problems.ts";
import { EMPTY_CATALOG } from "../../core/analysis/checks.ts";
import { advanceCampaign, withMishaps } from "../../core/campaign/advance.ts";
import { type Campaign, trackCampaign } from "../../core/campaign/campaign.ts";
import { sealCampaign } from "../../core/campaign/status.ts";
import { agenda } from "../../core/campaign/visits.ts";
import { iso } from "../../core/kubernetes/time.ts";
import { revise } from "../../core/model/release.ts";
import type { Course } from "../hop/hop.ts";
import type { Cluster, Ports } from "../ports.ts";
import { runErrands } from "./actions.ts";
import { sight } from "./observe.ts";
import { vetCampaign } from "./reach.ts";

export const campaignCourse: Course<Campaign> = {
  async read({ kube }, namespace, name) {
    const stored = await getCampaign(kube, namespace, name);
    return stored && trackCampaign(stored);
  },

  async turn({ ports, cluster: home }, before, isCurrent) {
    const lookedAt = ports.now();
    const observed = {
      lookedAt,
      catalog: ports.probes?.catalog ?? EMPTY_CATALOG,
      refusal: refusalOf(ports, home, before),
      sightings: await Promise.all(agenda(before).sites.map((site) => sight(ports, home, before, site))),
    };
    const { campaign, errands } = advanceCampaign(before, observed, ports.now());
    if (errands.length > 0 && !(await isCurrent())) return undefined;
    const mishaps = await runErrands(ports, { home, campaign: before, lookedAt }, errands);
    const now = ports.now();
    const settled = revise(withMishaps(before, campaign, mishaps, now), { lastObservedAt: iso(now) });
    return sealCampaign(before, settled, mishaps.length < errands.length, now);
  },
};

/** A Campaign that was written straight into the cluster has had no other check. */
function refusalOf(ports: Ports, home: Cluster, campaign: Campaign): string | undefined {
  const { clusters, ending } = campaign.status;
  try {
    if (clusters.length === 0 && !ending) vetCampaign(ports, { home, campaign });
    return undefined;
  } catch (error) {
    if (error instanceof BadInput) return error.message;
    throw error;
  }
}
