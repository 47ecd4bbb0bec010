import { HOUR, MINUTE } from "../../shared/contract/duration.ts";
import type { Request } from "../../shared/contract/requests.ts";
import { iso } from "../../shared/core/kubernetes/time.ts";
import type { Write } from "../model/store.ts";
import { describeChange } from "./describe.ts";
import { Platform } from "./engine/platform.ts";
import { Site } from "./engine/site.ts";
import { Stage } from "./engine/stage.ts";
import { InPlaceApp } from "./in-place/app.ts";
import { type Change, isOver, Ledger } from "./ledger.ts";
import { App, type Shape } from "./scenarios/app.ts";

export interface Violation {
  readonly guarantee: string;
  readonly detail: string;
}

/** Judges one run. Each method returns what is wrong, if anything is. */
export interface Checker {
  readonly guarantee: string;
  afterWrite?(change: Change): string | undefined;
  /** Once faults have stopped and everything has come to rest, or has had ample time to. */
  atEnd?(app: App): string | undefined;
}

export type Unsent<R = Request> = R extends Request ? Omit<R, "namespace"> : never;

/** Longer than the longest stall, outage, back-off and deadline put together. */
const PATIENCE = 2 * HOUR;

/** Long enough for the sweep to find a leftover, drain it and remove it. */
const QUIET = 2.5 * MINUTE;

/** One run: Baton on its platform, the clusters and apps that it works on, and the checkers that watch. */
export class Simulation extends Stage {
  readonly platform = new Platform(this);
  readonly ledger = new Ledger();
  readonly apps: App[] = [];
  readonly checkers: Checker[] = [];
  readonly changeListeners: ((change: Change) => void)[] = [];
  /** What else must hold before the run has come to rest. */
  readonly restConditions: (() => boolean)[] = [];
  violation: Violation | undefined;
  /** When the last route takes writes again. */
  refusedUntil = 0;
  #quietFrom = 0;
  #requests = 0;

  addSite(name: string, inPlace = false): Site {
    const site = new Site(this, name, inPlace);
    this.platform.sites.push(site);
    site.cluster.onWrite((write) => this.#witness(site, write));
    return site;
  }

  addApp(site: Site, namespace: string, shape: Shape): App {
    const app = new (shape.inPlace ? InPlaceApp : App)(site, namespace, shape, () => this.time.now);
    app.install();
    this.apps.push(app);
    this.note("scenario", () => `${site.name}/${namespace} ${JSON.stringify(shape)}`);
    return app;
  }

  /** Sends a request, dated by a clock that is `skew` ahead, or else by the queue. Returns a way to send it again. */
  request(app: App, unsent: Unsent, skew: number | "undated" = 0): () => void {
    const issuedAt = skew === "undated" ? undefined : this.time.now + skew;
    const address = { id: `r${++this.#requests}`, cluster: app.site.name, namespace: app.namespace };
    const request = { ...unsent, ...address, issuedAt: issuedAt === undefined ? undefined : iso(issuedAt) };
    const send = (): void => {
      this.count(`requests/${request.action}`);
      this.note("operator", () => JSON.stringify(request));
      this.ledger.sent(request, issuedAt ?? this.time.now);
      this.platform.queues.send("requests", JSON.stringify(request));
    };
    send();
    return send;
  }

  fail(guarantee: string, detail: string | undefined): void {
    if (detail === undefined || this.violation) return;
    this.violation = { guarantee, detail };
    this.note("VIOLATION", () => `${guarantee}: ${detail}`);
  }

  async runUntil(done: () => boolean, limit: number = PATIENCE): Promise<void> {
    const end = this.time.now + limit;
    await this.time.runUntil(() => this.violation !== undefined || this.time.now >= end || done());
  }

  runFor(duration: number): Promise<void> {
    return this.runUntil(() => false, duration);
  }

  /** Stops the faults, lets everything come to rest, and has the checkers judge what is left. */
  async finish(): Promise<void> {
    this.faults.rates = {};
    this.platform.probes.calm = true;
    this.note("scenario", () => "faults stop");
    this.#quietFrom = Math.max(
      this.time.now,
      this.refusedUntil,
      ...this.platform.sites.map(({ downUntil }) => downUntil),
    );
    await this.runUntil(
      () =>
        this.time.now - this.#quietFrom > QUIET &&
        this.platform.isIdle &&
        this.ledger.entries.every(isOver) &&
        this.restConditions.every((holds) => holds()),
    );
    for (const app of this.apps) for (const { guarantee, atEnd } of this.checkers) this.fail(guarantee, atEnd?.(app));
  }

  #witness(site: Site, write: Write): void {
    const { namespace } = (write.after ?? write.before)?.metadata ?? {};
    const app = this.apps.find((each) => each.site === site && each.namespace === namespace);
    if (!app) return;
    const change = this.ledger.record(app, write, this.platform.acting, this.time.now);
    if (change.object.kind !== "Release" || !write.after?.status)
      this.#quietFrom = Math.max(this.#quietFrom, this.time.now);
    this.note(change.by?.name ?? write.actor, () => describeChange(change));
    for (const { guarantee, afterWrite } of this.checkers) this.fail(guarantee, afterWrite?.(change));
    for (const listener of this.changeListeners) listener(change);
  }
}
