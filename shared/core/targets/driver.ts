import type { ReleaseSpec } from "../../contract/release-spec.ts";
import type { Claim, Ending, Templates } from "../../contract/release-status.ts";
import type { Kind, Query } from "../kubernetes/kinds.ts";
import type { KubeObject, Labels, Pod, Service, ServiceSpec } from "../kubernetes/objects.ts";
import type { Rule } from "../kubernetes/rbac.ts";
import type { Instant } from "../kubernetes/time.ts";
import type { Decision, Effect, WaitReason } from "../model/decision.ts";
import type { Observed, Revisions, Sides, Target, Version } from "../model/observed.ts";
import type { Preflight, Proposal, Room, ValidClaim } from "../model/preflight.ts";
import type { Release, StoredRelease } from "../model/release.ts";
import type { Backends, Route } from "../model/router.ts";
import type { Edit } from "../ownership/edits.ts";
import type { TriggerMode, TriggerState } from "../ownership/trigger-labels.ts";

/** All that Baton knows about one kind of target. Nothing outside a driver's folder asks what kind a target is. */
export interface TargetDriver extends PreflightDriver, VersionDriver, HoldDriver {
  readonly kind: Kind;
  /** What the command line takes before the slash, the usual one first. */
  readonly shortNames: readonly string[];
  readonly rights: readonly Rule[];
  /** An earlier `baton install` gave none of these rights. Without them no object of this kind is marked or armed. */
  readonly rightsMayBeMissing?: boolean;
  /** Missing if a Release of this kind starts no pods. */
  readonly pods?: PodDriver;
  /** Missing if edits of this kind cannot be held. */
  readonly trigger?: TriggerDriver;
  /** A field that Baton sets for a while, and that its owner's next server-side apply must be free to overwrite. */
  readonly borrowedField?: string;
  /** What an uninstall leaves of this kind: the label to list it by, and for each object what to do about it. */
  readonly remains: { readonly labels?: string; advice(object: Target, touched: boolean): string | undefined };
}

/** Checks a Release before its claim. A method throws BadInput for one that must be refused. */
export interface PreflightDriver {
  /** Refuses the settings that mean nothing for this kind. */
  checkSpec?(spec: ReleaseSpec): void;
  /** The Services that a claim would mark. */
  touchedServices(proposal: Proposal, target: Target, found: Pick<Preflight, "services" | "routes">): Service[];
  /** `change.patch` as a strategic merge patch on the whole object. */
  patchOnTarget(patch: object): object;
  validate(proposal: Proposal, target: Target, preflight: Preflight, attempt: number): ValidClaim;
}

/** A version is what a Release replaces: a pod template, or a Service's spec. */
export interface VersionDriver {
  heldVersion(target: Target): Version;
  /** Whether the target holds a version that does not serve, as far as it and its Releases tell. */
  holdsEdit(target: Target, releases: readonly StoredRelease[]): boolean;
  /** The version that runs, given the target's revisions. */
  runningVersion(target: Target, found: Revisions): Version | undefined;
  /** The version in the shape that `change.patch` addresses. */
  patchable(version: Version): object;
  /** Without what no copy of the target could have. */
  portable(version: Version): Version;
  /** Without what says nothing of the code that answers. */
  comparable(version: Version): Version;
  /** All of it that a rollback overwrites and that somebody chose. */
  chosen(version: Version): Version;
  /** A few words that hold no secret. */
  describe(version: Version): string[];
  /** What a Release back to `templates.stable` needs, besides its target and having no steps. */
  rollbackSettings(spec: ReleaseSpec, templates: Templates): Partial<ReleaseSpec>;
}

