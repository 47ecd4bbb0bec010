import type { Context, SQSRecord } from "aws-lambda";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import type { KubeRequest, KubeResponse } from "../../../shared/adapters/kube/transport.ts";
import type { Queues } from "../../../shared/adapters/queue/queues.ts";
import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import type { QueueName } from "../../../shared/contract/functions.ts";
import { badField, messageOf } from "../../../shared/contract/problems.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { HANDLERS } from "../../../shared/engine/handlers.ts";
import type { LeftReads } from "../../../shared/engine/hop/left-reads.ts";
import type { MetricProviders } from "../../../shared/engine/observe/providers.ts";
import { FRESH } from "../../../shared/engine/observe/read-cache.ts";
import type { Cluster, Clusters, QueuedPorts } from "../../../shared/engine/ports.ts";
import { sweepAll } from "../../../shared/engine/sweep/sweep.ts";
import { type SqsHandler, sqsHandler } from "../../../shared/hosts/lambda/sqs-handler.ts";
import { Cursor, type WatchEvent } from "../../model/api/watching.ts";
import { CATALOG, type ModelProbes } from "./probes.ts";
import type { Message, ModelQueues } from "./queue.ts";
import type { Site } from "./site.ts";
import type { Stage } from "./stage.ts";

/** One turn of one run of a function. Checkers excuse only what happened after a turn can have looked. */
export interface Invocation {
  readonly name: string;
  readonly trigger: QueueName | "sweep";
  readonly startedAt: number;
  readonly sentAt?: number;
  /** The Kubernetes calls of this run that have had no good answer. */
  readonly unanswered: Set<string>;
  /** From the message: a step's Release and baton, or a request's id. */
  readonly message: { readonly cluster?: string; readonly uid?: string; readonly seq?: number; readonly id?: string };
}

export interface Call {
  readonly by: Invocation;
  /** Such as `PUT /apis/apps/v1/namespaces/shop/deployments/web`, or `SEND scale-canary`. */
  readonly what: string;
  readonly body?: unknown;
  /** Undefined for a call to the queues, a provider or a hook. */
  readonly site?: Site;
}

/** A fault that is aimed at one call. */
export interface Mishap {
  /** Keeps the call from landing until it first calls `letGo`. */
  readonly hold?: (letGo: () => void) => void;
  readonly crashAfter?: boolean;
}

/** What an instance needs of the platform that it runs on. */
export interface Host {
  readonly stage: Stage;
  readonly queues: ModelQueues;
  readonly probes: ModelProbes;
  readonly sites: readonly Site[];
  /** Set where all instances stand for one process. */
  readonly leftReads?: LeftReads;
  /** Whose call is being answered, for the checkers. */
  acting: Invocation | undefined;
  mishapFor(call: Call): Mishap | undefined;
  onTurn(turn: Invocation): void;
  onError(by: Invocation, reason: string): void;
  onCrash(instance: Instance): void;
}

/** Writes are rarer than reads, and a fault beside one matters more. */
const WRITE_WEIGHT = 4;

/** One execution environment: the real handlers, a clock of its own, and a fault at every outside call. */
export class Instance {
  readonly #host: Host;
  readonly #ports: QueuedPorts;
  readonly #handlers: Partial<Record<QueueName, SqsHandler>> = {};
  #invocation!: Invocation;
  #dead = false;

