import type { Simulation } from "../../simulation/simulation.ts";
import { objectsOf, outcomeOf, runToRest } from "../outcome.ts";
import type { QueuedMessage, Run, Snapshot } from "../recording.ts";

/** Takes snapshots of one simulation. Make it before anything is sent, so that it sees every message. */
export class Recorder {
  readonly #sim: Simulation;
  readonly #messages = new Map<string, QueuedMessage>();

  constructor(sim: Simulation) {
    this.#sim = sim;
    const { queues } = sim.platform;
    const [send, acknowledge] = [queues.send.bind(queues), queues.acknowledge.bind(queues)];
    let sent = 0;
    queues.send = (queue, body, delay = 0) => {
      if (queue.endsWith("-dlq")) throw new Error(`the released code made a dead letter of ${body}`);
      // With no faults, the queues number their messages in the same way.
      this.#messages.set(`m${++sent}`, { queue, body, dueAt: sim.time.now + delay });
      send(queue, body, delay);
    };
    queues.acknowledge = (message) => {
      this.#messages.delete(message.id);
      acknowledge(message);
    };
  }

  /**
   * Runs to the end, with a snapshot for each name that `moment` gives. That snapshot has the message that carries
   * the baton if one is queued at that moment. Otherwise the hop was under way, and the sweep has to revive it.
   */
  async record(moment: () => string | undefined): Promise<Omit<Run, "name">> {
    const snapshots = new Map<string, Snapshot>();
    const withBaton = new Set<string>();
    await runToRest(this.#sim, () => {
      const name = moment();
      if (name === undefined || withBaton.has(name)) return;
      if (this.#carriesBatons()) withBaton.add(name);
      if (withBaton.has(name) || !snapshots.has(name)) snapshots.set(name, this.#snapshot(name));
    });
    const { violation } = this.#sim;
    if (violation) throw new Error(`the released code broke guarantee ${violation.guarantee}: ${violation.detail}`);
    return { snapshots: [...snapshots.values()], outcome: outcomeOf(this.#sim) };
  }

  #carriesBatons(): boolean {
    const queued = [...this.#messages.values()].map(({ body }) => JSON.parse(body));
    return this.#sim.platform.sites.every(({ name, cluster }) =>
      [...cluster.list("Release"), ...cluster.list("Campaign")].every(
        ({ metadata, status }) =>
          !status?.baton.holder ||
          queued.some((each) => each.cluster === name && each.uid === metadata.uid && each.seq === status.baton.seq),
      ),
    );
  }

  #snapshot(name: string): Snapshot {
    const { time, platform } = this.#sim;
    const clusters = Object.fromEntries(platform.sites.map((site) => [site.name, objectsOf(site.cluster)]));
    return { name, time: time.now, clusters, messages: [...this.#messages.values()] };
  }
}
