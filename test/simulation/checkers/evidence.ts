import type { Analysis, Metric } from "../../../shared/contract/analysis.ts";
import type { MetricRun } from "../../../shared/contract/analysis-status.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { stepsOf } from "../../../shared/core/model/steps.ts";
import type { Job } from "../../model/kinds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { ENGINE_SKEW } from "../engine/platform.ts";
import { type Answer, CATALOG } from "../engine/probes.ts";
import type { Arrival, Change, Entry } from "../ledger.ts";
import type { Simulation } from "../simulation.ts";
import { canaryWeight } from "./traffic.ts";

type Place = number | "background";

interface Tally {
  passes: number;
  failures: number;
  /** No window may start before it: the analysis had not begun, or that time has been counted. */
  spent: number;
}

/** What the providers and hooks, by their own log, have told the hops of one attempt whose status write landed. */
export class Evidence {
  readonly #sim: Simulation;
  readonly #entry: Entry;
  readonly #tallies = new Map<string, Tally>();
  readonly #keys = new Map<number, string>();
  readonly #opened = new Set<number>();
  /** When someone else took the canary's traffic away. */
  readonly #drifts: number[] = [];

  constructor(sim: Simulation, entry: Entry) {
    this.#sim = sim;
    this.#entry = entry;
  }

  witness({ app, object, before, after }: Change): void {
    if (app === this.#entry.app && after?.kind === "Job" && !hasCompleted(before) && hasCompleted(after))
      this.#credit(after as Job);
    if (app !== this.#entry.app || !app.holdsSplit(object) || !before || !after) return;
    if (canaryWeight(after) < canaryWeight(before)) this.#drifts.push(this.#sim.time.now);
  }

  /** Takes in one of Baton's writes to the Release, made at `step`. Returns what it miscounts, if anything. */
  audit(change: Change, step: number): string | undefined {
    const { spec, status } = this.#entry.release;
    const answers = change.by ? this.#sim.platform.probes.answersTo(change.by) : [];
    const current = stepsOf(spec)[step];
    if (change.subresource !== "status" || status?.ending) return undefined;
    return (
      this.#auditGate(answers, step) ??
      this.#auditAnalysis(change, answers, "background", spec.strategy?.canary?.analysis) ??
      this.#auditAnalysis(change, answers, step, current?.kind === "analysis" ? current.analysis : undefined)
    );
  }

  opened(step: number): boolean {
    return this.#opened.has(step);
  }

  proves(analysis: Analysis, step: number): boolean {
    return this.#unproven(analysis, step) === undefined;
  }

  /** A PROMOTE excuses a metric only if the Release had paused for it. */
  unprovenInBackground(promotes: readonly Arrival[]): string | undefined {
    const { spec, status } = this.#entry.release;
    const analysis = spec.strategy?.canary?.analysis;
    const record = status?.history.findLast((entry) => entry.type === "analysis");
    const waived = ({ name }: Metric): boolean =>
      promotes.length > 0 && record?.metrics.find((each) => each.name === name)?.verdict === "waived";
    const metrics = analysis?.metrics.filter((metric) => !waived(metric)) ?? [];
    return this.#unproven({ ...analysis, metrics }, "background");
  }

  #unproven({ metrics, count = 1 }: Analysis, place: Place): string | undefined {
    return metrics.find(({ name, compare, dryRun }) => {
      const { passes = 0 } = this.#tallies.get(`${place} ${name}`) ?? {};
      return !dryRun && passes < (compare ? 1 : count);
    })?.name;
  }

  #credit({ metadata, spec }: Job): void {
    if (metadata.ownerReferences?.[0]?.uid !== this.#entry.release.metadata.uid) return;
    const [{ name, env }] = spec.template.spec.containers;
    const [place, metric] = name.split("-");
    const key = `${place === "step" ? env.find((each) => each.name === "BATON_STEP").value : place} ${metric}`;
    this.#tallies.set(key, { passes: (this.#tallies.get(key)?.passes ?? 0) + 1, failures: 0, spent: 0 });
  }

  #auditGate(answers: readonly Answer[], step: number): string | undefined {
    const { key, outcome } = answers.find((answer) => answer.key) ?? {};
    if (!key) return undefined;
    if (outcome === "pass") this.#opened.add(step);
    const misused = [...this.#keys].some(([at, known]) => (at === step) !== (known === key));
    this.#keys.set(step, key);
    return misused ? `the idempotency key ${key} is not that of step ${step} alone` : undefined;
  }

  #auditAnalysis(change: Change, answers: readonly Answer[], place: Place, analysis?: Analysis): string | undefined {
    const scope = place === "background" ? place : "analysis";
    const { status } = change.before as StoredRelease;
    for (const [index, metric] of analysis?.metrics.entries() ?? []) {
      const before = status?.[scope]?.metrics[index];
      const told = answers.filter((answer) => answer.metric === metric.name);
      const problem =
        before && !metric.job && this.#count(place, metric, before, told, Date.parse(status?.stageSince ?? ""));
      if (problem) return `metric ${metric.name}: ${problem}`;
    }
    return undefined;
  }

  #count(place: Place, metric: Metric, before: MetricRun, told: readonly Answer[], since: number): string | undefined {
    const lag = CATALOG.providers[metric.provider]?.lag ?? 0;
    const key = `${place} ${metric.name}`;
    const tally = this.#tallies.get(key) ?? { passes: 0, failures: 0, spent: place === "background" ? 0 : since + lag };
    this.#tallies.set(key, tally);
    const latest = this.#latest(place, metric);
    if (latest?.at === before.measurements.at(-1)?.at || latest?.value === undefined) return undefined;
    const { window } = told[0] ?? {};
    if (!window || told.some(({ outcome }) => outcome === "noData" || outcome === "error")) {
      return `a missing measurement was counted as "${latest.result}"`;
    }
    if (window.from < tally.spent) return "a window was counted twice, or began before its step";
    tally.spent = window.to;
    if (told.some(({ outcome }) => outcome === "fail")) {
      const tolerated = metric.compare || metric.dryRun || ++tally.failures <= (metric.failureLimit ?? 0);
      return tolerated ? undefined : "it went on past its failure limit";
    }
    tally.passes++;
    const drifted = this.#drifts.some((at) => at > window.from - lag + 2 * ENGINE_SKEW && at < window.to - ENGINE_SKEW);
    return drifted ? "a window passed in which the canary's traffic had been taken away" : undefined;
  }

  /** The newest measurement on record, which is in the history once the analysis is over. */
  #latest(place: Place, { name }: Metric): MetricRun["measurements"][number] | undefined {
    const { analysis, background, history = [] } = this.#entry.release.status ?? {};
    const closed = history.filter((entry) => entry.type === "analysis");
    const run = [...closed, analysis, background].findLast((each) => each && (each.step ?? "background") === place);
    return run?.metrics.find((each) => each.name === name)?.measurements.at(-1);
  }
}

function hasCompleted(job: KubeObject | undefined): boolean {
  return (job as Job | undefined)?.status.conditions?.[0]?.type === "Complete";
}
