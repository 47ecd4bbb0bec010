import { OWNER_LABEL } from "../kubernetes/names.ts";
import type { Labels } from "../kubernetes/objects.ts";
import type { Release } from "../model/release.ts";

/** Keeps a canary that someone deletes in being until its traffic has left. */
export const CANARY_FINALIZER = "baton.dev/canary";

/** The Release's `drain`, for the sweep to honour if the Release is gone. */
export const DRAIN_ANNOTATION = "baton.dev/drain";

export function ownership({ metadata, spec }: Release): { labels: Labels; annotations: Labels } {
  const annotations: Labels = spec.drain === undefined ? {} : { [DRAIN_ANNOTATION]: String(spec.drain) };
  return { labels: { [OWNER_LABEL]: metadata.uid }, annotations };
}
