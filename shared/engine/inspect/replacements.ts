// Compares succeeded Releases with their live targets, so that no reader depends on an engine to notice a replacement.

import type { KubeClient } from "../../adapters/kube/client.ts";
import { hasStatus } from "../../adapters/kube/errors.ts";
import { releasesOf } from "../../adapters/kube/releases.ts";
import type { Kind } from "../../core/kubernetes/kinds.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import type { LiveTarget, Target } from "../../core/model/observed.ts";
import { describeTarget, type Release, type StoredRelease } from "../../core/model/release.ts";
import { whyUnreadable } from "../../core/release/status/readability.ts";
import { replacementOf, withReplacement } from "../../core/release/status/replaced.ts";
import { lastReleased } from "../../core/release/versions.ts";
import { driverOf } from "../../core/targets/index.ts";
import { readTarget, withServing } from "../observe/live-target.ts";

/** For more targets than this, one list of a namespace costs less than a read of each. */
const MAX_READS = 5;
const NAMESPACES_AT_ONCE = 10;

export function isReadable(release: StoredRelease): boolean {
  return whyUnreadable(release) === undefined;
}

function hasSucceeded(release: StoredRelease): boolean {
  return release.status?.phase === "Succeeded" && release.status.templates !== undefined && isReadable(release);
}

/** The Release, marked as replaced if this target no longer runs its version. `releases` are the target's. */
export function comparedWithTarget<R extends StoredRelease>(
  release: R,
  { target, serving }: LiveTarget,
  releases: readonly StoredRelease[],
  now: Instant,
): R {
  if (!hasSucceeded(release)) return release;
  return withReplacement(release as Release, replacementOf(release, target, releases, serving), now) as R;
}

/** Someone who may read Releases and not their targets still learns what the Releases themselves record. */
async function readLive(
  kube: KubeClient,
  reading: Promise<Target | undefined>,
  releases: readonly StoredRelease[],
): Promise<LiveTarget> {
  try {
    return await withServing(kube, await reading, releases);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return { serving: lastReleased(releases) };
  }
}

/** One Release, saying so if its target no longer runs its version. */
export async function checkedRelease<R extends StoredRelease>(kube: KubeClient, release: R, now: Instant): Promise<R> {
  if (!hasSucceeded(release)) return release;
  const { metadata, spec } = release;
  const releases = (await releasesOf(kube, metadata.namespace, spec.target)).filter(isReadable);
  const live = await readLive(kube, readTarget(kube, metadata.namespace, spec), releases);
  return comparedWithTarget(release, live, releases, now);
}

/** As `checkedRelease`, for a list, whose order it keeps. */
export async function checkedReleases(
  kube: KubeClient,
  releases: readonly StoredRelease[],
  now: Instant,
): Promise<StoredRelease[]> {
  const checked = new Map<StoredRelease, StoredRelease>();
  const namespaces = [...groupBy(releases.filter(isReadable), ({ metadata }) => metadata.namespace)];
  for (let start = 0; start < namespaces.length; start += NAMESPACES_AT_ONCE) {
    const batch = namespaces.slice(start, start + NAMESPACES_AT_ONCE).map(async ([namespace, within]) => {
      const groups = [...groupBy(within, describeTarget).values()].filter((group) => group.some(hasSucceeded));
      const read = targetReader(kube, namespace, groups.length > MAX_READS);
      for (const group of groups) {
        const live = await readLive(kube, read(group[0]), group);
        for (const release of group) checked.set(release, comparedWithTarget(release, live, group, now));
      }
    });
    await Promise.all(batch);
  }
  return releases.map((release) => checked.get(release) ?? release);
}

function targetReader(
  kube: KubeClient,
  namespace: string,
  many: boolean,
): (release: StoredRelease) => Promise<Target | undefined> {
  const lists = new Map<Kind, Promise<Target[]>>();
  return async (release) => {
    if (!many) return readTarget(kube, namespace, release.spec);
    const { kind } = driverOf(release);
    const listing = lists.get(kind) ?? kube.list<Target>(kind, { namespace });
    lists.set(kind, listing);
    return (await listing).find(({ metadata }) => metadata.name === release.spec.target.name);
  };
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
