import { badField } from "../../../contract/problems.ts";
import type { ReleaseSpec } from "../../../contract/release-spec.ts";
import type { Received, StartRequest } from "../../../contract/requests.ts";
import { derivedReleaseName } from "../../kubernetes/names.ts";
import { instant, iso } from "../../kubernetes/time.ts";
import { same } from "../../kubernetes/values.ts";
import { issuedAt, latestOf } from "../../model/origin.ts";
import { type StoredRelease, targetKind } from "../../model/release.ts";

/** The same request comes to the same name, however often it is delivered. */
export function releaseName({ name, spec, id }: Received<StartRequest>): string {
  return name ?? derivedReleaseName(spec.target.name, "release", id);
}

/** A repeat of a START is welcome; another change under the same name is not. */
export function checkRepeat(spec: ReleaseSpec, existing: StoredRelease): void {
  const { namespace, name } = existing.metadata;
  if (isSameSpec(spec, existing.spec)) return;
  throw badField("name", `Release ${namespace}/${name} exists with another spec; give this change a new name`);
}

export function isSameSpec(a: ReleaseSpec, b: ReleaseSpec): boolean {
  return same(comparable(a), comparable(b));
}

function comparable(spec: ReleaseSpec): ReleaseSpec {
  return { ...spec, paused: undefined, target: { ...spec.target, kind: targetKind(spec) } };
}

/** A late message must not take the target back to an older version. */
export function checkNotOvertaken(request: Received, releases: readonly StoredRelease[]): void {
  const latest = latestOf(releases);
  if (!latest || issuedAt(latest) <= instant(request.issuedAt)) return;
  const newer = `Release ${latest.metadata.name} (${iso(issuedAt(latest))})`;
  throw badField(
    "issuedAt",
    `this ${request.action} is older than the target's latest, ${newer}; send it anew if you mean it`,
  );
}
