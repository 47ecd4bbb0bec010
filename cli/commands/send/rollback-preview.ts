import { BadInput } from "../../../shared/contract/problems.ts";
import type { CampaignCommand, ReleaseCommand } from "../../../shared/contract/requests.ts";
import { type Campaign, IN_FLIGHT } from "../../../shared/core/campaign/campaign.ts";
import { describeRow, membersIn } from "../../../shared/core/campaign/members.ts";
import { cellOf } from "../../../shared/core/campaign/visits.ts";
import type { Release } from "../../../shared/core/model/release.ts";
import type { RollbackPreview } from "../../../shared/core/release/commands/rollback-plan.ts";
import type { Inspector } from "../../../shared/engine/inspect/inspector.ts";
import { explain } from "../../exit.ts";
import { findResource } from "../../input/subject.ts";

/** What a ROLLBACK would do now. It changes nothing. For a Campaign, `detail` has a line for each target. */
export async function previewRollback(
  inspectorOf: (cluster?: string) => Inspector,
  command: ReleaseCommand | CampaignCommand,
): Promise<RollbackPreview> {
  if (command.kind === "Campaign") return previewCampaign(inspectorOf, command);
  const { namespace, name = "", target, cluster, force } = command;
  const inspector = inspectorOf(cluster);
  const subject = target
    ? ({ kind: "Target", name: target.name, target } as const)
    : ({ kind: "Release", name } as const);
  const { spec } = (await findResource(inspector, namespace, subject)) as Release;
  const { rollbacks } = await inspector.standing(namespace, spec.target);
  const previews = target ? rollbacks?.ofTarget : rollbacks?.byName[name];
  if (!previews) throw new BadInput("the stack's inspect function is too old for --dry-run; deploy it again");
  return force ? previews.forced : previews.plain;
}

async function previewCampaign(
  inspectorOf: (cluster?: string) => Inspector,
  { namespace, name, cluster: home, force }: CampaignCommand,
): Promise<RollbackPreview> {
  const campaign = (await findResource(inspectorOf(home), namespace, { kind: "Campaign", name })) as Campaign;
  const cells = campaign.status.clusters.flatMap((clusterStatus) =>
    membersIn(campaign, clusterStatus).map(async (member): Promise<RollbackPreview | undefined> => {
      const { state, release } = cellOf(clusterStatus, member);
      const line = ({ result, detail }: RollbackPreview): RollbackPreview => ({
        result,
        detail: `${member.name} in ${describeRow(campaign.spec, clusterStatus)}: ${result === "refused" ? "is left alone: " : ""}${detail}`,
      });
      if (IN_FLIGHT.includes(state)) return line({ result: "applied", detail: "is aborted" });
      if (!release || !["succeeded", "undoing", "undone", "left"].includes(state)) return undefined;
      const address = { cluster: clusterStatus.cluster, namespace: member.namespace, name: release };
      const preview = previewRollback(inspectorOf, { action: "ROLLBACK", ...address, force });
      return line(await preview.catch((error) => ({ result: "refused", detail: explain(error).message })));
    }),
  );
  const lines = (await Promise.all(cells)).filter((each) => each !== undefined);
  if (lines.length === 0) return { result: "ignored", detail: "the Campaign has released nothing" };
  const result = (["refused", "applied"] as const).find((each) => lines.some((line) => line.result === each));
  return { result: result ?? "ignored", detail: lines.map(({ detail }) => detail).join("\n") };
}
