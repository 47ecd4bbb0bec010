import type { KubeRequest, KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import type { ControllerName } from "../../model/agenda.ts";
import type { Cursor, WatchEvent } from "../../model/api/watching.ts";
import type { Admission } from "../../model/api/writer.ts";
import { ModelCluster } from "../../model/cluster.ts";
import type { Deployment } from "../../model/kinds.ts";
import { customResource } from "../../model/resources.ts";
import type { Stage } from "./stage.ts";

const RELEASES = customResource("baton.dev/v1", "Release", { untracked: true });

/** Only a StatefulSet or a DaemonSet needs these. */
const IN_PLACE_CONTROLLERS: readonly ControllerName[] = ["statefulset", "daemonset", "disruption"];

/** The ValidatingAdmissionPolicy that `baton install` applies. */
const unpauseGuard: Admission = (before, after) => {
  const holds = (hold: string | undefined): boolean => hold === "paused" || hold === "adopting";
  if (before?.kind !== "Deployment" || !after || !holds(before.metadata.labels?.[HOLD_LABEL])) return undefined;
  const unpauses = (before as Deployment).spec.paused && !(after as Deployment).spec.paused;
  // The guard also refuses an edit during a hand-over. That is left out, so that Baton is seen to be safe without it.
  const stillHeld = holds(after.metadata.labels?.[HOLD_LABEL] ?? "paused");
  return unpauses && stillHeld ? { status: 422, message: "a Release holds this Deployment paused" } : undefined;
};

/** One cluster, with controllers that lag and an API server that fails. */
export class Site {
  readonly name: string;
  readonly cluster: ModelCluster;
  /** The longest that a controller takes to react, short of a stall. */
  lag = 20;
  /** When the present outage ends. */
  downUntil = 0;
  readonly #stage: Stage;
  readonly #answers = new Map<string, KubeResponse[]>();
  #tickAt = Number.POSITIVE_INFINITY;
  #onRest: (() => void)[] = [];

  constructor(stage: Stage, name: string, inPlace = false) {
    const without = inPlace ? [] : IN_PLACE_CONTROLLERS;
    this.#stage = stage;
    this.name = name;
    this.cluster = new ModelCluster({ now: () => stage.time.now, resources: [RELEASES], without });
    this.cluster.admit(unpauseGuard);
    this.cluster.onWrite(() => this.#tickBy(stage.time.now + this.lag));
  }

  /** Answers one of Baton's calls. */
  serve(request: KubeRequest): KubeResponse {
    const { faults, random, time } = this.#stage;
    const { method, path } = request;
    if (faults.strikes("outage", this.name)) this.downUntil = time.now + random.spread(SECOND, 20 * MINUTE);
    if (time.now < this.downUntil) throw new Error("connect ECONNREFUSED");
    if (faults.strikes("429", path)) return { status: 429, body: "Too many requests", retryAfterSeconds: 2 };
    if (faults.strikes("5xx", path)) return { status: random.pick([500, 503, 504]), body: "etcd is unavailable" };
    if (method === "PUT" && faults.strikes("409", path)) return { status: 409, body: "the object has been modified" };
    const response = this.cluster.handle(request);
    return method === "GET" && request.query?.limit ? this.#throughCache(request, response) : response;
  }

  /** A list that may come from the cache can be any answer that the same question has had. */
  #throughCache({ path, query = {} }: KubeRequest, fresh: KubeResponse): KubeResponse {
    const { faults, random } = this.#stage;
    const key = `${path} ${query.labelSelector} ${query.fieldSelector}`;
    const answers = this.#answers.get(key) ?? [];
    this.#answers.set(key, answers);
    answers.push(fresh);
    return query.resourceVersion === "0" && faults.strikes("stale cache", path) ? random.pick(answers) : fresh;
  }

  /** Calls back once: with the watch's next event, or with none at `end`. */
  whenChanged(cursor: Cursor, end: number, callback: (event?: WatchEvent) => void): void {
    const { time } = this.#stage;
    let done = false;
    const look = (): void => {
      const event = done || time.now >= end ? undefined : cursor.next();
      if (done || (!event && time.now < end)) return;
      done = true;
      stop();
      callback(event);
    };
    const stop = this.cluster.onWrite(look);
    look();
    if (!done) time.after(end - time.now, look);
  }

  /** Calls back once the controllers have caught up with all that has been written. */
  whenAtRest(callback: () => void): void {
    this.#onRest.push(callback);
    this.#tickBy(this.#stage.time.now + this.lag);
  }

  #tickBy(latest: number): void {
    if (this.#tickAt <= latest) return;
    const { faults, random, time } = this.#stage;
    const stall = faults.strikes("controllers stalled", this.name) ? random.spread(SECOND, 20 * SECOND) : 0;
    this.#tickAt = latest;
    time.after(latest - time.now - random.between(0, this.lag - 1) + stall, () => {
      if (this.#tickAt === latest) this.#tick();
    });
  }

  /** Each controller may miss a round, so they get ahead of one another. */
  #tick(): void {
    const { random, time } = this.#stage;
    for (const task of this.cluster.pending()) if (random.chance(0.85)) this.cluster.perform(task);
    this.#tickAt = Number.POSITIVE_INFINITY;
    const next = this.cluster.nextDueAt();
    if (next !== undefined) this.#tickBy(next + this.lag);
    if (next === time.now) return;
    for (const callback of this.#onRest.splice(0)) callback();
  }
}
