import { SECOND } from "../../contract/duration.ts";
import type { StepMessage } from "../../contract/step-message.ts";
import { isDeleting } from "../../core/kubernetes/objects.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import { whyTooNew } from "../../core/model/engine-version.ts";
import { asWritten, type Carried, isFinal, revise } from "../../core/model/release.ts";
import { withDuties } from "../../core/release/status/metadata.ts";
import { checkNamespace } from "../namespaces.ts";
import { View } from "../observe/read-cache.ts";
import type { Cluster, Ports } from "../ports.ts";
import { lookingAgain } from "../retry-on-conflict.ts";
import { sendBaton, stepMessage, writeStatus } from "./batons.ts";
import { publish } from "./outbox.ts";

/** One function's time with a baton. */
export interface Leg {
  readonly ports: Ports;
  readonly cluster: Cluster;
  readonly view: View;
}

/** The baton is kept for another turn, or sent: at once, or for when it is due. */
export type Onward<T> = { readonly keep: T } | "now" | "due";

/** What sets a Release's hop apart from a Campaign's. */
export interface Course<T extends Carried> {
  read(cluster: Cluster, namespace: string, name: string): Promise<T | undefined>;
  /**
   * Observes, decides and acts, and gives the object with its next status. Before it acts it must ask `isCurrent`,
   * and give undefined if the baton has moved on. It asks after observing: a handler that stalls from there on holds
   * versions from before any later fence.
   */
  turn(leg: Leg, object: T, isCurrent: () => Promise<boolean>): Promise<T | undefined>;
  /** For a baton that stays with this function: whether to take its turn here. Without it every baton is sent. */
  onward?(leg: Leg, written: T): Promise<Onward<T>>;
}

/** After this the baton is sent on, which leaves time for a last watch and turn within a function's time-out. */
const LONGEST_LEG = 10 * SECOND;

/**
 * The one loop of every function that holds a baton: read, observe and decide, apply, write the status, send. A
 * function does not send the baton to itself while it can go straight on.
 */
export async function hop<T extends Carried>(
  ports: Ports,
  course: Course<T>,
  message: StepMessage,
  redelivered = false,
): Promise<void> {
  const cluster = ports.clusters.get(message.cluster);
  checkNamespace(cluster, message.namespace, "namespace");
  const leg = { ports, cluster, view: new View(cluster.kube, ports.now) };
  const end = ports.now() + LONGEST_LEG;
  let held = message;
  await lookingAgain(async () => {
    leg.view.forget();
    let object = await read(course, cluster, held);
    if (!object || ports.carries?.(object) === false) return;
    const tooNew = whyTooNew(object);
    if (tooNew) return ports.log("warn", "Left to a newer engine", { cluster: cluster.name, reason: tooNew });
    const { seq, unsent, holder } = object.status.baton;
    if (seq !== held.seq || !holder) {
      // This message may be the only one left: its own hop died before sending, or a command had no queue.
      if (unsent || (redelivered && seq > held.seq)) await sendBaton(ports, cluster, object);
      return;
    }
    while (object) {
      const written: T | undefined = await takeTurn(leg, course, object, held);
      if (!written) return;
      held = stepMessage(cluster, written);
      const stays: boolean = written.status.baton.holder === holder && ports.queues !== undefined;
      object = await passOn(leg, stays ? course.onward : undefined, written, end);
    }
  });
}

async function read<T extends Carried>(
  course: Course<T>,
  cluster: Cluster,
  message: StepMessage,
): Promise<T | undefined> {
  const found = await course.read(cluster, message.namespace, message.name);
  return found?.metadata.uid === message.uid ? found : undefined;
}

/** Gives the object as this turn wrote it, or undefined if it has gone or the baton has. */
async function takeTurn<T extends Carried>(
  leg: Leg,
  course: Course<T>,
  found: T,
  held: StepMessage,
): Promise<T | undefined> {
  const { ports, cluster, view } = leg;
  const release = await attendTo(cluster, found);
  const isCurrent = async (): Promise<boolean> =>
    view.isConfirmed || (await read(course, cluster, held))?.status.baton.seq === held.seq;
  const next = await course.turn(leg, release, isCurrent);
  if (!next) return undefined;
  const written = await conclude(ports, cluster, next);
  view.confirm();
  const { phase, stage, step, message } = next.status;
  const changed = message !== release.status.message || phase !== release.status.phase;
  const { namespace, name, seq } = held;
  const fields = { cluster: cluster.name, namespace, [next.kind.toLowerCase()]: name, seq, phase, stage, step };
  ports.log(changed ? "info" : "debug", message, fields);
  return written;
}

/** Gives the object back if its next turn is to be taken here, and sends the baton if not. */
async function passOn<T extends Carried>(
  leg: Leg,
  onward: Course<T>["onward"],
  written: T,
  end: Instant,
): Promise<T | undefined> {
  const { ports, cluster, view } = leg;
  let way: Onward<T> = "due";
  if (onward && ports.now() < end) way = await onward(leg, written);
  else if (onward && written.status.baton.watch) way = "now";
  if (typeof way === "string") return void (await sendBaton(ports, cluster, written, way));
  view.refresh();
  return way.keep;
}

/** Brings the object's own finalizer, record and `spec.paused` up to date, before any effect. */
async function attendTo<T extends Carried>({ kube }: Cluster, release: T): Promise<T> {
  const wanted = withDuties(release);
  const { metadata } = wanted === release ? release : await kube.update(asWritten(wanted));
  const { setPaused, ...orders } = release.status.orders;
  const written = setPaused === (wanted.spec.paused ?? false);
  return { ...(written ? revise(release, { orders }) : release), metadata, spec: wanted.spec };
}

/** The finalizer comes off before the final status is written, so a finished Release never has one. */
async function conclude<T extends Carried>(ports: Ports, cluster: Cluster, next: T): Promise<T | undefined> {
  // A deleted Release goes with its finalizer, and its outbox with it.
  const last = isFinal(next) && isDeleting(next) ? (next.status.outbox ?? []) : [];
  for (const event of last) await publish(ports, { ...event, cluster: cluster.name });
  const release = isFinal(next) ? await attendTo(cluster, next) : next;
  const gone = isDeleting(release) && !release.metadata.finalizers?.length;
  return gone ? undefined : writeStatus(ports, cluster, release);
}
