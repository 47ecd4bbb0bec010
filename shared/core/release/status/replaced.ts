import type { ReleaseStatus } from "../../../contract/release-status.ts";
import type { Instant } from "../../kubernetes/time.ts";
import type { Target, Version } from "../../model/observed.ts";
import { byAge } from "../../model/origin.ts";
import { describeTarget, type Release, type StoredRelease, withStatus } from "../../model/release.ts";
import { lastReleased, sameVersion, servingVersion } from "../versions.ts";
import { conditionsOf } from "./conditions.ts";

export type Replaced = NonNullable<ReleaseStatus["replaced"]>;

/** The finished Release, saying that its target no longer runs its version, or with `undefined` that it does again. */
export function withReplacement(release: Release, replaced: Replaced | undefined, now: Instant): Release {
  const { status } = release;
  if (!replaced && !status.replaced) return release;
  const message = replaced ? describeReplacement(release, replaced) : (status.ending?.reason ?? status.message);
  return withStatus(release, {
    replaced,
    message,
    conditions: conditionsOf({ ...status, replaced, message }, false, now),
  });
}

function describeReplacement(release: Release, { by, rolledBack }: Replaced): string {
  const cause = by ? ` by Release ${by}` : "";
  const again = "To ship it again, start a Release under a new name.";
  return rolledBack
    ? `This version was rolled back${cause}: ${describeTarget(release)} runs the one before it. ${again}`
    : `This version was replaced${cause}: ${describeTarget(release)} no longer runs it. ${again}`;
}

/**
 * What became of a succeeded Release's version, or undefined while the target runs it. `target` is undefined if it
 * has been deleted. A caller that has read what serves behind a held edit passes that as `serving`.
 */
export function replacementOf(
  release: StoredRelease,
  target: Target | undefined,
  siblings: readonly StoredRelease[],
  serving: Version | undefined = servingVersion(target, [release, ...siblings]),
): Replaced | undefined {
  const { phase, templates, replaced } = release.status ?? {};
  if (phase !== "Succeeded" || !templates) return replaced;
  if (sameVersion(release, serving, templates.next)) return undefined;
  const rolledBack = sameVersion(release, serving, templates.stable) || undefined;
  const by = siblings
    .filter((each) => each.metadata.uid !== release.metadata.uid && hasShipped(each))
    .sort(byAge)
    .findLast((each) =>
      rolledBack
        ? sameVersion(release, lastReleased([each]), serving)
        : sameVersion(release, each.status?.templates?.stable, templates.next) && byAge(each, release) > 0,
    );
  const later = by && byAge(by, release) > 0 ? by.metadata.name : undefined;
  return { by: later ?? (replaced?.rolledBack === rolledBack ? replaced?.by : undefined), rolledBack };
}

function hasShipped({ status }: StoredRelease): boolean {
  const ending = status?.ending?.phase ?? "Succeeded";
  return status?.claim?.promoting === true && !status.claim.skipSteps && ending === "Succeeded";
}
