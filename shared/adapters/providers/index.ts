import type { ProviderConfig } from "../../contract/config/providers.ts";
import { guarded, type Provider, type ProviderAccess, type ProviderDriver } from "./provider.ts";

/** Nothing is contacted, and no secret is read, before `read`. */
export async function openProvider(config: ProviderConfig, access: ProviderAccess): Promise<Provider> {
  const driver = await loadDriver(config, access);
  return { escape: driver.escape, read: guarded(access, driver.read) };
}

/** Loads only the driver that is asked for. */
async function loadDriver(config: ProviderConfig, access: ProviderAccess): Promise<ProviderDriver> {
  const { prometheus, cloudwatch, cloudwatchAlarms, datadog, newRelic, web } = config;
  if (prometheus) return (await import("./prometheus.ts")).prometheusProvider(prometheus, access);
  if (cloudwatch) return (await import("./cloudwatch.ts")).cloudWatchProvider(cloudwatch, access.aws);
  if (cloudwatchAlarms) return (await import("./cloudwatch-alarms.ts")).alarmsProvider(cloudwatchAlarms, access.aws);
  if (datadog) return (await import("./datadog.ts")).datadogProvider(datadog);
  if (newRelic) return (await import("./new-relic.ts")).newRelicProvider(newRelic);
  if (web) return (await import("./web.ts")).webProvider(web, access);
  throw new Error("the provider has no kind; parse the config before using it");
}
