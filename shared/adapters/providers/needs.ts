// What a provider asks of its caller. Pure, and loads no provider.
import type { HookConfig } from "../../contract/config/hooks.ts";
import type { ProviderConfig } from "../../contract/config/providers.ts";
import type { SecretRef } from "../../contract/config/secret.ts";
import { MINUTE, millis, SECOND } from "../../contract/duration.ts";

export interface Timing {
  /** A reading describes a time this many milliseconds before its window. */
  readonly lag: number;
  /** Windows are rounded down to a multiple of this, so a shorter one may be empty. */
  readonly resolution: number;
}

export function timingOf({ cloudwatch, datadog, newRelic }: ProviderConfig): Timing {
  if (cloudwatch) return { lag: millis(cloudwatch.offset ?? "3m"), resolution: MINUTE };
  if (datadog) return { lag: millis(datadog.offset ?? "1m"), resolution: 10 * SECOND };
  if (newRelic) return { lag: millis(newRelic.offset ?? "1m"), resolution: SECOND };
  return { lag: 0, resolution: 1 };
}

/** The IAM actions that queries need. Reading the provider's secrets is apart: see `secretsOf`. */
export function iamActions({ prometheus, cloudwatch, cloudwatchAlarms }: ProviderConfig): string[] {
  if (cloudwatch) return ["cloudwatch:GetMetricData"];
  if (cloudwatchAlarms) return ["cloudwatch:DescribeAlarms"];
  return prometheus?.auth?.sigv4 ? ["aps:QueryMetrics"] : [];
}

export function secretsOf({ prometheus, web, datadog, newRelic }: ProviderConfig): SecretRef[] {
  const { auth, headers = {} } = prometheus ?? web ?? {};
  const all = [
    auth?.bearer,
    auth?.basic?.password,
    datadog?.apiKey,
    datadog?.applicationKey,
    newRelic?.apiKey,
    ...Object.values(headers),
  ];
  return all.filter((each) => typeof each === "object");
}

export function secretsOfHook({ url, signingSecret, headers = {} }: HookConfig): SecretRef[] {
  return [url, signingSecret, ...Object.values(headers)].filter((each) => typeof each === "object");
}
