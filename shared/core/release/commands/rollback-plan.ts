// What a ROLLBACK would bring back and what it would discard, judged against the live target.

import { listed } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import { type Difference, differences } from "../../kubernetes/differences.ts";
import { digest, same } from "../../kubernetes/values.ts";
import type { LiveTarget, Version } from "../../model/observed.ts";
import { byAge, originOf, withDefaultStatus } from "../../model/origin.ts";
import {
  describeTarget,
  isAborting,
  isFinal,
  type Release,
  type StoredRelease,
  withoutPolicySettings,
} from "../../model/release.ts";
import { driverOf } from "../../targets/index.ts";
import { rollbackSpec, sameVersion } from "../versions.ts";

export interface RollbackTerms {
  readonly force?: boolean;
  /** The command named the target, and not one of its Releases. */
  readonly byTarget?: boolean;
}

/** A rollback that is `ignored` is needless: its version is back, or on its way. */
export interface RollbackPreview {
  readonly result: "applied" | "ignored" | "refused";
  readonly detail: string;
}

export type RollbackPlan =
  | (RollbackPreview & { readonly result: "ignored" | "refused" })
  | (RollbackPreview & { readonly result: "applied"; readonly spec: ReleaseSpec; readonly base: readonly string[] });

const MAX_LISTED = 6;
const INSIST = 'give --force ("force": true in a request)';

export function isRollback(release: StoredRelease): boolean {
  return originOf(release).action === "ROLLBACK";
}

export function planRollback(
  release: Release,
  { force, byTarget }: RollbackTerms,
  releases: readonly StoredRelease[],
  { target, serving }: LiveTarget,
): RollbackPlan {
  const { metadata, status } = release;
  const { templates } = status;
  const refuse = (detail: string): RollbackPlan => ({ result: "refused", detail });
  const ignore = (detail: string): RollbackPlan => ({ result: "ignored", detail });
  const underWay = ({ metadata }: Release): RollbackPlan => ignore(describeUnderWay(metadata.name, release));
  // A second ROLLBACK for a target asks for what the first brought back, and not for the first to be undone.
  const repeats = byTarget && isRollback(release);
  if (!isFinal(release)) {
    if (repeats && !isAborting(release)) return underWay(release);
    return refuse(`Release ${metadata.name} is ${status.phase}; to stop it, send ABORT`);
  }
  const unchanged = !repeats && same(templates?.stable, templates?.next);
  if (status.phase !== "Succeeded" || !templates || !status.claim || unchanged) {
    return refuse(`Release ${metadata.name} (${status.phase}) replaced nothing, so there is nothing to go back to`);
  }
  if (!target) return refuse(`${describeTarget(release)} no longer exists, so there is nothing to roll back`);
  const wanted = repeats ? templates.next : templates.stable;
  const spec = repeats
    ? { ...withoutPolicySettings(release).spec, paused: undefined }
    : rollbackSpec(release.spec, templates);
  const version = describeVersion(release, wanted, templates.next);
  const held = driverOf(release).heldVersion(target);
  const inFlight = releases.map(withDefaultStatus).filter((each) => !isFinal(each) && !isAborting(each));
  const twin = inFlight.find((each) => isRollback(each) && same(each.spec.change, spec.change));
  if (twin) return underWay(twin);
  const onlyExposure = !repeats && sameVersion(release, wanted, templates.next);
  const atRest = inFlight.length === 0 && sameVersion(release, held, wanted);
  if (sameVersion(release, serving, wanted) && !onlyExposure && (atRest || !force)) {
    return ignore(`${describeTarget(release)} has been rolled back already, and runs ${version}`);
  }
  if (isRollback(release) && !repeats && !force) {
    const cause = `Release ${metadata.name} is a rollback, and undoing it would ship ${version} again with no steps`;
    return refuse(`${cause}; start a new Release, or ${INSIST}`);
  }
  const edited = [held, serving ?? held].filter((each) => onlyExposure || !sameVersion(release, each, wanted));
  const lost = listed(lossesOf(release, edited, releases, inFlight), MAX_LISTED);
  if (lost && !force) {
    const cause = `going back to ${version} would discard what came after Release ${metadata.name}: ${lost}`;
    return refuse(`${cause}; to go back all the same, ${INSIST}`);
  }
  // A Release that is still at work may yet leave the target with either of its versions.
  const moving = releases.flatMap((each) => (isFinal(each) ? [] : Object.values(each.status?.templates ?? {})));
  const base = [held, serving, wanted, ...moving].flatMap((each) => (each ? contentDigest(release, each) : []));
  const detail = `brings back ${version}${lost && ` and discards ${lost}`}`;
  return { result: "applied", detail, spec, base: [...new Set(base)] };
}

export function describeUnderWay(rollback: string, release: Release): string {
  return `Release ${rollback} is rolling ${describeTarget(release)} back already`;
}

export function contentDigest(release: Pick<StoredRelease, "spec">, version: Version): string {
  return digest(driverOf(release).chosen(version), 16);
}

function lossesOf(
  release: Release,
  versions: readonly Version[],
  releases: readonly StoredRelease[],
  inFlight: readonly Release[],
): string[] {
  const released = driverOf(release).chosen(release.status.templates?.next ?? {});
  const edits = versions.flatMap((each) => differences(released, driverOf(release).chosen(each))).map(describeEdit);
  const newer = releases.filter(
    (each) => edits.length > 0 && byAge(each, release) > 0 && each.status?.phase === "Succeeded" && each.status.claim,
  );
  return [
    ...inFlight.map(({ metadata, status }) => `Release ${metadata.name} (${status.phase})`),
    ...newer.toSorted(byAge).map(({ metadata }) => `Release ${metadata.name}`),
    ...new Set(edits),
  ];
}

/** Any field but an image may hold a secret, as env and args often do, so it is only named. */
function describeEdit({ path, from, to }: Difference): string {
  if (/ontainers\[[^\]]+\]\.image$/.test(path)) return `image ${to}`;
  const items = to ?? from;
  const names = Array.isArray(items) ? items.flatMap((item) => item?.name ?? []) : [];
  return names.length > 0 ? `${path}[${listed(names, MAX_LISTED)}]` : path;
}

/** A version by its images or its selector. Where `other` has the same, the fields that set it apart are named. */
function describeVersion(release: Release, version: Version, other: Version): string {
  const label = (each: Version): string => listed(driverOf(release).describe(each), MAX_LISTED);
  const fields =
    label(version) === label(other) ? listed(differences(other, version).map(describeEdit), MAX_LISTED) : "";
  return `${label(version)}${fields && ` with the earlier ${fields}`}`;
}
