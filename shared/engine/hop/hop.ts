import { SECOND } from "../../contract/duration.ts";
import type { StepMessage } from "../../contract/step-message.ts";
import type { Kind } from "../../core/kubernetes/kinds.ts";
import { isDeleting, type KubeObject } from "../../core/kubernetes/objects.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import { whyTooNew } from "../../core/model/engine-version.ts";
import { isFinal, type Reconciled, withoutPolicySettings, withStatus } from "../../core/model/release.ts";
import { isDue } from "../../core/release/status/baton.ts";
import { withDesiredMetadata } from "../../core/release/status/metadata.ts";
import { checkNamespace } from "../namespaces.ts";
import { ReadCache } from "../observe/read-cache.ts";
import type { Cluster, Ports } from "../ports.ts";
import { retryOnConflict } from "../retry-on-conflict.ts";
import { sendBaton, stepMessage, writeStatus } from "./batons.ts";
import type { Reads } from "./left-reads.ts";
import { namingCluster } from "./naming-cluster.ts";
import { publish } from "./outbox.ts";
import { recordEvents } from "./recorder.ts";

/** What the turns of one hop share. */
export interface HopContext {
  readonly ports: Ports;
  readonly cluster: Cluster;
  readonly cache: ReadCache;
  readonly accepted?: Reads["accepted"];
}

/** The baton is kept for another turn, or sent: at once, or for when it is due. */
export type NextTurn<T> = { readonly keep: T } | "now" | "due";

/** What sets a Release's hop apart from a Campaign's. */
export interface Reconciler<T extends Reconciled> {
  readonly kind: Kind;
  /** The object as it is stored, with its defaults. */
  open(stored: KubeObject): T;
  /**
   * Observes, decides and acts, and gives the object with its next status. Unless the cache has just been
   * confirmed, it must ask `isCurrent` before it acts, and give undefined if the baton has moved on. It asks after
   * observing: a handler that stalls from there on holds versions from before any later fence.
   */
  turn(context: HopContext, object: T, isCurrent: () => Promise<boolean>): Promise<T | undefined>;
  /** For a baton that stays with this function: whether to take its turn here. Without it every baton is sent. */
  nextTurn?(context: HopContext, written: T): Promise<NextTurn<T>>;
}

/** After this the baton is sent on, which leaves time for a last watch and turn within a function's time-out. */
const LONGEST_HOP = 10 * SECOND;

/**
 * The one loop of every function that holds a baton: read, observe and decide, apply, write the status, send. A
 * function does not send the baton to itself while it can go straight on.
 */
export async function hop<T extends Reconciled>(
  ports: Ports,
  reconciler: Reconciler<T>,
  received: StepMessage,
  redelivered = false,
): Promise<void> {
  let message = received;
  const cluster = ports.clusters.get(message.cluster);
  checkNamespace(cluster, message.namespace, "namespace");
  const end = ports.now() + LONGEST_HOP;
  const recordings: Promise<void>[] = [];
  const record = (before: T, after: T): void => void recordings.push(recordEvents(ports, cluster, before, after));
  await retryOnConflict(async () => {
    const left = ports.leftReads?.take(message);
    const cache = new ReadCache(cluster.kube, ports.now, left?.cache);
    const context = { ports, cluster, cache, accepted: left?.accepted };
    let object = left ? reconciler.open(left.object) : await read(reconciler, cluster, message);
    if (!object || ports.carries?.(object) === false) return;
    const tooNew = whyTooNew(object);
    if (tooNew) return ports.log("warn", "Left to a newer engine", { cluster: cluster.name, reason: tooNew });
    const { seq, unsent, holder } = object.status.baton;
    if (seq !== message.seq || !holder) {
      // This message may be the only one left: its own hop died before sending, or a command had no queue.
      if (unsent || (redelivered && seq > message.seq)) await sendBaton(ports, cluster, object);
      return;
    }
    while (object) {
      const written: T | undefined = await takeTurn(context, reconciler, object, message, record);
      if (!written) return;
      message = stepMessage(cluster, written);
      const stays: boolean = written.status.baton.holder === holder && ports.queues !== undefined;
      if (!stays && isDue(written, ports.now())) ports.leftReads?.leave(message, { object: written, cache });
      object = await keepOrSend(context, stays ? reconciler.nextTurn : undefined, reconciler.open(written), end);
    }
  }).finally(() => Promise.all(recordings));
}

async function read<T extends Reconciled>(
  { kind, open }: Reconciler<T>,
  { kube }: Cluster,
  { namespace, name, uid }: StepMessage,
): Promise<T | undefined> {
  const stored = await kube.get(kind, namespace, name);
  return stored?.metadata.uid === uid ? open(stored) : undefined;
}

/** Gives the object as this turn wrote it, or undefined if it has gone or the baton has. */
async function takeTurn<T extends Reconciled>(
  context: HopContext,
  reconciler: Reconciler<T>,
  found: T,
  message: StepMessage,
  record: (before: T, after: T) => void,
): Promise<T | undefined> {
  const { ports, cluster, cache } = context;
  const object = await syncMetadata(cluster, found);
  const isCurrent = async (): Promise<boolean> =>
    (await read(reconciler, cluster, message))?.status.baton.seq === message.seq;
  const next = await reconciler.turn(context, object, isCurrent);
  if (!next) return undefined;
  const written = await writeNextStatus(ports, cluster, next);
  cache.confirm();
  record(object, next);
  const { phase, stage, step } = next.status;
  const { message: said } = namingCluster(ports, cluster, next).status;
  const changed = said !== object.status.message || phase !== object.status.phase;
  const { namespace, name, seq } = message;
  const fields = { cluster: cluster.name, namespace, [next.kind.toLowerCase()]: name, seq, phase, stage, step };
  ports.log(changed ? "info" : "debug", said, fields);
  return written;
}

/** Gives the object back if its next turn is to be taken here, and sends the baton if not. */
async function keepOrSend<T extends Reconciled>(
  context: HopContext,
  nextTurn: Reconciler<T>["nextTurn"],
  written: T,
  end: Instant,
): Promise<T | undefined> {
  const { ports, cluster, cache } = context;
  let next: NextTurn<T> = "due";
  if (nextTurn && ports.now() < end) next = await nextTurn(context, written);
  else if (nextTurn && written.status.baton.watch) next = "now";
  if (typeof next === "string") return void (await sendBaton(ports, cluster, written, next));
  cache.expire();
  return next.keep;
}

/** Brings the object's own finalizer, record and `spec.paused` up to date, before any effect. */
async function syncMetadata<T extends Reconciled>({ kube }: Cluster, object: T): Promise<T> {
  const wanted = withDesiredMetadata(object);
  const { metadata } = wanted === object ? object : await kube.update(withoutPolicySettings(wanted));
  const { setPaused, ...orders } = object.status.orders;
  const written = setPaused === (wanted.spec.paused ?? false);
  return { ...(written ? withStatus(object, { orders }) : object), metadata, spec: wanted.spec };
}

/** The finalizer comes off before the final status is written, so a finished Release never has one. */
async function writeNextStatus<T extends Reconciled>(ports: Ports, cluster: Cluster, next: T): Promise<T | undefined> {
  // A deleted Release goes with its finalizer, and its outbox with it.
  const last = isFinal(next) && isDeleting(next) ? (next.status.outbox ?? []) : [];
  for (const event of last) await publish(ports, { ...event, cluster: cluster.name });
  const object = isFinal(next) ? await syncMetadata(cluster, next) : next;
  const gone = isDeleting(object) && !object.metadata.finalizers?.length;
  return gone ? undefined : writeStatus(ports, cluster, object);
}
