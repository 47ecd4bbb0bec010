import type { Ending } from "../../contract/release-status.ts";
import { derivedReleaseName } from "../kubernetes/names.ts";
import type { Observed } from "../model/observed.ts";
import { CAMPAIGN_LABEL, type NewRelease, newRelease, originOf } from "../model/origin.ts";
import { type Release, templatesOf, withoutPolicySettings } from "../model/release.ts";
import { driverOf } from "../targets/index.ts";
import { conflictingField } from "./change-conflicts.ts";

/** Why the Release's own change cannot go out together with the outside edit that superseded it. */
function whyDropped(release: Release, { target }: Observed): string | undefined {
  const { change } = release.spec;
  if (!change || !target) return undefined;
  if (release.metadata.labels?.[CAMPAIGN_LABEL]) return "only its Campaign may release it";
  const { stable, next, held = stable } = templatesOf(release);
  const driver = driverOf(release);
  const [base, changed, edited] = [held, next, driver.heldVersion(target)].map(driver.patchable);
  const field = conflictingField(change, { base, next: changed, edited });
  return field && `the edit conflicts with it at ${field}`;
}

/** Releases an outside edit with the same settings, so that it passes the same gates, and with the same change if it can. */
export function successorOf(release: Release, observed: Observed, ending: Ending): NewRelease {
  const { metadata, spec, status } = release;
  const name = derivedReleaseName(spec.target.name, "edit", [metadata.uid, status.attempt]);
  const onConflict = spec.onConflict === "reject" ? "queue" : spec.onConflict;
  const origin = { id: originOf(release).id, action: "START", issuedAt: ending.at, reason: ending.reason };
  const carried = spec.change && !whyDropped(release, observed);
  const dropped = carried ? {} : { change: undefined, holdBeforePromotion: undefined };
  return newRelease(
    {
      namespace: metadata.namespace,
      name,
      ownerReferences: metadata.ownerReferences?.filter(({ uid }) => uid === status.claim?.targetUid),
    },
    { ...withoutPolicySettings(release).spec, ...dropped, onConflict },
    origin,
  );
}

function succession(release: Release, observed: Observed, { metadata, spec }: NewRelease): string {
  const carries = `Release ${metadata.name} carries that edit`;
  if (spec.change) return `${carries} and this Release's change.`;
  const why = whyDropped(release, observed);
  return why
    ? `${carries}. This Release's own change is not released, as ${why}; start it anew if you still want it.`
    : `${carries}.`;
}

/** The final message: what happened, and what to do about what is left. */
export function outcomeMessage(release: Release, observed: Observed, ending: Ending, successor?: NewRelease): string {
  const { claim } = release.status;
  if (successor) return `${ending.reason} ${succession(release, observed, successor)}`;
  if (ending.phase !== "Aborted") return ending.reason;
  return [
    /[.!?]$/.test(ending.reason) ? ending.reason : `${ending.reason}.`,
    observed.target && driverOf(release).heldNote?.(release, observed.target),
    claim?.keptPod && `Pod ${claim.keptPod} is kept, out of traffic, until this Release is deleted.`,
  ]
    .filter(Boolean)
    .join(" ");
}
