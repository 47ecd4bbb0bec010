import { isReady } from "../../kubernetes/diagnosis.ts";
import { type PodTemplate, withMetadata } from "../../kubernetes/objects.ts";
import { pick, same } from "../../kubernetes/values.ts";
import { isObserved } from "../../kubernetes/workloads.ts";
import type { Edit } from "../../ownership/edits.ts";
import { templateDigest } from "../../ownership/trigger-labels.ts";
import { withStrategy } from "./strategy.ts";
import type { InPlaceTarget, Move, UpdateStrategy, Workload } from "./workload.ts";

/** On a claimed target: the revision to go back to, for the sweep to find if the Release is gone. */
export const STABLE_REVISION_LABEL = "baton.dev/stable-revision";

/** On a claimed target: the digest of the template as Baton last left it. Any other is someone's edit. */
const TEMPLATE_LABEL = "baton.dev/template";

/** Whether someone has changed the template since Baton's last write. Undefined if the target does not tell. */
export function wasEdited({ metadata, spec }: InPlaceTarget): boolean | undefined {
  const written = metadata.labels?.[TEMPLATE_LABEL];
  return written === undefined ? undefined : written !== templateDigest(spec.template);
}

function withTemplate(target: InPlaceTarget, template: PodTemplate): InPlaceTarget {
  return same(target.spec.template, template) ? target : { ...target, spec: { ...target.spec, template } };
}

/** The target as the move wants it. */
export function moved({ target, stable, strategy }: Workload, { template, updateStrategy }: Move): InPlaceTarget {
  const [hash = ""] = stable.hashes;
  const labels = {
    ...target.metadata.labels,
    [STABLE_REVISION_LABEL]: hash,
    [TEMPLATE_LABEL]: templateDigest(template),
  };
  return withMetadata(withStrategy(withTemplate(target, template), strategy, updateStrategy), { labels });
}

/** The target as its owner gets it back. With `hold` that template stays held. */
export function returned({ target, strategy }: Workload, template: PodTemplate, hold?: UpdateStrategy): InPlaceTarget {
  const labels = pick(target.metadata.labels, (key) => key !== STABLE_REVISION_LABEL && key !== TEMPLATE_LABEL);
  return withMetadata(withStrategy(withTemplate(target, template), strategy, hold), { labels });
}

/**
 * The write of the target if it needs one, or else the move's removals. Those wait until the controller has seen the
 * spec, or it would make the pods again as they were. A ready pod is never deleted.
 */
export function thenRemovals(writes: Edit[], { target }: Workload, { removals }: Move): Edit[] {
  if (writes.length > 0 || !isObserved(target)) return writes;
  return removals.map((pod) => ({ before: pod, after: pod, removal: isReady(pod) ? "evict" : "delete" }));
}
