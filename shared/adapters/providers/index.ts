import type { ProviderConfig } from "../../contract/config/providers.ts";
import type { Provider, ProviderAccess } from "./provider.ts";

export { podsProvider } from "./pods.ts";

/** Loads only the provider that is asked for. Nothing is contacted, and no secret is read, before `read`. */
export async function openProvider(config: ProviderConfig, access: ProviderAccess): Promise<Provider> {
  const { prometheus, cloudwatch, cloudwatchAlarms, datadog, newRelic, web } = config;
  if (prometheus) return (await import("./prometheus.ts")).prometheusProvider(prometheus, access);
  if (cloudwatch) return (await import("./cloudwatch.ts")).cloudWatchProvider(cloudwatch, access);
  if (cloudwatchAlarms) return (await import("./cloudwatch-alarms.ts")).alarmsProvider(cloudwatchAlarms, access);
  if (datadog) return (await import("./datadog.ts")).datadogProvider(datadog, access);
  if (newRelic) return (await import("./new-relic.ts")).newRelicProvider(newRelic, access);
  if (web) return (await import("./web.ts")).webProvider(web, access);
  throw new Error("the provider has no kind; parse the config before using it");
}
