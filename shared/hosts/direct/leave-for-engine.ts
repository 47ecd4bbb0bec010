import { ifStatus } from "../../adapters/kube/errors.ts";
import type { CampaignStart, Received, StartRequest } from "../../contract/requests.ts";
import { newRelease } from "../../core/model/origin.ts";
import { releaseName } from "../../core/release/commands/start.ts";
import { newCampaign } from "../../engine/campaign/requests.ts";
import type { Ports } from "../../engine/ports.ts";

/**
 * Creates what a START asks for, unless it exists, and takes no hop. Check the request first. Providers, hooks and
 * clusters are left for the engine to check, as the config here need not have them. So to that engine a Campaign is
 * like one that was applied with kubectl.
 */
export async function leaveForEngine(ports: Ports, request: Received<StartRequest | CampaignStart>): Promise<void> {
  const cluster = ports.clusters.get(request.cluster);
  const { namespace, labels, annotations } = request;
  const object =
    request.kind === "Campaign"
      ? newCampaign(request)
      : newRelease({ namespace, name: releaseName(request), labels, annotations }, request.spec, request);
  await cluster.kube.create(object).catch(ifStatus(409, undefined));
}
