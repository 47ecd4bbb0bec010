import type { AwsAccess } from "../../adapters/aws/access.ts";
import type { Provider } from "../../adapters/providers/provider.ts";
import type { Metric } from "../../contract/analysis.ts";
import { messageOf } from "../../contract/problems.ts";
import type { Reading } from "../../contract/reading.ts";
import type { GateAnswer, GateCall } from "../../core/analysis/gate.ts";
import type { Sample, Window } from "../../core/analysis/metric.ts";
import { fill, type SideName, type Variables } from "../../core/analysis/variables.ts";
import type { Catalog } from "../../core/model/preflight.ts";

/** The metric providers and hooks of an installation. */
export interface MetricProviders {
  readonly catalog: Catalog;
  /** Rejects for a name that is not in the catalog. */
  provider(name: string, aws: AwsAccess): Promise<Provider>;
  /** Never rejects. */
  gate(call: GateCall): Promise<GateAnswer>;
}

/** Runs all of a metric's queries over one window. Never rejects: whatever goes wrong is a provider error. */
export async function takeSample(
  opening: Promise<[Provider, Variables]>,
  metric: Metric,
  window: Window,
): Promise<Sample> {
  try {
    const [provider, variables] = await opening;
    const filling = { variables, windowLength: window.to - window.from, escape: provider.escape };
    const read = async (query = "", side?: SideName): Promise<Reading> =>
      provider.read(fill(query, { ...filling, side }), window);
    if (!metric.compare) return await read(metric.query);
    const { bad, total, value } = metric.compare;
    const queries = value ? [value] : [bad, total];
    const readings = await Promise.all(
      (["canary", "stable"] as const).flatMap((side) => queries.map((query) => read(query, side))),
    );
    return (
      readings.find(({ kind }) => kind === "error") ??
      readings.find(({ kind }) => kind === "noData") ??
      lookOf(readings)
    );
  } catch (error) {
    return { kind: "error", why: messageOf(error) };
  }
}

function lookOf(readings: readonly Reading[]): Sample {
  const [a = 0, b = 0, c, d = 0] = readings.map((reading) => (reading.kind === "value" ? reading.value : 0));
  if (c === undefined) return { kind: "look", look: { kind: "value", canary: a, stable: b } };
  return { kind: "look", look: { kind: "rate", canary: { bad: a, total: b }, stable: { bad: c, total: d } } };
}