  constructor(host: Host, skew: number) {
    this.#host = host;
    const ports: QueuedPorts = {
      clusters: this.#clusters(),
      queues: this.#queues(),
      providers: this.#probes(),
      leftReads: host.leftReads,
      now: () => host.stage.time.now + skew,
      orAfter: (delay, work, fallback) =>
        Promise.race([work, new Promise<typeof fallback>((resolve) => this.#resume(delay, () => resolve(fallback)))]),
      log: (level, _message, fields) => {
        if (level !== "debug" && level !== "info" && fields?.reason) host.onError(this.#invocation, `${fields.reason}`);
      },
    };
    this.#ports = ports;
  }

  /** Never settles if the instance crashes. */
  async run(invocation: Invocation, message?: Message): Promise<void> {
    this.#invocation = invocation;
    const context = { awsRequestId: invocation.name } as Context;
    // As in Lambda, the function starts only after whatever invoked it has returned.
    if (!message) return void (await Promise.resolve(this.#ports).then(sweepAll));
    const { queue } = message;
    this.#handlers[queue] ??= sqsHandler(this.#ports, queue, HANDLERS[queue]);
    const { batchItemFailures } = await this.#handlers[queue]({ Records: [recordOf(message)] }, context);
    if (batchItemFailures.length === 0) this.#host.queues.acknowledge(message);
  }

  #clusters(): Clusters {
    const all = this.#host.sites.map((site): Cluster => {
      return { name: site.name, kube: new KubeClient((request) => this.#ask(site, request)), aws: {} };
    });
    return {
      names: all.map(({ name }) => name),
      get(wanted = all[0]?.name) {
        const cluster = all.find(({ name }) => name === wanted);
        if (!cluster) throw badField("cluster", `there is no cluster ${wanted}`);
        return cluster;
      },
    };
  }

  async #ask(site: Site, request: KubeRequest): Promise<KubeResponse> {
    const { method, path, query, body } = request;
    const what = `${query?.watch ? "WATCH" : method} ${path}`;
    this.#invocation.unanswered.add(what);
    const response = await this.#call({ what, body, site }, () => site.serve(request));
    if (response.status < 429) this.#invocation.unanswered.delete(what);
    const { body: reply } = response;
    if (reply instanceof Cursor)
      return { status: 200, body: this.#events(site, what, reply, Number(query?.timeoutSeconds)) };
    const { metadata, status } = reply as Partial<StoredRelease>;
    if (path.endsWith("/status") && status?.baton && metadata?.uid === this.#invocation.message.uid) {
      this.#nextTurn(status.baton.seq);
      this.#host.onTurn(this.#invocation);
    }
    return response;
  }

  /** Each event comes like the reply to a call, with the same faults. */
  async *#events(site: Site, what: string, cursor: Cursor, seconds: number): AsyncIterable<WatchEvent> {
    const end = this.#host.stage.time.now + seconds * SECOND;
    for (;;) {
      const event = await new Promise<WatchEvent | undefined>((resolve) =>
        site.whenChanged(cursor, end, (change) => this.#resume(1, () => resolve(change))),
      );
      await this.#call({ what, site }, () => undefined);
      this.#nextTurn(this.#invocation.message.seq);
      if (!event) return;
      yield event;
    }
  }

  #nextTurn(seq: number | undefined): void {
    const { startedAt, message } = this.#invocation;
    const lookedAt = Math.max(startedAt, this.#host.stage.time.now - FRESH);
    this.#invocation = { ...this.#invocation, startedAt: lookedAt, message: { ...message, seq } };
  }

  #queues(): Queues {
    const { queues } = this.#host;
    return {
      send: (queue, body, { delaySeconds = 0 } = {}) =>
        this.#call({ what: `SEND ${queue}`, body }, () => queues.send(queue, body, delaySeconds * SECOND)),
      retryIn: (queue, id, seconds) =>
        this.#call({ what: `RETRY ${queue}` }, () => queues.retryIn(id, seconds * SECOND)),
    };
  }

  #probes(): MetricProviders {
    const { probes } = this.#host;
    return {
      catalog: CATALOG,
      provider: async () => ({
        escape: (value) => value,
        read: (query, window) => this.#call({ what: `READ ${query}` }, (by) => probes.read(by, query, window)),
      }),
      gate: (call) =>
        this.#call({ what: `ASK ${call.hook}`, body: call.body }, (by) => probes.gate(by, call)).catch((error) => ({
          kind: "fail",
          why: messageOf(error),
        })),
    };
  }

  /** A call that has left lands even if its sender has since died. */
  #call<T>({ what, body, site }: Omit<Call, "by">, land: (by: Invocation) => T): Promise<T> {
    const { faults, random, time } = this.#host.stage;
    const by = this.#invocation;
    const subject = `${by.name} ${what}`;
    const weight = body === undefined ? 1 : WRITE_WEIGHT;
    const stall = (side: "before" | "after"): number =>
      faults.strikes(`stall ${side} a call`, subject, weight) ? random.spread(200, 15 * MINUTE) : 0;
    return new Promise((resolve, reject) => {
      if (this.#dead || faults.strikes("crash before a call", subject, weight)) return this.#crash();
      const mishap = this.#host.mishapFor({ by, what, body, site });
      const hold = mishap?.hold ?? ((letGo) => time.after(random.between(1, 8) + stall("before"), letGo));
      let landed = false;
      hold(() => {
        if (landed) return;
        landed = true;
        let reply = this.#landed(by, () => land(by), resolve, reject);
        if (mishap?.crashAfter || faults.strikes("crash after a call", subject, weight)) return this.#crash();
        if (faults.strikes("reply lost", subject, weight)) reply = () => reject(new Error("socket hang up"));
        this.#resume(stall("after"), reply);
      });
    });
  }

  #landed<T>(by: Invocation, land: () => T, resolve: (value: T) => void, reject: (error: unknown) => void): () => void {
    this.#host.acting = by;
    try {
      const value = land();
      return () => resolve(value);
    } catch (error) {
      return () => reject(error);
    } finally {
      this.#host.acting = undefined;
    }
  }

  #resume(delay: number, reply: () => void): void {
    const { time } = this.#host.stage;
    if (delay > 0) time.after(delay, () => this.#resume(0, reply));
    else if (!this.#dead) {
      reply();
      time.wake();
    }
  }

  #crash(): void {
    this.#dead = true;
    this.#host.onCrash(this);
  }
}

function recordOf({ id, body, receives, sentAt }: Message): SQSRecord {
  const attributes = { ApproximateReceiveCount: String(receives), SentTimestamp: String(sentAt), SenderId: "tester" };
  return { messageId: id, receiptHandle: id, body, attributes } as SQSRecord;
}
