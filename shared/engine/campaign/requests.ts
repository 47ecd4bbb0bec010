import { getCampaign } from "../../adapters/kube/campaigns.ts";
import { BadInput, badField } from "../../contract/problems.ts";
import type { CampaignCommand, CampaignStart, Received } from "../../contract/requests.ts";
import { type Campaign, type StoredCampaign, withDefaultCampaignStatus } from "../../core/campaign/campaign.ts";
import { controlCampaign } from "../../core/campaign/control.ts";
import { clustersOf, type Draft, type Place, placesIn } from "../../core/campaign/members.ts";
import { computeCampaignStatus } from "../../core/campaign/status.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import type { KubeObject } from "../../core/kubernetes/objects.ts";
import { same } from "../../core/kubernetes/values.ts";
import { checkEngineVersion } from "../../core/model/engine-version.ts";
import { originOf, withOrigin } from "../../core/model/origin.ts";
import { withStatus } from "../../core/model/release.ts";
import { hasSeen } from "../../core/release/commands/orders.ts";
import { checkSender } from "../../core/release/commands/senders.ts";
import { checkTiming } from "../../core/release/commands/timing.ts";
import { computeCommandStatus } from "../../core/release/status/baton.ts";
import { handOff, sendBaton } from "../hop/batons.ts";
import type { Cluster, Ports } from "../ports.ts";
import { NotThereYet, type Receipt } from "../requests/receipt.ts";
import { validateCampaign } from "./reach.ts";

/** Throws BadInput if whoever sent the request may not do this there. */
export type Permit = (place: Place) => void;

export async function requestCampaign(
  ports: Ports,
  home: Cluster,
  request: Received<CampaignStart | CampaignCommand>,
  permit: Permit,
): Promise<Receipt> {
  const { namespace, name } = request;
  const existing = await getCampaign(home.kube, namespace, name);
  const draft = request.action === "START" ? { metadata: { namespace, name }, spec: request.spec } : existing;
  if (draft) for (const place of clustersOf(draft.spec).flatMap((cluster) => placesIn(draft, cluster))) permit(place);
  if (request.action === "START") return start(ports, home, request, existing);
  if (existing) return command(ports, home, request, existing);
  checkTiming(request, ports.now());
  throw new NotThereYet(`there is no Campaign ${namespace}/${name}`);
}

/** What a Campaign's sender may start. Intake cannot judge a route that a member's policy names in another cluster. */
export function permitOf({ senders }: Ports, campaign: Campaign): Permit {
  const { sender } = originOf(campaign);
  return (place) => checkSender(sender === undefined ? undefined : senders, sender, { action: "START", ...place });
}

/** A repeat of a START is welcome; another Campaign under the same name is not. */
export function checkSameCampaign({ spec }: Pick<Draft, "spec">, { metadata, spec: theirs }: StoredCampaign): void {
  if (same({ ...spec, paused: undefined }, { ...theirs, paused: undefined })) return;
  throw badField(
    "name",
    `Campaign ${metadata.namespace}/${metadata.name} exists with another spec; give this one a new name`,
  );
}

async function start(
  ports: Ports,
  home: Cluster,
  request: Received<CampaignStart>,
  existing?: StoredCampaign,
): Promise<Receipt> {
  const { name } = request;
  if (existing) checkSameCampaign(request, existing);
  const stored = existing ?? (await create(ports, home, request));
  const campaign = withDefaultCampaignStatus(stored);
  // A create cannot write a status, so a START that was cut short there is finished by its repeat.
  const requested = withStatus(campaign, { requested: true });
  if (stored.status) await sendBaton(ports, home, campaign, "now");
  else await handOff(ports, home, computeCampaignStatus(campaign, requested, true, ports.now()));
  const repeat = existing && (stored.status || originOf(stored).id !== request.id);
  return repeat ? { result: "ignored", detail: "the Campaign exists already", name } : { result: "applied", name };
}

async function create(ports: Ports, home: Cluster, request: Received<CampaignStart>): Promise<StoredCampaign> {
  const { namespace, name, spec } = request;
  checkTiming(request, ports.now());
  validateCampaign(ports, { home, campaign: { metadata: { namespace, name }, spec, status: { requested: true } } });
  return (await home.kube.create(newCampaign(request))) as StoredCampaign;
}

export function newCampaign(request: Received<CampaignStart>): KubeObject & Pick<Draft, "spec"> {
  const { namespace, name, labels, annotations, spec } = request;
  const { apiVersion, kind } = KINDS.Campaign;
  return { apiVersion, kind, metadata: withOrigin({ namespace, name, labels, annotations }, request), spec };
}

async function command(
  ports: Ports,
  home: Cluster,
  request: Received<CampaignCommand>,
  found: StoredCampaign,
): Promise<Receipt> {
  checkEngineVersion(found);
  const before = withDefaultCampaignStatus(found);
  const { name } = request;
  if (hasSeen(before, request.id)) {
    await sendBaton(ports, home, before);
    return { result: "ignored", detail: "it was carried out before", name };
  }
  const now = ports.now();
  const { result, detail, object } = controlCampaign(before, request, now);
  const compute = (each: Campaign): Campaign => computeCampaignStatus(each, object, true, now);
  if (result === "applied") await handOff(ports, home, computeCommandStatus(before, compute), before);
  else await home.kube.update(object, { subresource: "status" });
  if (result === "refused") throw new BadInput(detail ?? "refused");
  return { result, detail, name };
}
