import { hasStatus } from "../../adapters/kube/errors.ts";
import { type Following, follow } from "../../adapters/kube/follow.ts";
import { MARKING_ROUTERS } from "../../adapters/routers/index.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Phase } from "../../contract/release-status.ts";
import { type Campaign, type StoredCampaign, withDefaultCampaignStatus } from "../../core/campaign/campaign.ts";
import { stateOf } from "../../core/campaign/children.ts";
import { KINDS, type Kind } from "../../core/kubernetes/kinds.ts";
import { type KubeObject, nameOf } from "../../core/kubernetes/objects.ts";
import { whyUnsweepable } from "../../core/model/engine-version.ts";
import { CAMPAIGN_LABEL, withDefaultStatus } from "../../core/model/origin.ts";
import { holdsClaim, isFinal, type Release, type StoredRelease } from "../../core/model/release.ts";
import { HOLD_LABEL, markOwners } from "../../core/ownership/marks.ts";
import { TARGETS } from "../../core/targets/index.ts";
import type { Cluster } from "../../engine/ports.ts";
import { isStalled, type Survey } from "../../engine/sweep/sweep.ts";
import type { Engine } from "../worker/engine.ts";
import { Carrier } from "./carrier.ts";

/** What is kept of a Release or Campaign that is not archived. */
export interface Summary {
  readonly kind: string;
  readonly uid: string;
  readonly holdsClaim: boolean;
  /** Missing if this engine cannot read its status. */
  readonly phase?: Phase;
  readonly stalled?: boolean;
  /** How its Campaign sees a Release. */
  readonly cell?: string;
  /** The whole object, only if the sweep has work on it: it has finished, or its baton has no holder. */
  readonly idle?: Release | Campaign;
}

const MARKED_KINDS: readonly Kind[] = [
  ...new Set([
    ...Object.values(TARGETS).map(({ kind }) => kind),
    KINDS.PodDisruptionBudget,
    KINDS.Job,
    ...MARKING_ROUTERS.map(({ kind }) => kind),
  ]),
];

/** Watches one cluster's Releases, Campaigns and marked objects, and so never has to list them again. */
export class ClusterWatch {
  readonly cluster: Cluster;
  readonly #engine: Engine;
  readonly #carrier: Carrier;
  /** Both by `nameOf`. */
  readonly #summaries = new Map<string, Summary>();
  readonly #markOwners = new Map<string, readonly string[]>();
  /** Why each namespace's Releases are not being watched. */
  readonly #blind = new Map<string | undefined, string>();
  #onListed = (): void => {};
  /** Resolves once the Releases have been listed for the first time. */
  readonly listed = new Promise<void>((resolve) => {
    this.#onListed = resolve;
  });

  constructor(engine: Engine, cluster: Cluster) {
    this.cluster = cluster;
    this.#engine = engine;
    this.#carrier = new Carrier(engine, cluster);
    for (const namespace of cluster.namespaces ?? [undefined]) {
      this.#blind.set(namespace, "its Releases have not been listed yet");
      for (const kind of [KINDS.Release, KINDS.Campaign]) this.#watchOwn(kind, namespace);
      for (const kind of MARKED_KINDS) this.#watchMarked(kind, namespace);
    }
  }

