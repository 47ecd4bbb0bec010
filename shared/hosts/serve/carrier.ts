import { MINUTE, SECOND } from "../../contract/duration.ts";
import { refusalBy } from "../../contract/problems.ts";
import { missingProvidersAndHooks } from "../../core/analysis/checks.ts";
import type { Campaign } from "../../core/campaign/campaign.ts";
import { originOf } from "../../core/model/origin.ts";
import { isAborting, type Release } from "../../core/model/release.ts";
import { takeoverOf } from "../../core/release/status/takeover.ts";
import { validateCampaign } from "../../engine/campaign/reach.ts";
import { stepMessage } from "../../engine/hop/batons.ts";
import { type Cluster, catalogOf } from "../../engine/ports.ts";
import type { Engine } from "../worker/engine.ts";

/** A baton that was sent and has changed nothing, as when it was dead-lettered, is sent again after this long. */
const RESEND_AFTER = MINUTE;

/** Whoever wrote an event has this long to deliver it. A command line that has no sinks never will. */
const EVENT_GRACE = 30 * SECOND;
const DIRECT_EVENT_GRACE = 3 * SECOND;

/** Lets the writes of one apply arrive, and keeps a controller that undoes each repair from setting the pace. */
const WAKE_AFTER = SECOND;

/** Turns what is seen of one cluster's objects into work for the engine, each at its time. */
export class Carrier {
  readonly #engine: Engine;
  readonly #cluster: Cluster;
  readonly #timers = new Map<string, NodeJS.Timeout>();

  constructor(engine: Engine, cluster: Cluster) {
    this.#engine = engine;
    this.#cluster = cluster;
    engine.ports.stopping.addEventListener("abort", () => this.#timers.forEach(clearTimeout));
  }

  /** Replaces what was planned for the object. Its timers keep only the little that they need of it. */
  see(object: Release | Campaign): void {
    this.forget(object.metadata.uid);
    this.#planBaton(object);
    this.#planEvents(object);
  }

  forget(uid: string): void {
    this.#cancel(`baton ${uid}`);
    this.#cancel(`events ${uid}`);
  }

  /** Something that the object depends on has changed. The engine that has its baton looks now, not at the next poll. */
  wake(uid: string): void {
    if (this.#timers.has(`wake ${uid}`)) return;
    const hasten = (): void => {
      this.#engine.ports.leftReads?.drop(uid);
      if (!this.#engine.batons.hasten({ cluster: this.#cluster.name, uid })) this.wake(uid);
    };
    this.#plan(`wake ${uid}`, WAKE_AFTER, hasten);
  }

  #planBaton(object: Release | Campaign): void {
    const now = this.#engine.ports.now();
    const takeover = takeoverOf(object, now);
    const { holder } = object.status.baton;
    if (!takeover || !holder || this.#isAnothersCampaign(object)) return;
    const { batons } = this.#engine;
    const message = stepMessage(this.#cluster, object);
    const key = `baton ${message.uid}`;
    const send = (): void => {
      if (takeover.news || !batons.holds(message)) batons.send(holder, JSON.stringify(message), 0);
      this.#plan(key, RESEND_AFTER, send);
    };
    this.#plan(key, takeover.at - now + (this.#mayBeAnothersRelease(object) ? MINUTE : 0), send);
  }

  #planEvents({ apiVersion, kind, metadata: { namespace, name, uid }, status }: Release | Campaign): void {
    const { outbox, baton } = status;
    if (!outbox?.length) return;
    const object = { apiVersion, kind, metadata: { namespace, name, uid }, status: { outbox } };
    const grace = baton.unsent ? DIRECT_EVENT_GRACE : EVENT_GRACE;
    this.#plan(`events ${uid}`, grace, () => this.#engine.ports.courier?.(this.#cluster, object));
  }

  /** A `baton run` has checked it against a config of its own, and gets the first chance where this one lacks a part. */
  #mayBeAnothersRelease(object: Release | Campaign): boolean {
    if (object.kind === "Campaign" || isAborting(object) || originOf(object).id === object.metadata.uid) return false;
    return missingProvidersAndHooks((object as Release).spec, catalogOf(this.#engine.ports)).length > 0;
  }

  /** A Campaign that was accepted as a request names the clusters of whoever accepted it. Here it could only fail. */
  #isAnothersCampaign(object: Release | Campaign): boolean {
    const campaign = object as Campaign;
    if (object.kind !== "Campaign" || !campaign.status.requested || isAborting(campaign)) return false;
    const { ports } = this.#engine;
    const reason = refusalBy(() => validateCampaign(ports, { home: this.#cluster, campaign }));
    if (reason === undefined) return false;
    const { namespace, name } = campaign.metadata;
    const level = campaign.status.clusters.length > 0 ? "debug" : "warn";
    ports.log(level, "Left to an engine with another config", {
      cluster: this.#cluster.name,
      namespace,
      campaign: name,
      reason,
    });
    return true;
  }

  #plan(key: string, delay: number, work: () => unknown): void {
    if (this.#engine.ports.stopping.aborted) return;
    const fire = (): void => {
      this.#timers.delete(key);
      work();
    };
    // No baton is due in more than an hour, and a timer cannot be set for every time that a status can hold.
    this.#timers.set(key, setTimeout(fire, Math.min(60 * MINUTE, Math.max(0, delay))));
  }

  #cancel(key: string): void {
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
  }
}
