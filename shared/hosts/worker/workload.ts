/** A watch costs nothing while it lasts, but a hop each time that it runs out. */
const WATCH_WEIGHT = 0.25;

/**
 * Counts the messages that a local engine is working on, so that it takes no more than one API server can answer in
 * time. The rest wait in their queues, where no time-out runs.
 */
export class Workload {
  #busy = 0;
  #waiting: (() => void)[] = [];

  /** Resolves once fewer than `limit` are being worked on. */
  async below(limit: number): Promise<void> {
    while (this.#busy >= limit) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  during<T>(work: () => Promise<T>): Promise<T> {
    return this.#counted(1, work);
  }

  /** For a stretch of `during` that is spent in a watch. */
  watching<T>(watch: () => Promise<T>): Promise<T> {
    return this.#counted(WATCH_WEIGHT - 1, watch);
  }

  #counted<T>(weight: number, work: () => Promise<T>): Promise<T> {
    this.#add(weight);
    return work().finally(() => this.#add(-weight));
  }

  #add(change: number): void {
    this.#busy += change;
    if (change < 0) for (const wake of this.#waiting.splice(0)) wake();
  }
}
