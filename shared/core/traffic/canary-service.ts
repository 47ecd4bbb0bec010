import { serviceNamed } from "../kubernetes/endpoints.ts";
import { OWNER_LABEL } from "../kubernetes/names.ts";
import type { Service, ServiceSpec } from "../kubernetes/objects.ts";
import { respecified, serviceCopy } from "../kubernetes/services.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release, servicePairOf } from "../model/release.ts";
import { ownership } from "../ownership/copies.ts";
import { type Edit, edit, markedEdit, markOf } from "../ownership/edits.ts";
import { marked, markOn } from "../ownership/marks.ts";

export function canaryServiceOf(release: Release, observed: Observed): Service | undefined {
  return serviceNamed(observed, servicePairOf(claimOf(release))?.canary);
}

export function fenceCanaryService(release: Release, observed: Observed): Edit[] {
  const service = canaryServiceOf(release, observed);
  if (!service || markOn(service, release.metadata.uid) === undefined) return [];
  return markedEdit(service, service, markOf(release, "copy"));
}

/** Makes the canary Service if it is missing, and keeps it in step with its original. */
export function followOriginal(release: Release, observed: Observed, original: Service, spec: ServiceSpec): Edit[] {
  const existing = canaryServiceOf(release, observed);
  return edit(existing, marked(desiredCopy(release, original, spec, existing), markOf(release, "copy")));
}

/** `<service>-canary`. One that a dead Release left behind is taken over. */
function desiredCopy(release: Release, original: Service, spec: ServiceSpec, existing?: Service): Service {
  if (existing?.metadata.labels?.[OWNER_LABEL] === release.metadata.uid) return respecified(existing, spec);
  const copy = serviceCopy(original, servicePairOf(claimOf(release))?.canary ?? "", spec);
  const own = ownership(release);
  const labels = { ...copy.metadata.labels, ...own.labels };
  const annotations = { ...copy.metadata.annotations, ...own.annotations };
  const base = existing ? respecified(existing, spec) : copy;
  return { ...base, metadata: { ...base.metadata, labels, annotations } };
}