  /** Why what is known of the cluster may be out of date. */
  get trouble(): string | undefined {
    return [...this.#blind.values()][0];
  }

  get summaries(): Summary[] {
    return [...this.#summaries.values()];
  }

  survey(): Survey | undefined {
    if (this.trouble) return undefined;
    const { summaries } = this;
    const idle = summaries.flatMap((each) => each.idle ?? []);
    const alive = new Set(summaries.filter((each) => each.holdsClaim).map(({ uid }) => uid));
    return {
      active: summaries.filter(({ kind, phase, idle }) => kind === KINDS.Release.kind && phase && !idle).length,
      stalled: summaries.filter(({ stalled }) => stalled).length,
      unattended: idle.filter((each) => !isFinal(each)),
      finished: idle.filter(isFinal),
      deadOwners: [...new Set([...this.#markOwners.values()].flat())].filter((owner) => !alive.has(owner)),
    };
  }

  #watchOwn(kind: Kind, namespace: string | undefined): void {
    const isVital = kind === KINDS.Release;
    this.#follow<StoredRelease | StoredCampaign>({
      ...{ kind, namespace, fields: "status.archived!=true" },
      essence: ({ metadata }) => metadata.resourceVersion,
      onChange: (object, type) => (type === "deleted" ? this.#forget(nameOf(object)) : this.#see(object)),
      onListed: (gone) => {
        for (const name of gone) this.#forget(name);
        if (isVital && this.#blind.delete(namespace) && !this.trouble) this.#onListed();
      },
      onError: (error) => isVital && this.#blind.set(namespace, messageOf(error)),
    });
  }

  #watchMarked(kind: Kind, namespace: string | undefined): void {
    this.#follow<KubeObject & { spec?: unknown; status?: { readyReplicas?: number; numberReady?: number } }>({
      ...{ kind, namespace, labels: HOLD_LABEL },
      essence: ({ metadata, spec, status }) => [
        metadata.labels,
        metadata.annotations,
        spec,
        status?.readyReplicas ?? status?.numberReady,
      ],
      onChange: (object, type) => {
        if (type !== "listed") for (const owner of markOwners(object)) this.#carrier.wake(owner);
        if (type === "deleted") this.#markOwners.delete(nameOf(object));
        else this.#markOwners.set(nameOf(object), markOwners(object));
      },
      onListed: (gone) => {
        for (const name of gone) this.#markOwners.delete(name);
      },
      onError: () => {},
    });
  }

  /** Warns of each new reason why the watch fails. Most clusters serve only some of the routers' kinds. */
  #follow<T extends KubeObject>(following: Omit<Following<T>, "signal">): void {
    const { log, stopping: signal } = this.#engine.ports;
    const { kind, namespace } = following;
    let last: string | undefined;
    const onListed = (gone: readonly string[]): void => {
      last = undefined;
      following.onListed?.(gone);
    };
    const onError = (error: unknown): void => {
      const reason = messageOf(error);
      const isNews = reason !== last && (kind === KINDS.Release || hasStatus(error, 403));
      log(isNews ? "warn" : "debug", "A watch failed", {
        cluster: this.cluster.name,
        namespace,
        kind: kind.kind,
        reason,
      });
      last = reason;
      following.onError(error);
    };
    this.#engine.keep(follow(this.cluster.kube, { ...following, paged: true, signal, onListed, onError }));
  }

  #see(stored: StoredRelease | StoredCampaign): void {
    const { kind, metadata } = stored;
    const name = nameOf(stored);
    const before = this.#summaries.get(name);
    // It may be a new object under an old name.
    this.#forget(name);
    const known = { kind, uid: metadata.uid, holdsClaim: kind !== "Campaign" && holdsClaim(stored as StoredRelease) };
    this.#summaries.set(name, known);
    try {
      const why = whyUnsweepable(stored);
      if (why) throw new Error(why);
      const object =
        kind === "Campaign"
          ? withDefaultCampaignStatus(stored as StoredCampaign)
          : withDefaultStatus(stored as StoredRelease);
      const { phase, baton } = object.status;
      this.#carrier.see(object);
      const campaign = metadata.labels?.[CAMPAIGN_LABEL];
      const cell = campaign && stateOf(object as Release);
      if (campaign && cell !== before?.cell) this.#carrier.wake(campaign);
      this.#summaries.set(name, {
        ...known,
        phase,
        cell,
        stalled: isStalled(object),
        idle: baton.holder ? undefined : object,
      });
    } catch (error) {
      // One object that cannot be read must not end the watch of all.
      const isNews = before === undefined || before.phase !== undefined;
      if (isNews)
        this.#engine.ports.log("error", `${name} is left alone`, {
          cluster: this.cluster.name,
          reason: messageOf(error),
        });
    }
  }

  #forget(name: string): void {
    const { uid } = this.#summaries.get(name) ?? {};
    if (uid) this.#carrier.forget(uid);
    this.#summaries.delete(name);
  }
}
