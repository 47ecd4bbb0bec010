import type { ReleaseSpec, TargetKind, TargetRef } from "../../contract/release-spec.ts";
import type { Claim, Phase, ReleaseStatus, Templates } from "../../contract/release-status.ts";
import { CONTROLLER_HASH_LABEL, HASH_LABEL, type KubeObject, type Metadata } from "../kubernetes/objects.ts";
import { pick } from "../kubernetes/values.ts";
import { type Exposure, exposureAt, type Step, stepsOf } from "./steps.ts";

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
  | "conditions"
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

export function withStatus<T extends Reconciled>(release: T, changes: Partial<T["status"]> | Partial<SharedStatus>): T {
  return { ...release, status: { ...release.status, ...changes } };
}

/** The Release with its policy's settings in its spec, which is how all decisions see it. */
export function withPolicySettings<R extends StoredRelease>(release: R): R {
  const { policy, settings } = release.status?.resolution ?? {};
  return policy || settings?.resolvedStrategy ? { ...release, spec: { ...release.spec, ...settings } } : release;
}

interface Resolved {
  readonly spec: Readonly<Record<string, unknown>>;
  readonly status?: Pick<ReleaseStatus, "phase" | "resolution">;
}

/** The Release with only its own spec, which is how it is stored. A policy only ever adds fields. */
export function withoutPolicySettings<R extends Resolved>(release: R): R {
  const { policy, settings = {} } = release.status?.resolution ?? {};
  return policy || settings.resolvedStrategy
    ? { ...release, spec: pick(release.spec, (field) => !Object.hasOwn(settings, field)) }
    : release;
}

export function isFinal({ status }: Partial<Pick<Reconciled, "status">>): boolean {
  return status?.stage === "done";
}

/** From the moment that everything is marked, until the promotion or the abort begins. */
export function isStepping({ status: { claim, ending } }: Release): boolean {
  return claim?.marked === true && !claim.promoting && !ending;
}

/** From the decision to promote until the target runs the new version, or an abort begins. */
export function isPromoting({ status }: { readonly status: Pick<ReleaseStatus, "claim" | "ending"> }): boolean {
  return status.claim?.promoting === true && !status.ending;
}

/** The step that a stepping Release is at. */
export function currentStep(release: Release): Step | undefined {
  return isStepping(release) ? stepsOf(release.spec)[release.status.step ?? -1] : undefined;
}

/** "2/4". The status counts steps from 0, and people from 1. */
export function stepCount({ spec, status }: Release): string {
  const total = stepsOf(spec).length;
  return `${Math.min(total, (status.step ?? -1) + 1)}/${total}`;
}

/** Whether a PROMOTE has ended the current step. */
export function isPassed({ status }: Release): boolean {
  return status.orders.pass === status.step;
}

/** Whether the current step is one that only waits, and that a PROMOTE can end. */
export function isWaiting(release: Release): boolean {
  return (currentStep(release)?.kind ?? "expose") !== "expose";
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

/** Whether the target's own pods are replaced, with no canary workload beside it. */
export function isInPlace(claim: Claim | undefined): boolean {
  return claim?.updateStrategy !== undefined;
}

/** The pod label that has the claim's `stableHash` or `canaryHash`. */
export function hashLabelOf(claim: Claim): string {
  return isInPlace(claim) ? CONTROLLER_HASH_LABEL : HASH_LABEL;
}

export function mainServiceOf({ services, unpinnedService }: Claim): string | undefined {
  return services[0] ?? unpinnedService;
}

/** Stable's Service and the canary's, if the Release makes one. */
export function servicePairOf({ backends, tested }: Claim): Claim["backends"] {
  return backends ?? tested;
}

export function templatesOf({ status }: Release): Templates {
  if (!status.templates) throw new Error(`stage ${status.stage} needs templates`);
  return status.templates;
}

export function targetKind({ target }: Pick<ReleaseSpec, "target">): TargetKind {
  return target.kind ?? "Deployment";
}

/** How a spec names this object. The default kind is left out. */
export function targetRefOf({ kind, metadata: { name } }: KubeObject): TargetRef {
  return kind === targetKind({ target: { name } }) ? { name } : { kind: kind as TargetKind, name };
}

/** Whatever names a target: a Release, a policy, or a proposal. */
export interface Targeting {
  readonly spec: Pick<ReleaseSpec, "target">;
  readonly metadata: Partial<Metadata>;
}

export function describeTarget({ spec, metadata }: Targeting): string {
  return `${targetKind(spec)} ${metadata.namespace}/${spec.target.name}`;
}

export function exposureOf({ spec }: Release, step: number | undefined): Exposure {
  return exposureAt(stepsOf(spec), step);
}
