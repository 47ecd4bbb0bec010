import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Claim, Phase, ReleaseStatus, Stage, Templates } from "../../contract/release-status.ts";
import type { KubeObject, Metadata } from "../kubernetes/objects.ts";
import { pick } from "../kubernetes/values.ts";

export const FINALIZER = "baton.dev/release";

/** As the API server has it: a Release that no function has seen yet has no status. */
export interface StoredRelease extends KubeObject {
  readonly metadata: Metadata & { readonly namespace: string; readonly uid: string };
  readonly spec: ReleaseSpec;
  readonly status?: ReleaseStatus;
}

export interface Release extends StoredRelease {
  readonly status: ReleaseStatus;
}

type SharedStatus = Pick<
  ReleaseStatus,
  | "phase"
  | "message"
  | "ending"
  | "attempt"
  | "step"
  | "baton"
  | "orders"
  | "pauseConditions"
  | "lastObservedAt"
  | "minEngine"
  | "outbox"
  | "archived"
>;

/** What a Release and a Campaign have in common: all that the hop and the order of commands need. */
export interface Reconciled extends KubeObject {
  readonly metadata: StoredRelease["metadata"];
  readonly spec: Pick<ReleaseSpec, "paused" | "maxGap">;
  readonly status: SharedStatus & { readonly stage: string };
}

export const FINAL_PHASES: readonly Phase[] = ["Succeeded", "Aborted", "Superseded", "Failed"];

const WAITING_STAGES: readonly Stage[] = ["pause", "analyze", "gate"];
const STEP_STAGES: readonly Stage[] = ["prepare", "scale", "shift", "shrink", ...WAITING_STAGES];

export function withStatus<T extends Reconciled>(release: T, changes: Partial<T["status"]> | Partial<SharedStatus>): T {
  return { ...release, status: { ...release.status, ...changes } };
}

/** The Release with its policy's settings in its spec, which is how all decisions see it. */
export function withPolicySettings<R extends StoredRelease>(release: R): R {
  const { policy, settings } = release.status?.resolution ?? {};
  return policy ? { ...release, spec: { ...release.spec, ...settings } } : release;
}

interface Resolved {
  readonly spec: Readonly<Record<string, unknown>>;
  readonly status?: Pick<ReleaseStatus, "phase" | "resolution">;
}

/** The Release with only its own spec, which is how it is stored. A policy only ever adds fields. */
export function withoutPolicySettings<R extends Resolved>(release: R): R {
  const { policy, settings = {} } = release.status?.resolution ?? {};
  return policy ? { ...release, spec: pick(release.spec, (field) => !Object.hasOwn(settings, field)) } : release;
}

export function isFinal({ status }: Partial<Pick<Reconciled, "status">>): boolean {
  return status?.stage === "done";
}

export function isStepping({ status }: Release): boolean {
  return STEP_STAGES.includes(status.stage);
}

/** Whether the current step is one that only waits, and that a PROMOTE can end. */
export function isWaiting({ status }: Release): boolean {
  return WAITING_STAGES.includes(status.stage);
}

/** True from the moment that a Release is bound for any end but success. */
export function isAborting({ status }: Reconciled): boolean {
  return status.ending !== undefined && status.ending.phase !== "Succeeded";
}

/** Marks count only while their owner holds a claim; any others are leftovers. */
export function holdsClaim(release: StoredRelease): boolean {
  return release.status?.claim !== undefined && !isFinal(release);
}

export function claimOf({ status }: Release): Claim {
  if (!status.claim) throw new Error(`stage ${status.stage} needs a claim`);
  return status.claim;
}

export function templatesOf({ status }: Release): Templates {
  if (!status.templates) throw new Error(`stage ${status.stage} needs templates`);
  return status.templates;
}

export function targetKind({ target }: Pick<ReleaseSpec, "target">): "Deployment" | "Service" {
  return target.kind ?? "Deployment";
}

export function describeTarget({ spec, metadata }: Pick<StoredRelease, "spec" | "metadata">): string {
  return `${targetKind(spec)} ${metadata.namespace}/${spec.target.name}`;
}
