import type { StepFunction } from "../../../contract/functions.ts";
import type { GateAnswer } from "../../analysis/gate.ts";
import type { Sample, Window } from "../../analysis/metric.ts";
import type { Running } from "../../analysis/runs.ts";
import type { Instant } from "../../kubernetes/time.ts";
import type { Decision } from "../../model/decision.ts";
import type { Observed } from "../../model/observed.ts";
import type { Precedents, Preflight } from "../../model/preflight.ts";
import type { Release } from "../../model/release.ts";
import type { Edit } from "../../ownership/edits.ts";
import type { JobReport } from "../jobs/run.ts";

/** What a stage needs to see, beyond the target, the canary, their revisions, the Services and the route. */
export type Read =
  /** All that it takes to judge a Release that has no claim. */
  | "preflight"
  | "canaryPods"
  /** Whether the route, as it is written, has taken effect. */
  | "routeStatus"
  /** Whether a load balancer finds the pods healthy that are about to get traffic. */
  | "targetHealth"
  /** The endpoints of the pinned Services. */
  | "pinnedEndpoints"
  /** Every Service of the namespace, if the new version has other labels or ports. */
  | "dependentServices"
  /** Every Service of the namespace, if a pod is to be kept out of their reach. */
  | "selectingServices"
  /** The target's other Releases, if this one has succeeded. */
  | "predecessors";

/** All that one turn of a hop has learnt. */
export interface Input extends Observed {
  readonly preflight?: Preflight | InvalidRelease;
  /** The one thing that the turn asked of a provider or a hook. */
  readonly finding?: Finding;
  /** The API server's answer to a read or a write that it refused, and would refuse again. Nothing else is known then. */
  readonly refusal?: string;
}

/** A Release that its preflight has refused. */
export interface InvalidRelease extends Precedents {
  readonly problem: string;
}

export type Finding =
  | { readonly kind: "sample"; readonly of: Running; readonly sample: Sample; readonly window: Window }
  | { readonly kind: "job"; readonly of: Running; readonly report: JobReport }
  | { readonly kind: "answer"; readonly answer: GateAnswer };

export type StageFunction<Result> = (release: Release, observed: Input, now: Instant) => Result;

export interface StageDefinition {
  /** The function that holds the baton. */
  readonly holder?: StepFunction;
  readonly reads: readonly Read[];
  /** What it also reads where the target's own pods are replaced. */
  readonly readsInPlace?: readonly Read[];
  /** Brings the status up to date with the spec and the clock. */
  readonly refresh?: StageFunction<Release>;
  /** What keeps the stage from doing its work, if anything does. */
  readonly interrupt?: StageFunction<Decision | undefined>;
  /** The writes that bring the cluster to the state that the stage wants. */
  readonly desired?: StageFunction<readonly Edit[]>;
  /** How those writes are made. Without it they are just made. */
  readonly converge?: (release: Release, observed: Input, now: Instant, edits: readonly Edit[]) => Decision;
  /** Once the cluster is as desired: waits until the stage is over, and enters the next. */
  readonly advance: StageFunction<Decision>;
}
