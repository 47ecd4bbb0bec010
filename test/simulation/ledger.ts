import type { Request } from "../../shared/contract/requests.ts";
import { FINALIZER, type StoredRelease, withPolicySettings } from "../../shared/core/model/release.ts";
import type { Write } from "../model/store.ts";
import type { KubeObject } from "../sandbox/objects.ts";
import type { Invocation } from "./engine/instance.ts";
import { type App, USER } from "./scenarios/app.ts";
import { versionOf } from "./scenarios/manifests.ts";

/** A write to one of an app's objects, with what the simulator knows about it. */
export interface Change extends Write {
  readonly app: App;
  readonly object: KubeObject;
  /** Undefined unless Baton wrote it. */
  readonly by?: Invocation;
  /** The Release that was written, or else the one whose baton the writer carried. */
  readonly entry?: Entry;
}

/** A command, from the moment that it first reached a Release. */
export interface Arrival {
  readonly request: Request;
  /** By the sender's clock. */
  readonly issuedAt: number;
  readonly at: number;
}

/** What the simulator remembers of a Release, which outlasts the Release. */
export interface Entry {
  readonly app: App;
  /** As it was last stored, with its policy's settings in its spec. */
  release: StoredRelease;
  gone: boolean;
  /** Its finalizer was removed by force, so it had no chance to clean up. */
  orphaned: boolean;
  readonly arrivals: Arrival[];
}

export class Ledger {
  readonly #entries = new Map<string, Entry>();
  readonly #requests = new Map<string, { request: Request; issuedAt: number; reached?: Entry; applied?: boolean }>();

  get entries(): Entry[] {
    return [...this.#entries.values()];
  }

  /** Every cluster counts its own UIDs. */
  find(app: App, uid: string | undefined): Entry | undefined {
    return this.#entries.get(`${app.site.name}/${uid}`);
  }

  /** An id that is sent again with no `issuedAt` is dated anew by the queue. */
  sent(request: Request & { readonly id: string }, issuedAt: number): void {
    this.#requests.set(request.id, { ...this.#requests.get(request.id), request, issuedAt });
  }

  record(app: App, write: Write, by: Invocation | undefined, now: number): Change {
    const { actor, verb, subresource, before, after } = write;
    const object = (after ?? before) as KubeObject;
    const entry = object.kind === "Release" ? this.#follow(app, write, object) : this.find(app, by?.message.uid);
    if (entry && by?.trigger === "requests" && subresource) this.#arrive(entry, by, now);
    return { actor, verb, subresource, before, after, app, object, by, entry };
  }

  #follow(app: App, write: Write, object: KubeObject): Entry {
    const release = withPolicySettings(object as StoredRelease);
    const entry = this.find(app, release.metadata.uid) ?? { app, release, gone: false, orphaned: false, arrivals: [] };
    this.#entries.set(`${app.site.name}/${release.metadata.uid}`, entry);
    entry.release = release;
    entry.gone = !write.after;
    entry.orphaned ||= write.actor === USER && hasFinalizer(write.before) && !hasFinalizer(write.after);
    return entry;
  }

  /** An id counts once. One that was refused has had no effect, and may come again. */
  #arrive(entry: Entry, { message, sentAt }: Invocation, at: number): void {
    const sent = this.#requests.get(message.id ?? "");
    const noted = entry.release.status?.history.findLast(({ type }) => type === "command");
    if (!sent || (noted?.type === "command" && noted.result === "refused")) return;
    // Exception: a PAUSE of a Release that has been promoted is ignored, though an older ABORT may still undo the promotion.
    if (sent.request.action === "PAUSE" && entry.release.status?.ending?.phase === "Succeeded") return;
    // Exception: an id is remembered by the Release that it reached, and forgotten if that is deleted.
    // One that a Release ignored has had no effect, and a twin that found its addressee earlier may still have one.
    const { reached, applied } = sent;
    if (reached && !reached.gone && (applied || reached === entry)) return;
    // Exception: a dead letter that is moved back as it is, with no `issuedAt` of its own, is dated anew by the queue.
    const issuedAt = sent.request.issuedAt === undefined ? Math.max(sent.issuedAt, sentAt ?? 0) : sent.issuedAt;
    entry.arrivals.push({ request: sent.request, issuedAt, at });
    sent.reached = entry;
    sent.applied = noted?.type === "command" && noted.result === "applied";
  }
}

export function hasFinalizer(object: Pick<StoredRelease, "metadata"> | KubeObject | undefined): boolean {
  return object?.metadata.finalizers?.includes(FINALIZER) ?? false;
}

/** Whether the newest such command is newer than every RESUME. Unknown, so false, if the queue dated one of them. */
export function stands({ arrivals }: Entry, action: "ABORT" | "PAUSE"): boolean {
  const of = (wanted: string): Arrival[] => arrivals.filter(({ request }) => request.action === wanted);
  const newest = (wanted: string): number => Math.max(...of(wanted).map(({ issuedAt }) => issuedAt));
  const dated = [...of(action), ...of("RESUME")].every(({ request }) => request.issuedAt !== undefined);
  return newest(action) > newest("RESUME") && (dated || of("RESUME").length === 0);
}

export function newVersionOf({ release }: Entry): string | undefined {
  return versionOf(release.status?.templates?.next);
}

export function changesStage({ before, after }: Change): boolean {
  return (before as StoredRelease | undefined)?.status?.stage !== (after as StoredRelease | undefined)?.status?.stage;
}

export function isOver({ gone, release }: Entry): boolean {
  return gone || release.status?.stage === "done";
}

/** Whether the Release had moved on by the time that this write of one of its hops landed. */
export function isLate({ by, entry }: Pick<Change, "by" | "entry">): boolean {
  return entry !== undefined && (entry.gone || by?.message.seq !== entry.release.status?.baton.seq);
}
