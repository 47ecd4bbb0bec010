import type { KubeClient } from "../../adapters/kube/client.ts";
import { ifStatus } from "../../adapters/kube/errors.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { KINDS } from "../../core/kubernetes/kinds.ts";
import { OWNER_LABEL } from "../../core/kubernetes/names.ts";
import type { Service } from "../../core/kubernetes/objects.ts";
import type { LiveTarget, Revisions, Target, Version } from "../../core/model/observed.ts";
import { byAge, withDefaultStatus } from "../../core/model/origin.ts";
import type { StoredRelease } from "../../core/model/release.ts";
import { pointsAt } from "../../core/model/router.ts";
import { servingVersion } from "../../core/release/versions.ts";
import type { TargetDriver } from "../../core/targets/driver.ts";
import { driverFor, driverOf } from "../../core/targets/index.ts";
import { readRoutes } from "./routes.ts";

export function readTarget(
  kube: KubeClient,
  namespace: string,
  spec: Pick<ReleaseSpec, "target">,
): Promise<Target | undefined> {
  return kube.get<Target>(driverOf({ spec }).kind, namespace, spec.target.name);
}

export async function readRevisions(kube: KubeClient, target: Target | undefined): Promise<Revisions> {
  const queries = Object.entries((target && driverFor(target).pods?.revisions(target)) ?? {});
  const lists = queries.map(async ([key, { kind, namespace, labels }]) => [
    key,
    await kube.list(kind, { namespace, labels }),
  ]);
  return { replicaSets: [], ...Object.fromEntries(await Promise.all(lists)) };
}

/** The target with what serves it. That takes more reads only where the target may be holding an edit. */
export async function withServing(
  kube: KubeClient,
  target: Target | undefined,
  releases: readonly StoredRelease[],
): Promise<LiveTarget> {
  if (!target) return {};
  const read = await (driverFor(target).pods ? versionOfPods : versionBehindRoute)(kube, target, releases);
  return { target, serving: read ?? servingVersion(target, releases) };
}

async function versionOfPods(
  kube: KubeClient,
  target: Target,
  releases: readonly StoredRelease[],
): Promise<Version | undefined> {
  const driver = driverFor(target);
  if (!driver.holdsEdit(target, releases)) return undefined;
  return driver.runningVersion(target, await readRevisions(kube, target));
}

/** A target with no pods is served by its stable copy, for as long as the route names that. */
async function versionBehindRoute(
  kube: KubeClient,
  target: Target,
  releases: readonly StoredRelease[],
): Promise<Version | undefined> {
  const last = releases.toSorted(byAge).findLast(({ status }) => status?.claim?.backends);
  const backends = last?.status?.claim?.backends;
  if (!last || !backends) return undefined;
  const driver = driverFor(target);
  const [routes, copy] = await Promise.all([
    readRoutes(kube, withDefaultStatus(last)),
    kube.get<Target>(driver.kind, backends.namespace, backends.stable),
  ]);
  return driver.heldVersion(pointsAt(routes, backends, backends.stable) && copy ? copy : target);
}

/** The namespace's Services, less Baton's canaries. */
export function listServices(kube: KubeClient, namespace: string | undefined): Promise<Service[]> {
  return kube.list(KINDS.Service, { namespace, labels: `!${OWNER_LABEL}` });
}

/** A list of one kind of target, which is empty where an earlier `baton install` gave no right to that kind. */
export function ifAllowed<T>({ rightsMayBeMissing }: TargetDriver, listing: Promise<T[]>): Promise<T[]> {
  return rightsMayBeMissing ? listing.catch(ifStatus(403, [])) : listing;
}
