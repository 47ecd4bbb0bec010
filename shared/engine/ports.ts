import type { Cluster, Clusters } from "../adapters/clusters/cluster.ts";
import type { Queues } from "../adapters/queue/queues.ts";
import type { Sinks } from "../adapters/sinks/sinks.ts";
import type { SenderRule } from "../contract/config/senders.ts";
import type { BatonEvent } from "../contract/events.ts";
import type { KubeObject } from "../core/kubernetes/objects.ts";
import type { Instant } from "../core/kubernetes/time.ts";
import { type Catalog, EMPTY_CATALOG } from "../core/model/preflight.ts";
import type { Reconciled } from "../core/model/release.ts";
import type { LeftReads } from "./hop/left-reads.ts";
import type { Log } from "./log.ts";
import type { MetricProviders } from "./observe/providers.ts";

export type { Cluster, Clusters };

/** An object that keeps its unpublished events in its status. */
export interface HasOutbox extends KubeObject {
  readonly status?: { readonly outbox?: readonly BatonEvent[] };
}

/** Delivers an object's events in the background, and then takes them out of its outbox. */
export type Courier = (cluster: Cluster, object: HasOutbox) => void;

/** The outside world, as the functions see it: the same in Lambda, on a laptop and in the simulator. */
export interface Ports {
  readonly clusters: Clusters;
  /** Without queues, as under `--direct`, a baton is only written, for the caller or an engine to pick up. */
  readonly queues?: Queues;
  readonly now: () => Instant;
  /** Gives up waiting by the same clock as `now`. Real time without it. */
  readonly orAfter?: <T>(milliseconds: number, work: Promise<T>, fallback: T) => Promise<T>;
  /** Cuts watches short, for an engine that is stopping. */
  readonly stopping?: AbortSignal;
  /** Runs each watch, for an engine that wants to know which of its handlers only wait. */
  readonly whileWatching?: <T>(watch: () => Promise<T>) => Promise<T>;
  /** For an engine that runs every function in one process. */
  readonly leftReads?: LeftReads;
  readonly log: Log;
  /** Without them, only the built-in pods provider is there. */
  readonly providers?: MetricProviders;
  /** Without them, events stay in their outbox for an engine that has them. */
  readonly sinks?: Sinks;
  /** For an engine whose notify queue dies with it. Without one, an event leaves its outbox once it is queued. */
  readonly courier?: Courier;
  /** The least time between two polls of a paused Release, for an engine that has too many to poll them as usual. */
  readonly pausePoll?: (cluster: string) => number;
  /** Whether to tell of each Release in Kubernetes Events. */
  readonly kubeEvents?: boolean;
  readonly senders?: readonly SenderRule[];
  /** Which Releases and Campaigns this engine carries. All of them without it. */
  readonly carries?: (object: Reconciled) => boolean;
}

export type QueuedPorts = Ports & { readonly queues: Queues };

export function catalogOf({ providers }: Ports): Catalog {
  return providers?.catalog ?? EMPTY_CATALOG;
}
