import { serviceNamed } from "../kubernetes/endpoints.ts";
import type { Service, ServiceSpec } from "../kubernetes/objects.ts";
import type { Observed } from "../model/observed.ts";
import { claimOf, type Release, servicePairOf } from "../model/release.ts";
import { canaryService } from "../ownership/copies.ts";
import { type Edit, edit, markedEdit, markOf } from "../ownership/edits.ts";
import { marked, markOn } from "../ownership/marks.ts";

export function fenceCanaryService(release: Release, observed: Observed): Edit[] {
  const service = serviceNamed(observed, servicePairOf(claimOf(release))?.canary);
  if (!service || markOn(service, release.metadata.uid) === undefined) return [];
  return markedEdit(service, service, markOf(release, "copy"));
}

/** Makes the canary Service if it is missing, and keeps it in step with its original. */
export function followOriginal(release: Release, observed: Observed, original: Service, spec: ServiceSpec): Edit[] {
  const existing = serviceNamed(observed, servicePairOf(claimOf(release))?.canary);
  return edit(existing, marked(canaryService(release, original, spec, existing), markOf(release, "copy")));
}
