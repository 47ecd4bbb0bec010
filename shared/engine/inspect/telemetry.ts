import type { Preset } from "../../contract/analysis.ts";
import { providerKindFor, REQUEST_COUNTERS } from "../../core/analysis/presets.ts";
import type { Telemetry } from "../../core/policy/init.ts";
import type { Cluster, Ports } from "../ports.ts";

/** The first of the sources that a provider of the config has metrics of. If none shows any, the first that one could have. */
export async function findTelemetry(
  { providers, now }: Ports,
  cluster: Cluster,
  sources: readonly Preset["source"][],
): Promise<Telemetry | undefined> {
  const configured = Object.entries(providers?.catalog.providers ?? {});
  const candidates = sources.flatMap((source) =>
    configured.flatMap(([provider, { kind }]) => (kind === providerKindFor(source) ? { source, provider } : [])),
  );
  if (!providers || candidates.length < 2) return candidates[0];
  const probes = candidates.map(async ({ source, provider }) => {
    if (source === "alb") return true;
    const reading = await (await providers.provider(provider, cluster)).read(`count(${REQUEST_COUNTERS[source]})`, {
      from: now(),
      to: now(),
    });
    return reading.kind === "value";
  });
  return candidates[Math.max(0, (await Promise.all(probes)).indexOf(true))];
}