/** Holds, promotes and hands back the target. Each method but `abandon` and `routing` needs `observed.target`. */
export interface HoldDriver {
  /** Keeps the target on its stable version. */
  hold(release: Release, observed: Observed): Edit[];
  /** Whether stable still runs as the claim found it, so that traffic can be pinned to it. */
  isIntact(release: Release, observed: Observed): boolean;
  /** Whether the target is no longer as the claim recorded it, in a way that only a new claim can take in. */
  isClaimOutdated?(release: Release, observed: Observed): boolean;
  /** An outside change that ends the Release before it promotes. */
  disturbance(release: Release, observed: Observed): Omit<Ending, "at"> | undefined;
  /** What the route splits between now, and what the canary Service is a copy of. */
  routing(release: Release, observed: Observed, backends: Backends): Routing;
  /** The Services, besides the canary's, whose endpoints it needs in every stage. */
  watchedServices?(release: Release): (string | undefined)[];
  /** Why the canary Service, though it has endpoints, would fail requests that stable answers. */
  canaryGap?(release: Release, observed: Observed): string | undefined;
  /** Why promoting now would send traffic to no ready pod. */
  promotionHazard(release: Release, observed: Observed, canaryServes: boolean): string | undefined;
  /** Whether the promotion has been written. */
  isPromoted(release: Release, observed: Observed): boolean;
  /** What must be deleted first. */
  beforePromotion?(release: Release, observed: Observed): Effect[];
  promote(release: Release, observed: Observed): Edit[];
  /** Whether the target still has the version that was promoted. */
  runsNext(release: Release, observed: Observed): boolean;
  /** Undoes a promotion, as far as the target still shows it. */
  revert(release: Release, observed: Observed): Edit[];
  /** Undoes what is left of a promotion once the target itself is gone. */
  abandon?(release: Release, observed: Observed): Edit[];
  /** Why the target does not yet serve what it was last given, or undefined once it does. */
  rolloutWait(release: Release, observed: Observed): WaitReason | undefined;
  serves(release: Release, observed: Observed): boolean;
  /** The last change before the mark comes off. */
  giveBack(release: Release, observed: Observed): Edit[];
  /** What the owner must know of a target that an abort leaves holding the rejected version. */
  heldNote?(release: Release, target: Target): string | undefined;
  /** The same as `giveBack`, from the marks alone, for a Release that is gone. */
  giveBackLeftover?(target: Target): Target;
}

export interface Routing {
  readonly backends: Backends;
  readonly copy?: { readonly original: Service; readonly spec: ServiceSpec };
}

export interface PodDriver {
  /** Missing if the canary is a workload of its own, beside the target. The optional methods below are for that one. */
  readonly inPlace?: InPlaceDriver;
  /** The queries for the objects that record a target's revisions. */
  revisions(target: Target): RevisionQueries;
  withImages(target: Target, images: Readonly<Record<string, string>>): Target;
  /** A rollout of the target's own that is under way. A Release may end one that is `stuck`. */
  ownRollout(target: Target, preflight: Preflight, overdue: boolean): OwnRollout | undefined;
  /** What `plan` and `init` need to know about the pods. */
  describe(target: Target): Pods;
  planWarnings(templates: Templates): string[];
  /** Why a canary of these sizes, step by step, may find no room. */
  roomWarnings?(templates: Templates, claim: Claim, sizes: readonly number[], room: Room): string[];
  /** The query variables that each side has. */
  readonly sideVariables: readonly string[];
  /** Their values. The pods are given only for a target whose pods are replaced in place. */
  variables(target: string, claim: Claim, pods?: readonly Pod[]): Record<string, string | undefined>;
  /** Where a claim's canary, revisions and canary pods are. */
  queries(release: Release): RevisionQueries & { readonly canary?: Query };
  /** An object to create in a dry run before the claim. `changed` is the target with the change. */
  trialRevision?(proposal: Proposal, changed: Target, routes: readonly Route[]): KubeObject | undefined;
  /** Records on the target what admission rewrites at every write, as a dry run with this patch has shown. */
  noteStamps?(target: Target, tried: Target, patch?: object): Effect[];
  /** Whether the canary's pods have become the target's own. */
  isHandedOver?(release: Release, observed: Observed): boolean;
  sides(release: Release, observed: Observed): Sides;
  /** Of the pods that the query finds, the canary's. */
  canaryPods(release: Release, pods: readonly Pod[]): Pod[];
  /** Makes the canary, at 0 replicas, unless it exists. */
  createCanary?(release: Release, observed: Observed): Edit[];
  /** What the claim must record of the new canary, or undefined while Kubernetes has yet to tell. */
  identifyCanary(release: Release, observed: Observed): Partial<Claim> | undefined;
  scaleCanary(release: Release, observed: Observed, replicas: number | "keep"): Edit[];
  /** Why the canary's pods are missing or unready, in the cluster's words. */
  diagnoseCanary(observed: Observed): string | undefined;
  /** An outside change to the canary that ends the Release. */
  canaryDamage?(release: Release, observed: Observed): string | undefined;
  /** The percentage of all ready pods that run the new version. */
  newShare(release: Release, observed: Observed): number;
  /** Deletes the revisions that could run in place of stable while the target is held. */
  clearRevisions?(release: Release, observed: Observed): Effect[];
  /** `keepCanary`: the next thing to do for it, if any. */
  keepPod?(release: Release, observed: Observed): Decision | undefined;
  /** What is left of a deleted canary, if it is worth waiting for. */
  canaryRemains?(release: Release, observed: Observed, overdue: boolean, now: Instant): WaitReason | undefined;
  /** Whether the target rolls by itself, so that a revert has pods to wait for. */
  isRolling(target: Target): boolean;
}

