import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus } from "../../adapters/kube/errors.ts";
import type { Received, RolloutCommand } from "../../contract/requests.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { controlRollout, type Rollout, type RolloutPatch } from "../../core/release/commands/rollout.ts";
import { checkTiming } from "../../core/release/commands/timing.ts";
import type { Cluster, Ports } from "../ports.ts";
import { NotThereYet, type Receipt } from "./receipt.ts";

export async function commandRollout(
  ports: Ports,
  { kube }: Cluster,
  command: Received<RolloutCommand>,
): Promise<Receipt> {
  checkTiming(command, ports.now());
  const name = command.rolloutName ?? command.name ?? "";
  let rollout = await kube.get<Rollout>(KINDS.Rollout, command.namespace, name);
  if (!rollout) throw new NotThereYet(`there is no Rollout ${command.namespace}/${name}`);
  const { result, detail, patches } = controlRollout(rollout, command);
  for (const patch of patches) rollout = await applyPatch(kube, rollout, patch);
  return { result, detail, name };
}

async function applyPatch(kube: KubeClient, rollout: Rollout, { part, body }: RolloutPatch): Promise<Rollout> {
  const { resourceVersion } = rollout.metadata;
  const conditional = { ...body, metadata: { ...(body as { metadata?: object }).metadata, resourceVersion } };
  try {
    return await kube.patch(rollout, "merge", conditional, part === "status" ? { subresource: "status" } : {});
  } catch (error) {
    // Older Rollout CRDs have no status subresource.
    if (part !== "status" || !hasStatus(error, 404)) throw error;
    return kube.patch(rollout, "merge", conditional);
  }
}
