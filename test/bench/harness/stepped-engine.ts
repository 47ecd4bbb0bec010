import { setTimeout as sleep } from "node:timers/promises";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import type { Cluster } from "./cluster.ts";
import { forkEngine } from "./engine-process.ts";
import type { Named } from "./releases.ts";

export interface Message {
  readonly queue: string;
  readonly body: string;
  /** By the engine's clock. */
  readonly due: number;
}

export interface Invoked {
  /** From the call of the handler to its return. */
  readonly ms: number;
  /** What the process used of a core meanwhile. */
  readonly cpuMs: number;
  readonly sent: readonly Message[];
}

export interface Swept extends Invoked {
  readonly active: number;
  /** How many CloudWatch metrics it wrote. */
  readonly metrics: number;
}

/** Stages that wait for the clock alone. In any other, a delay is time that the cluster needs. */
const IDLE_STAGES = ["pause", "drain"];
const MAX_INVOCATIONS = 5000;

/** The real handlers, invoked and timed one message at a time, on a clock that can be moved. */
export async function startSteppedEngine({ kube, engineKubeconfig }: Cluster & { engineKubeconfig: string }) {
  const child = await forkEngine(new URL("stepped-engine.child.ts", import.meta.url), engineKubeconfig);
  let skew = 0;
  const now = (): number => Date.now() + skew;

  /** Moves the clock on to the message's time, if that has not come. */
  function deliver(message: Message): Promise<Invoked> {
    skew += Math.max(0, message.due - now());
    return child.call("deliver", message, skew);
  }

  /** Sends a START, and delivers all that follows until the status is as wanted. */
  async function carry(start: Named, wanted: (status: { phase: string; stage: string }) => boolean) {
    const waiting: Message[] = [{ queue: "requests", body: JSON.stringify(start), due: now() }];
    const invocations: (Invoked & { queue: string })[] = [];
    while (invocations.length < MAX_INVOCATIONS) {
      const status = (await kube.get<StoredRelease>(KINDS.Release, start.namespace, start.name))?.status;
      if (status && wanted(status)) return { invocations, waiting };
      const message = waiting.sort((a, b) => a.due - b.due).shift();
      if (!message) throw new Error(`Release ${start.name} stopped as ${status?.phase}: ${status?.message}`);
      if (!IDLE_STAGES.includes(status?.stage ?? "")) await sleep(Math.max(0, message.due - now()));
      const invoked = await deliver(message);
      invocations.push({ ...invoked, queue: message.queue });
      waiting.push(...invoked.sent);
    }
    throw new Error(`Release ${start.name} got nowhere in ${MAX_INVOCATIONS} invocations`);
  }

  return {
    now,
    deliver,
    carry,
    sweep: (at = now()) => child.call<Swept>("sweep", at - Date.now()),
    [Symbol.asyncDispose]: child.stop,
  };
}

export type SteppedEngine = Awaited<ReturnType<typeof startSteppedEngine>>;
