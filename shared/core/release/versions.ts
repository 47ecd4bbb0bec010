// Which version a target holds and serves, for rollbacks and for reports.

import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Templates } from "../../contract/release-status.ts";
import { instant } from "../kubernetes/time.ts";
import { digest, same } from "../kubernetes/values.ts";
import type { Target, Version } from "../model/observed.ts";
import { newestOf } from "../model/origin.ts";
import type { StoredRelease, Targeting } from "../model/release.ts";
import { driverFor, driverOf } from "../targets/index.ts";
import { CLOCK_SKEW } from "./commands/timing.ts";

/** An older Release may have had the target after a newer one, by a retry or a late START. Age decides only within skew. */
function lastHolder(releases: readonly StoredRelease[]): StoredRelease | undefined {
  const heldUntil = ({ status }: StoredRelease): number => {
    // A retry that has not claimed still has the templates of its last attempt.
    if (!status?.claim && status?.ending?.phase !== "Succeeded") return -Infinity;
    return status.stage === "done" ? instant(status.stageSince) : Infinity;
  };
  const holders = releases.filter(({ status }) => status?.templates);
  const latest = Math.max(...holders.map(heldUntil));
  return newestOf(holders.filter((each) => heldUntil(each) >= latest - CLOCK_SKEW));
}

/** What the target served when the last of these Releases to claim it left it, or serves under that Release now. */
export function lastReleased(releases: readonly StoredRelease[]): Version | undefined {
  const { templates, claim, ending } = lastHolder(releases)?.status ?? {};
  const shipped = ending ? ending.phase === "Succeeded" : claim?.promoting;
  return shipped ? templates?.next : templates?.stable;
}

/** Whether the same code answers under both. */
export function sameVersion(release: Pick<Targeting, "spec">, a?: Version, b?: Version): boolean {
  const { comparable } = driverOf(release);
  return a !== undefined && b !== undefined && same(comparable(a), comparable(b));
}

export function versionDigest(release: Pick<Targeting, "spec">, version: Version): string {
  return digest(driverOf(release).portable(version));
}

/** What serves, judging by the target and its Releases alone. */
export function servingVersion(target: Target | undefined, releases: readonly StoredRelease[]): Version | undefined {
  if (!target) return undefined;
  const driver = driverFor(target);
  return (driver.holdsEdit(target, releases) ? lastReleased(releases) : undefined) ?? driver.heldVersion(target);
}

/** A Release back to what one with this spec replaced. It has no steps: that version has run in full already. */
export function rollbackSpec(spec: ReleaseSpec, templates: Templates): ReleaseSpec {
  const { target, progressDeadline } = spec;
  return {
    target,
    progressDeadline,
    strategy: { canary: { steps: [] } },
    ...driverOf({ spec }).rollbackSettings(spec, templates),
  };
}
