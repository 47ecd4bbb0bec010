import type { Received, ReleaseCommand } from "../../contract/requests.ts";
import type { LiveTarget } from "../../core/model/observed.ts";
import { withDefaultStatus } from "../../core/model/origin.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import { control } from "../../core/release/commands/control.ts";
import { reserveRollback } from "../../core/release/commands/rollback.ts";
import { readTarget, withServing } from "../observe/live-target.ts";
import type { Cluster, Ports } from "../ports.ts";

/** Reads the live target, and reserves the rollback if the command would start one. A lost race is a conflict. */
export async function prepareRollback(
  { now }: Ports,
  { kube }: Cluster,
  request: Received<ReleaseCommand>,
  stored: StoredRelease,
  releases: readonly StoredRelease[],
): Promise<{ stored: StoredRelease; live?: LiveTarget }> {
  const live = await withServing(kube, await readTarget(kube, request.namespace, stored.spec), releases);
  const { effects } = control(withDefaultStatus(stored), request, releases, now(), live);
  const reserved = effects && reserveRollback(stored, request.id, releases);
  return { stored: reserved ? await kube.update(reserved) : stored, live };
}
