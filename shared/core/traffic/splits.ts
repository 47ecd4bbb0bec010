import { millis, SECOND } from "../../contract/duration.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { digest } from "../kubernetes/values.ts";
import type { Release } from "../model/release.ts";
import type { Split } from "../model/router.ts";
import { exposureAt, splitOf, stepsOf } from "../model/steps.ts";

/** At 0% and at 100% there is only one side to be on. */
function withStickiness({ stickiness }: ReleaseSpec, split: Split, token: string): Split {
  if (!stickiness || split.weight === 0 || split.weight === 100) return split;
  const maxAgeSeconds = millis(stickiness.maxAge ?? "24h") / SECOND;
  return { ...split, sticky: { cookie: stickiness.cookie, token, maxAgeSeconds } };
}

/** What the routes will be given, step by step. */
export function plannedSplits(spec: ReleaseSpec): Split[] {
  const steps = stepsOf(spec);
  return steps.map((_, index) => withStickiness(spec, splitOf(exposureAt(steps, index)), digest("plan")));
}

/** A stage's split, with what follows for it from the Release's settings and from its steps so far. */
export function completeSplit({ metadata, spec, status }: Release, split: Split): Split {
  const taken = plannedSplits(spec).slice(0, (status.shifted ?? -1) + 1);
  const lowered = split.weight === 0 && taken.some(({ weight }) => weight > 0);
  if (lowered || status.ending) return { ...split, withdrawn: true };
  return withStickiness(spec, split, digest([metadata.uid, status.attempt]));
}
