import type { ReadSecret } from "../../../shared/adapters/aws/secrets.ts";
import { send } from "../../../shared/adapters/http/client.ts";
import { headersFor } from "../../../shared/adapters/http/headers.ts";
import { describeRefusal } from "../../../shared/adapters/http/reply.ts";
import { openProvider } from "../../../shared/adapters/providers/index.ts";
import { secretsOf } from "../../../shared/adapters/providers/needs.ts";
import { guarded, measured, type ProviderAccess } from "../../../shared/adapters/providers/provider.ts";
import { getThroughProxy } from "../../../shared/adapters/providers/service-proxy.ts";
import type { ProviderConfig, WebConfig } from "../../../shared/contract/config/providers.ts";
import type { SecretRef } from "../../../shared/contract/config/secret.ts";
import { MINUTE } from "../../../shared/contract/duration.ts";
import { messageOf } from "../../../shared/contract/problems.ts";
import type { Reading } from "../../../shared/contract/reading.ts";
import type { Instant } from "../../../shared/core/kubernetes/time.ts";
import { type CheckResult, failedUnlessDenied, ok, skipped } from "./finding.ts";

/** A query that any server of the kind can answer, if only with no data. */
const PROBES: Readonly<Record<Exclude<keyof ProviderConfig, "web">, string>> = {
  prometheus: "vector(1)",
  cloudwatch: "METRIC(Baton, Sweeps, Sum)",
  cloudwatchAlarms: "baton-doctor",
  datadog: "avg:system.load.1{*}",
  newRelic: "SELECT count(*) FROM Transaction",
};

const NO_SUCH_ALARM = /has no alarm baton-doctor/;

export async function checkProvider(
  config: ProviderConfig,
  access: ProviderAccess,
  now: Instant,
): Promise<CheckResult> {
  const unreadable = await checkSecrets(secretsOf(config), access.readSecret);
  if (unreadable) return unreadable;
  const [, query = ""] = Object.entries(PROBES).find(([kind]) => kind in config) ?? [];
  const read = config.web ? probeWeb(config.web, access) : (await openProvider(config, access)).read;
  const reading = await read(query, { from: now - 5 * MINUTE, to: now });
  if (reading.kind !== "error" || NO_SUCH_ALARM.test(reading.why)) return ok("it answers from this machine");
  return failedUnlessDenied(reading.why, "check its address and credentials in the config, and the network path to it");
}

/** Checks only the secrets of a hook or a sink, since a call would have side effects. */
export async function checkUncalled(secrets: readonly SecretRef[], readSecret: ReadSecret): Promise<CheckResult> {
  const unreadable = await checkSecrets(secrets, readSecret);
  return unreadable ?? skipped(`${secrets.length > 0 ? "its secrets can be read, but " : ""}a call would have effects`);
}

async function checkSecrets(secrets: readonly SecretRef[], readSecret: ReadSecret): Promise<CheckResult | undefined> {
  try {
    await Promise.all(secrets.map(readSecret));
    return undefined;
  } catch (error) {
    return failedUnlessDenied(messageOf(error), "set the secret, or correct its name in the config");
  }
}

/** Only the paths under a web provider's URL need serve anything, so a 404 or a 400 counts as an answer. */
function probeWeb(config: WebConfig, access: ProviderAccess): ReturnType<typeof guarded> {
  return guarded(access, async (_query, _window, call): Promise<Reading> => {
    const reply = await (config.service
      ? getThroughProxy(access, config.service, "", new URLSearchParams())
      : send({ method: "GET", url: new URL(config.url ?? ""), headers: await headersFor(config, call) }, call.signal));
    if (reply.status >= 500 || reply.status === 401 || reply.status === 403) throw new Error(describeRefusal(reply));
    return measured(reply.status);
  });
}
