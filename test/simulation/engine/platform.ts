import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import type { LeftReads } from "../../../shared/engine/hop/left-reads.ts";
import { FRESH } from "../../../shared/engine/observe/read-cache.ts";
import { type Call, type Host, Instance, type Invocation, type Mishap } from "./instance.ts";
import { ModelProbes } from "./probes.ts";
import { type Message, ModelQueues } from "./queue.ts";
import type { Site } from "./site.ts";
import type { Stage } from "./stage.ts";

// The one part of Baton that is replaced: these checks would ask AWS.
ROUTERS.albIngress.verify = async () => undefined;
ROUTERS.albIngress.checkHealth = async () => undefined;

/** How far one function's clock may be from true time, either way. */
export const ENGINE_SKEW = 400;

/** Lambda: it runs a function for each message and each tick, on an idle instance or a new one. */
export class Platform implements Host {
  readonly stage: Stage;
  readonly sites: Site[] = [];
  readonly queues: ModelQueues;
  readonly probes: ModelProbes;
  readonly turnListeners: ((turn: Invocation) => void)[] = [];
  readonly errorListeners: ((by: Invocation, reason: string) => void)[] = [];
  acting: Invocation | undefined;
  readonly traps: ((call: Call) => Mishap | undefined)[] = [];
  skewed = false;
  leftReads: LeftReads | undefined;
  readonly #idle: Instance[] = [];
  readonly #busy = new Set<Instance>();
  #serial = 0;

  constructor(stage: Stage) {
    this.stage = stage;
    this.queues = new ModelQueues(stage, (message) => this.#invoke(message));
    this.probes = new ModelProbes(stage);
    stage.time.after(stage.random.between(SECOND, MINUTE), () => this.#tick());
  }

  get isIdle(): boolean {
    return this.#busy.size === 0 && this.queues.size === 0;
  }

  mishapFor(call: Call): Mishap | undefined {
    return this.traps.reduce<Mishap | undefined>((sprung, trap) => sprung ?? trap(call), undefined);
  }

  onTurn(turn: Invocation): void {
    for (const listener of this.turnListeners) listener(turn);
  }

  onError(by: Invocation, reason: string): void {
    this.stage.note(by.name, () => `failed: ${reason}`);
    for (const listener of this.errorListeners) listener(by, reason);
  }

  onCrash(instance: Instance): void {
    this.#busy.delete(instance);
  }

  #tick(): void {
    const { faults, random, time } = this.stage;
    time.after(MINUTE, () => this.#tick());
    if (faults.strikes("timer skipped", "sweep")) return;
    this.#invoke();
    if (faults.strikes("timer doubled", "sweep")) time.after(random.spread(1, 5 * SECOND), () => this.#invoke());
  }

  #invoke(message?: Message): void {
    const { random, time } = this.stage;
    const trigger = message?.queue ?? "sweep";
    const name = `${trigger}#${++this.#serial}`;
    const inherits = this.leftReads && trigger !== "sweep" && trigger !== "requests";
    const invocation = {
      name,
      trigger,
      startedAt: time.now - (inherits ? FRESH : 0),
      unanswered: new Set<string>(),
      sentAt: message?.sentAt,
      message: JSON.parse(message?.body ?? "{}"),
    } as const;
    this.onTurn(invocation);
    const [warm] = this.#idle.splice(random.between(0, this.#idle.length - 1), 1);
    const instance = warm ?? new Instance(this, this.skewed ? random.between(-ENGINE_SKEW, ENGINE_SKEW) : 0);
    this.#busy.add(instance);
    void instance.run(invocation, message).then(() => this.#busy.delete(instance) && this.#idle.push(instance));
    time.wake();
  }
}
