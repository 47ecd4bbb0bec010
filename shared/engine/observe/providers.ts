import type { ReadSecret } from "../../adapters/aws/secrets.ts";
import type { Cluster } from "../../adapters/clusters/cluster.ts";
import { timingOf } from "../../adapters/providers/needs.ts";
import type { Provider } from "../../adapters/providers/provider.ts";
import type { Config } from "../../contract/config.ts";
import type { GateAnswer, GateCall } from "../../core/analysis/gate.ts";
import type { Catalog } from "../../core/model/preflight.ts";

/** The metric providers and hooks of an installation. */
export interface MetricProviders {
  readonly catalog: Catalog;
  /** Rejects for a name that is not in the catalog. */
  provider(name: string, cluster: Pick<Cluster, "aws" | "kube">): Promise<Provider>;
  /** Never rejects. */
  gate(call: GateCall): Promise<GateAnswer>;
}

export function catalogFor({ providers = {}, hooks = {} }: Config): Catalog {
  const traits = Object.entries(providers).map(([name, config]) => [
    name,
    { kind: Object.keys(config)[0], lag: timingOf(config).lag, windowInQuery: config.prometheus !== undefined },
  ]);
  return { providers: Object.fromEntries(traits), hooks: Object.keys(hooks) };
}

/** Nothing of a provider or a hook is loaded until a Release uses it. */
export function configuredProviders(
  { providers = {}, hooks = {} }: Config,
  readSecret: ReadSecret,
  now: () => number,
): MetricProviders {
  return {
    catalog: catalogFor({ providers, hooks }),
    async provider(name, { aws, kube }) {
      const config = Object.hasOwn(providers, name) ? providers[name] : undefined;
      if (!config) throw new Error(`this engine's config has no provider "${name}"`);
      return (await import("../../adapters/providers/index.ts")).openProvider(config, { readSecret, aws, kube });
    },
    async gate({ hook, body, key }) {
      const config = Object.hasOwn(hooks, hook) ? hooks[hook] : undefined;
      if (!config) return { kind: "fail", why: `this engine's config has no hook "${hook}"` };
      return (await import("../../adapters/providers/gate.ts")).callGate(config, body, key, { readSecret, now });
    },
  };
}
