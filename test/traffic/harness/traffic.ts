import { expect } from "vitest";
import { Load } from "./load.ts";
import type { Entrance } from "./request.ts";

const LEAST_RATE = 100;
/** A true share strays this many standard deviations about once in 16,000 samples. */
const DEVIATIONS = 4;
const PROBE_SIZE = 200;
const MAX_PROBES = 20;

/** Load on the app through the Gateway and straight to its Service, and what must be true of it. */
export class Traffic {
  readonly gateway: Load;
  readonly service: Load;
  /** What was measured, for the report. */
  readonly figures: string[] = [];

  /** `tolerance` is in percentage points. */
  constructor(
    gateway: Entrance,
    service: Entrance,
    readonly tolerance = 3,
  ) {
    this.gateway = new Load(gateway);
    this.service = new Load(service);
  }

  /** 0 and 100 must be exact. Any other share must be within the tolerance. */
  async expectShare(load: Load, version: string, percent: number, headers?: Entrance["headers"]): Promise<void> {
    // Proxies follow the API server by a moment, and do not say when they have. Probes wait that out and are discarded.
    const deviation = Math.sqrt(percent * (100 - percent));
    for (let probes = 0; probes < MAX_PROBES; probes++) {
      const rough = await load.sample(version, PROBE_SIZE, headers);
      if (Math.abs(rough - percent) <= (2 * deviation) / Math.sqrt(PROBE_SIZE)) break;
    }
    const size = Math.max(PROBE_SIZE, Math.ceil(((DEVIATIONS * deviation) / this.tolerance) ** 2));
    const share = await load.sample(version, size, headers);
    const where = [load.entrance.name, ...Object.keys(headers ?? {})].join(" with ");
    const figure = `${where}: ${version} answered ${share.toFixed(1)}% of ${size}, for ${percent}%`;
    this.figures.push(figure);
    this.#expectNoFailure();
    expect(Math.abs(share - percent), figure).toBeLessThanOrEqual(deviation === 0 ? 0 : this.tolerance);
  }

  async expectOnly(version: string): Promise<void> {
    for (const load of [this.gateway, this.service]) await this.expectShare(load, version, 100);
  }

  /** Ends the load. No request since it began may have failed. */
  async expectNoLoss(): Promise<void> {
    const loads = [this.gateway, this.service];
    const rates = await this.stop();
    for (const [index, { entrance, failures, requests }] of loads.entries()) {
      this.figures.push(`${entrance.name}: ${failures.length} of ${requests} failed, at ${rates[index].toFixed(0)}/s`);
    }
    this.#expectNoFailure();
    expect(Math.min(...rates), "requests a second").toBeGreaterThanOrEqual(LEAST_RATE);
  }

  stop(): Promise<number[]> {
    return Promise.all([this.gateway.stop(), this.service.stop()]);
  }

  #expectNoFailure(): void {
    const failures = [...this.gateway.failures, ...this.service.failures].sort();
    expect(failures.length, ["failed requests, first:", ...failures.slice(0, 20)].join("\n")).toBe(0);
  }
}
