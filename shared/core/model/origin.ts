import type { CommandEntry } from "../../contract/history.ts";
import { clip } from "../../contract/problems.ts";
import type { ReleaseSpec } from "../../contract/release-spec.ts";
import { KINDS } from "../kubernetes/kinds.ts";
import type { KubeObject, Metadata } from "../kubernetes/objects.ts";
import { type Instant, instant, iso } from "../kubernetes/time.ts";
import { pick } from "../kubernetes/values.ts";
import { fingerprint, withRecord } from "./record.ts";
import { FINALIZER, isFinal, type Release, type StoredRelease, withPolicySettings } from "./release.ts";

/** The request that made a Release. It is kept in annotations, because a create cannot write a status. */
export type Origin = Pick<CommandEntry, "id" | "action" | "issuedAt" | "actor" | "sender" | "reason">;

export interface NewRelease extends KubeObject {
  readonly spec: ReleaseSpec;
}

const ANNOTATIONS = {
  id: "baton.dev/request-id",
  action: "baton.dev/action",
  issuedAt: "baton.dev/issued-at",
  actor: "baton.dev/actor",
  sender: "baton.dev/sender",
  reason: "baton.dev/reason",
} as const;

export const ISSUED_AT = ANNOTATIONS.issuedAt;

/** On a Release that a Campaign made: the Campaign's uid. */
export const CAMPAIGN_LABEL = "baton.dev/campaign";

export const MAX_REASON = 500;

export function newRelease(own: Metadata, spec: ReleaseSpec, origin: Origin): NewRelease {
  const { apiVersion, kind } = KINDS.Release;
  const release = { apiVersion, kind, metadata: withOrigin(own, origin), spec };
  return withRecord(release, { of: fingerprint(release) });
}

/** The metadata of a new Release or Campaign. */
export function withOrigin(own: Metadata, origin: Origin): Metadata {
  const annotations = Object.entries(ANNOTATIONS).flatMap(([field, key]) => {
    const value = origin[field as keyof Origin];
    return value === undefined ? [] : [[key, clip(value, MAX_REASON)]];
  });
  const foreign = pick(own.annotations, (key) => !key.startsWith("baton.dev/"));
  return { ...own, annotations: { ...foreign, ...Object.fromEntries(annotations) }, finalizers: [FINALIZER] };
}

export function originOf(release: KubeObject): Origin {
  const read = (field: keyof Origin): string | undefined => release.metadata.annotations?.[ANNOTATIONS[field]];
  return {
    id: read("id") ?? release.metadata.uid ?? "",
    action: read("action") ?? "START",
    issuedAt: iso(issuedAt(release)),
    actor: read("actor"),
    sender: read("sender"),
    reason: read("reason"),
  };
}

export function issuedAt({ metadata }: KubeObject): Instant {
  return Date.parse(metadata.annotations?.[ANNOTATIONS.issuedAt] ?? "") || instant(metadata.creationTimestamp);
}

/** Oldest first. A total order, so that two Releases never both take themselves for the newer. */
export function byAge(a: KubeObject, b: KubeObject): number {
  const created = instant(a.metadata.creationTimestamp) - instant(b.metadata.creationTimestamp);
  return (
    issuedAt(a) - issuedAt(b) || created || a.metadata.name.localeCompare(b.metadata.name, "en", { numeric: true })
  );
}

/** The newest Release, whatever became of it. */
export function newestOf(releases: readonly StoredRelease[]): StoredRelease | undefined {
  return releases.toSorted(byAge).at(-1);
}

/** Whether the Release came back after it was pruned. It is new to the cluster, but no part of the target's history. */
export function isRepeat({ status }: StoredRelease): boolean {
  return status?.ending?.repeat === true;
}

/** The newest Release that was neither refused nor a repeat. */
export function latestOf(releases: readonly StoredRelease[]): StoredRelease | undefined {
  return newestOf(releases.filter((each) => each.status?.phase !== "Failed" && !isRepeat(each)));
}

/** The Release as decisions see it: with its settings resolved, and a first status if no function has seen it yet. */
export function withDefaultStatus(release: StoredRelease): Release {
  const { baton, claim } = release.status ?? {};
  // A status that was restored in mid-flight names marks and a canary that are not this object's.
  const restored = claim?.releaseUid !== undefined && claim.releaseUid !== release.metadata.uid && !isFinal(release);
  if (baton && !restored) return withPolicySettings(release as Release);
  const at = release.metadata.creationTimestamp ?? iso(issuedAt(release));
  return {
    ...release,
    status: {
      phase: "Pending",
      message: "Waiting to claim the target.",
      weight: { requested: 0, actual: 0 },
      pauseConditions: [],
      history: [{ type: "command", at, ...originOf(release), result: "applied" }],
      conditions: [],
      baton: { seq: 0, holder: "claim-deployment", dueAt: at },
      stage: "claim",
      stageSince: at,
      attempt: 1,
      epoch: 0,
      orders: {},
    },
  };
}

/** On a Release whose `spec.paused` its Campaign set. */
export const PAUSED_BY_CAMPAIGN = "baton.dev/held-by-campaign";
