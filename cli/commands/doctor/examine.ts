import { secretReader } from "../../../shared/adapters/aws/secrets.ts";
import { secretsOfHook } from "../../../shared/adapters/providers/needs.ts";
import type { ProviderAccess } from "../../../shared/adapters/providers/provider.ts";
import { QUEUES } from "../../../shared/contract/functions.ts";
import type { Cluster } from "../../../shared/engine/ports.ts";
import { Stop } from "../../exit.ts";
import { stackOf, withInstallation } from "../../installation.ts";
import type { Session } from "../../session.ts";
import { checkCluster } from "./cluster.ts";
import { checkEventBus } from "./event-bus.ts";
import { type CheckResult, type Finding, skipped } from "./finding.ts";
import { checkPolicies } from "./policies.ts";
import { checkProvider, checkUncalled } from "./providers.ts";
import { checkDeadLetters, checkQueues, isSoleQueue } from "./queues.ts";
import { checkSweep } from "./sweep.ts";

export interface CheckOptions {
  readonly queueUrl?: string;
  /** The Kubernetes group that the engine is in. */
  readonly group: string;
}

/** Runs every check in parallel, with the caller's credentials, and changes nothing. */
export async function runChecks(session: Session, options: CheckOptions): Promise<Finding[]> {
  const { env } = session.terminal;
  const { group, queueUrl = env.BATON_QUEUE_URL } = options;
  const clusters = clustersOf(session);
  const access = { readSecret: secretReader(env, Date.now), aws: {} };
  const findings = await Promise.all([
    checkEngine(queueUrl, env, access),
    ...clusters.map(async (cluster) => {
      const findings = await checkCluster(cluster, group, session.config);
      return findings[0]?.result === "ok" ? [...findings, ...(await checkPolicies(session.ports, cluster))] : findings;
    }),
    clusters.length > 0 ? [] : [{ check: "clusters", ...skipped("neither a config nor a kubeconfig names one") }],
    ...checkServices(session, clusters, access, stackOf(queueUrl)?.region),
  ]);
  return findings.flat();
}

/** The cluster that is chosen, or else all of the config's, or else the current context. */
function clustersOf({ cluster, options: { namespace }, ports: { clusters } }: Session): Cluster[] {
  const names = cluster === undefined && clusters.names.length > 0 ? clusters.names : [cluster];
  try {
    return names.map((name) => ({ ...clusters.get(name), ...(namespace && { namespaces: [namespace] }) }));
  } catch (error) {
    if (error instanceof Stop && cluster === undefined) return [];
    throw error;
  }
}

async function checkEngine(
  url: string | undefined,
  env: NodeJS.ProcessEnv,
  access: ProviderAccess,
): Promise<Finding[]> {
  const unnamed = skipped("no engine is named; set BATON_QUEUE_URL, or pass --queue-url");
  if (!url) return ["queues", "dead letters", "sweep"].map((check) => ({ check, ...unnamed }));
  return withInstallation(url, env, async (installation) => {
    const served = await isSoleQueue(installation);
    const names = served ? (["requests"] as const) : QUEUES;
    const sweep = served
      ? skipped("baton serve tells of its sweep in its /metrics")
      : checkSweep(installation, access, Date.now());
    return Promise.all([
      named("queues", checkQueues(installation, names)),
      named("dead letters", checkDeadLetters(installation, names)),
      named("sweep", sweep),
    ]);
  });
}

function checkServices(
  { config }: Session,
  clusters: readonly Cluster[],
  access: ProviderAccess,
  stackRegion?: string,
): Promise<Finding>[] {
  const { providers = {}, hooks = {}, events = {} } = config;
  const { readSecret } = access;
  return [
    ...Object.entries(providers).flatMap(([name, each]) =>
      (each.prometheus ?? each.web)?.service
        ? clusters.map(({ name: cluster, kube }) =>
            named(`cluster ${cluster}: provider ${name}`, checkProvider(each, { ...access, kube }, Date.now())),
          )
        : named(`provider ${name}`, checkProvider(each, access, Date.now())),
    ),
    ...Object.entries(hooks).map(([name, each]) =>
      named(`hook ${name}`, checkUncalled(secretsOfHook(each), readSecret)),
    ),
    ...Object.entries(events).map(([name, { slack, webhook, eventBridge }]) =>
      named(
        `sink ${name}`,
        eventBridge
          ? checkEventBus(eventBridge.bus, stackRegion)
          : checkUncalled(webhook ? secretsOfHook(webhook) : slack ? [slack.url] : [], readSecret),
      ),
    ),
  ];
}

async function named(check: string, result: CheckResult | Promise<CheckResult>): Promise<Finding> {
  return { check, ...(await result) };
}
