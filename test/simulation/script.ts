import type { ReleaseSpec } from "../../shared/contract/release-spec.ts";
import type { ReleaseStatus } from "../../shared/contract/release-status.ts";
import type { ReleaseCommand } from "../../shared/contract/requests.ts";
import type { CanaryStep } from "../../shared/contract/strategy.ts";
import { addInPlaceApp } from "./in-place/run.ts";
import { checkedSimulation } from "./run.ts";
import type { App, Shape } from "./scenarios/app.ts";
import { addressOf, changeTo } from "./scenarios/specs.ts";
import { Simulation } from "./simulation.ts";

const RELEASE = "web-v2";

/** One Release, with no fault but those that a test places. Every checker watches, and a violation throws. */
export class Script {
  readonly sim: Simulation;
  readonly app: App;

  constructor(shape: Partial<Shape> = {}) {
    const whole: Shape = { kind: "Deployment", replicas: 2, ...shape };
    this.sim = shape.inPlace ? new Simulation(0, true) : checkedSimulation(0, true);
    this.app = shape.inPlace
      ? addInPlaceApp(this.sim, whole)
      : this.sim.addApp(this.sim.addSite("east"), "shop", whole);
  }

  get status(): ReleaseStatus | undefined {
    return this.app.releases.find(({ metadata }) => metadata.name === RELEASE)?.status;
  }

  start(steps: readonly CanaryStep[], settings: Partial<ReleaseSpec> = {}, fate = ""): void {
    const { shape } = this.app;
    const change = changeTo(shape, this.app.newVersion(fate));
    const spec = { ...addressOf(shape), change, strategy: { canary: { steps: [...steps] } }, ...settings };
    this.sim.request(this.app, { action: "START", name: RELEASE, spec });
  }

  send(action: ReleaseCommand["action"]): void {
    this.sim.request(this.app, { action, name: RELEASE });
  }

  /** Runs until Baton makes a call that matches, and holds that call. Returns a way to let it land. */
  async stall(pattern: RegExp): Promise<() => void> {
    let held: (() => void) | undefined;
    const hold = (letGo: () => void): void => {
      held = letGo;
    };
    this.sim.platform.traps.push(({ what }) => (!held && pattern.test(what) ? { hold } : undefined));
    await this.until(() => held !== undefined);
    return () => this.sim.time.after(0, () => held?.());
  }

  async until(reached: (status: ReleaseStatus | undefined) => boolean): Promise<void> {
    await this.sim.runUntil(() => reached(this.status));
    this.#judge();
    if (!reached(this.status)) throw this.#failure("what the script waits for never came");
  }

  async finish(): Promise<ReleaseStatus | undefined> {
    await this.sim.finish();
    this.#judge();
    return this.status;
  }

  #judge(): void {
    const { violation } = this.sim;
    if (violation) throw this.#failure(`${violation.guarantee}: ${violation.detail}`);
  }

  #failure(problem: string): Error {
    return new Error([problem, ...(this.sim.transcript ?? []).slice(-60)].join("\n"));
  }
}