export type RevisionQueries = Partial<Record<keyof Revisions, Query>>;

/** What the stages need to know of a target whose own pods are replaced. */
export interface InPlaceDriver {
  /** Why the pods are not yet on the versions that the Release last asked for. */
  replacementWait(release: Release, observed: Observed): WaitReason | undefined;
  /** Whether stable is to keep some pods, is to lose all, or is getting all back before the steps go on. */
  stablePods(release: Release, observed: Observed): "kept" | "leaving" | "returning";
  /** Whether an incomplete claim has written the target, though its mark is gone. */
  hasLostMark(release: Release, observed: Observed): boolean;
  /** Someone else's template, which the status must keep before an abort overwrites it. */
  outsideEdit(release: Release, observed: Observed): Version | undefined;
  /** The next writes that finish or undo what a Release that is gone had begun. Undefined once none will follow. */
  undoLeftover(workload: TargetRevisions, owner: string, now: Instant): Undoing | undefined;
}

export interface Pods {
  readonly replicas: number;
  /** Those of the template that the target holds. */
  readonly labels?: Labels;
  /** The labels that the pods of every version have. */
  readonly matchLabels?: Labels;
  readonly hazards: string[];
  /** Whether no route may split this Service's traffic. */
  readonly isUnsplittable?: (service: Service) => boolean;
}

export interface OwnRollout {
  readonly why: string;
  readonly stuck: boolean;
  /** It will not get further by itself. */
  readonly stopped: boolean;
}

export interface TargetRevisions extends Revisions {
  readonly target: Target;
}

/** What `trigger: onTemplateChange` and `baton wait` need of a kind. */
export interface TriggerDriver {
  /** Whether an admission policy holds edits, by a dry run of `trialEdit`. */
  trialEdit(target: Target): Target;
  isHeld(target: Target): boolean;
  /** `observed` once its controller has seen its spec, and `rolledOut` once every pod has its template too. */
  progress(target: Target): {
    readonly observed: boolean;
    readonly rolledOut: boolean;
    readonly pods: number;
    readonly serves: boolean;
  };
  /** Whether it runs what it holds, or holds an edit, or is in no state for a trigger to act on. */
  state(workload: TargetRevisions): "running" | "holding" | undefined;
  /** The target, armed, with nothing to release. */
  atRest(target: Target, mode: TriggerMode): Target;
  /** Keeps a held edit held, with these labels. */
  keepHeld(workload: TargetRevisions, labels: TriggerState): Effect[];
  /** Takes the trigger off. A template that has not passed stays held. */
  disarm(workload: TargetRevisions): Effect[];
  /** Whether it has had more than one revision, and whether one of them came after this moment. */
  history(workload: TargetRevisions, since: Instant): { readonly changed: boolean; readonly changedSince: boolean };
}

/** The next writes towards returning a target whose Release is gone, and what they wait for. */
export interface Undoing {
  readonly effects: Effect[];
  readonly why?: string;
}
