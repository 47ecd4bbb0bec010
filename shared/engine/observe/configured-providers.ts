import type { ReadSecret } from "../../adapters/aws/secrets.ts";
import { timingOf } from "../../adapters/providers/needs.ts";
import type { Config } from "../../contract/config.ts";
import type { MetricProviders } from "./providers.ts";

/** Nothing of a provider or a hook is loaded until a Release uses it. */
export function configuredProviders(
  { providers = {}, hooks = {} }: Config,
  readSecret: ReadSecret,
  now: () => number,
): MetricProviders {
  const traits = Object.entries(providers).map(([name, config]) => [
    name,
    { lag: timingOf(config).lag, windowInQuery: config.prometheus !== undefined },
  ]);
  return {
    catalog: { providers: Object.fromEntries(traits), hooks: Object.keys(hooks) },
    async provider(name, aws) {
      const config = Object.hasOwn(providers, name) ? providers[name] : undefined;
      if (!config) throw new Error(`this engine's config has no provider "${name}"`);
      return (await import("../../adapters/providers/index.ts")).openProvider(config, { readSecret, aws });
    },
    async gate({ hook, body, key }) {
      const config = Object.hasOwn(hooks, hook) ? hooks[hook] : undefined;
      if (!config) return { kind: "fail", why: `this engine's config has no hook "${hook}"` };
      return (await import("../../adapters/providers/gate.ts")).callGate(config, body, key, { readSecret, now });
    },
  };
}
