import { OWNER_LABEL } from "../kubernetes/names.ts";
import type { Labels, Service, ServiceSpec } from "../kubernetes/objects.ts";
import { respecified, serviceCopy } from "../kubernetes/services.ts";
import { claimOf, type Release, servicePairOf } from "../model/release.ts";

/** Keeps a canary that someone deletes in being until its traffic has left. */
export const CANARY_FINALIZER = "baton.dev/canary";

/** The Release's `drain`, for the sweep to honour if the Release is gone. */
export const DRAIN_ANNOTATION = "baton.dev/drain";

export function ownership({ metadata, spec }: Release): { labels: Labels; annotations: Labels } {
  const annotations: Labels = spec.drain === undefined ? {} : { [DRAIN_ANNOTATION]: String(spec.drain) };
  return { labels: { [OWNER_LABEL]: metadata.uid }, annotations };
}

/** `<service>-canary`. One that a dead Release left behind is taken over. */
export function canaryService(release: Release, original: Service, spec: ServiceSpec, existing?: Service): Service {
  if (existing?.metadata.labels?.[OWNER_LABEL] === release.metadata.uid) return respecified(existing, spec);
  const copy = serviceCopy(original, servicePairOf(claimOf(release))?.canary ?? "", spec);
  const own = ownership(release);
  const labels = { ...copy.metadata.labels, ...own.labels };
  const annotations = { ...copy.metadata.annotations, ...own.annotations };
  const base = existing ? respecified(existing, spec) : copy;
  return { ...base, metadata: { ...base.metadata, labels, annotations } };
}
