import type { ClusterStatus } from "../../shared/contract/campaign-status.ts";
import { formatDuration, millis } from "../../shared/contract/duration.ts";
import { bakeEnd } from "../../shared/core/campaign/bake.ts";
import type { Campaign } from "../../shared/core/campaign/campaign.ts";
import { layOut, membersIn } from "../../shared/core/campaign/members.ts";
import { WHY_LEFT } from "../../shared/core/campaign/messages.ts";
import { awaitsApproval } from "../../shared/core/campaign/pauses.ts";
import type { Instant } from "../../shared/core/kubernetes/time.ts";
import type { CampaignDetail, ClusterRow, Common } from "./api.ts";
import { recordOf } from "./summary.ts";

export function campaignDetail(campaign: Campaign, now: Instant): Omit<CampaignDetail, keyof Common> {
  const { spec, status } = campaign;
  const rows = status.clusters.length > 0 ? status.clusters : layOut(campaign);
  return {
    kind: "Campaign",
    releases: spec.releases.map(({ name }) => name),
    waves: spec.waves.map(({ name }, index) => ({
      title: `Wave ${index + 1}${name ? `: ${name}` : ""}`,
      current: index === status.step && !status.ending,
      remark: remarkOn(campaign, index, now),
      rows: rows.filter(({ wave }) => wave === index).map((clusterStatus) => clusterRow(campaign, clusterStatus)),
    })),
  };
}

/** What the wave waits for now, or else what it is set to wait for. */
function remarkOn(campaign: Campaign, index: number, now: Instant): string {
  const { step, stage } = campaign.status;
  if (index === step && awaitsApproval(campaign)) return "waits for approval";
  if (index === step && stage === "bake") return `baking, ${formatDuration(bakeEnd(campaign) - now)} left`;
  const { approval, bake } = campaign.spec.waves[index] ?? {};
  return [approval && "with approval", bake && `bake of ${formatDuration(millis(bake))}`].filter(Boolean).join(", ");
}

function clusterRow(
  campaign: Campaign,
  { cluster, wave, cells, note, trouble, metrics = [] }: ClusterStatus,
): ClusterRow {
  const members = membersIn(campaign, { cluster, wave });
  return {
    cluster,
    note: trouble?.why ?? note,
    metrics: metrics.map(recordOf),
    cells: cells.map(({ state, release: name, weight, why }, index) => {
      const namespace = members.find((member) => member.index === index)?.namespace;
      return {
        state,
        remark: why ? WHY_LEFT[why] : state === "running" && weight !== undefined ? `${weight}%` : undefined,
        release: name && namespace ? { kind: "Release", cluster, namespace, name } : undefined,
      };
    }),
  };
}
