import { SECOND } from "../../../shared/contract/duration.ts";
import type { Reading } from "../../../shared/contract/reading.ts";
import type { GateAnswer, GateCall } from "../../../shared/core/analysis/gate.ts";
import type { Window } from "../../../shared/core/analysis/metric.ts";
import type { Catalog } from "../../../shared/core/model/preflight.ts";
import type { Invocation } from "./instance.ts";
import type { Random } from "./random.ts";
import type { Stage } from "./stage.ts";

type Outcome = "pass" | "fail" | "noData" | "error";

/** What a metric or a hook may answer while faults last. Afterwards only a bad one does not pass. */
const TEMPERS = {
  good: ["pass"],
  bad: ["fail"],
  flaky: ["pass", "pass", "pass", "pass", "fail", "noData", "error"],
  patchy: ["pass", "noData", "error"],
  silent: ["noData"],
  down: ["error"],
} as const satisfies Record<string, readonly Outcome[]>;

export type Temper = keyof typeof TEMPERS;

/** A passing value is under it, and a failing one over it. */
export const LIMIT = 100;
const REQUESTS = 10_000;

export const CATALOG: Catalog = {
  providers: { prompt: { lag: 0, windowInQuery: true }, lagging: { lag: 10 * SECOND, windowInQuery: false } },
  hooks: Object.keys(TEMPERS),
};

export interface Answer {
  readonly outcome: Outcome;
  readonly metric?: string;
  readonly window?: Window;
  /** A gate's idempotency key. */
  readonly key?: string;
}

export function modelQuery(metric: string, temper: Temper, part: "value" | "bad" | "total"): string {
  return `${metric} ${temper} ${part} ${part === "value" ? "" : "{{side.hash}} {{stable.hash}} "}{{window}}`;
}

/** The metric providers and hooks, which keep their own log of what they told whom. */
export class ModelProbes {
  calm = false;
  readonly #stage: Stage;
  readonly #random: Random;
  readonly #log = new WeakMap<Invocation, Map<string, Answer>>();

  constructor(stage: Stage) {
    this.#stage = stage;
    this.#random = stage.random.fork();
  }

  /** The last answer to each of its questions. */
  answersTo(by: Invocation): Answer[] {
    return [...(this.#log.get(by)?.values() ?? [])];
  }

  read(by: Invocation, query: string, window: Window): Reading {
    const [metric, temper, part, side, stable] = query.split(" ");
    const telling = part === "value" || (part === "bad" && side !== stable);
    const outcome = this.#draw(telling ? (temper as Temper) : "good");
    this.#note(by, `${metric} ${part} ${part === "value" ? "" : side}`, { outcome, metric, window });
    if (outcome === "noData" || outcome === "error") return { kind: outcome, why: `the metric is ${temper}` };
    return { kind: "value", value: part === "total" ? REQUESTS : outcome === "pass" ? LIMIT - 1 : 10 * LIMIT };
  }

  gate(by: Invocation, { hook, key }: GateCall): GateAnswer {
    const outcome = this.#draw(hook as Temper);
    this.#note(by, "gate", { outcome, key });
    if (outcome === "pass") return { kind: "pass" };
    return outcome === "noData" ? { kind: "askAgain" } : { kind: "fail", why: `the hook is ${hook}` };
  }

  #draw(temper: Temper): Outcome {
    return this.#random.pick<Outcome>(TEMPERS[this.calm && temper !== "bad" ? "good" : temper]);
  }

  #note(by: Invocation, question: string, answer: Answer): void {
    this.#log.set(by, (this.#log.get(by) ?? new Map()).set(question, answer));
    this.#stage.count(`${answer.key ? "hooks" : "readings"}/${answer.outcome}`);
    this.#stage.note(by.name, () => `${question}: ${JSON.stringify(answer)}`);
  }
}
