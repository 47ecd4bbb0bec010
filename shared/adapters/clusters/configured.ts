import type { ClusterConfig } from "../../contract/config/clusters.ts";
import type { Config } from "../../contract/config.ts";
import { badField, clip } from "../../contract/problems.ts";
import type { Instant } from "../../core/kubernetes/time.ts";
import type { AwsAccess } from "../aws/access.ts";
import { assumedRole } from "../aws/assume-role.ts";
import { renewable } from "../aws/renewable.ts";
import type { ReadSecret } from "../aws/secrets.ts";
import { KubeClient } from "../kube/client.ts";
import type { Transport } from "../kube/transport.ts";
import { withBreaker } from "./breaker.ts";
import type { Cluster, Clusters } from "./cluster.ts";
import { defaultCluster } from "./default-cluster.ts";
import { eksTransport } from "./eks.ts";
import { secretTransport } from "./secret.ts";

export interface ClusterOptions {
  readonly readSecret: ReadSecret;
  readonly now: () => Instant;
  /** Opens a context of the local kubeconfig or, without one, the pod's own cluster. Only the command line can. */
  readonly openContext?: (context?: string) => Promise<Transport>;
  /** The role for clusters that name none. The caller's own credentials without it. */
  readonly roleArn?: string;
  readonly sessionName?: string;
}

/** The clusters of a config. Nothing is loaded, fetched or connected until a cluster gets its first call. */
export function configuredClusters(config: Config, options: ClusterOptions): Clusters {
  const entries = Object.entries(config.clusters ?? {});
  const clusters = new Map(entries.map(([name, settings]) => [name, clusterOf(name, settings, options)]));
  const names = [...clusters.keys()];
  const fallback = defaultCluster(config);
  return {
    names,
    get(name = fallback) {
      const cluster = name === undefined ? undefined : clusters.get(name);
      if (cluster) return cluster;
      const problem = name === undefined ? "is required, as none is the default" : `"${clip(name, 80)}" is not known`;
      const fix = names.length > 0 ? `use one of: ${names.join(", ")}` : "add a cluster to baton.config.yaml";
      throw badField("cluster", `${problem}; ${fix}`);
    },
  };
}

function clusterOf(name: string, settings: ClusterConfig, options: ClusterOptions): Cluster {
  const aws = accessOf(settings, options);
  const transport = withBreaker(name, transportOf(settings, aws, options), options.now);
  const { namespaces, context, campaignsFrom = context ? undefined : [] } = settings;
  return { name, kube: new KubeClient(transport), namespaces, campaignsFrom, aws };
}

function accessOf({ eks }: ClusterConfig, { roleArn, sessionName = "baton", now }: ClusterOptions): AwsAccess {
  const arn = eks?.roleArn ?? roleArn;
  const region = eks?.region;
  return arn ? { region, credentials: assumedRole({ arn, region, sessionName }, now) } : { region };
}

function transportOf(settings: ClusterConfig, aws: AwsAccess, options: ClusterOptions): Transport {
  const { eks, kubeconfigSecret, context } = settings;
  const { readSecret, openContext, now } = options;
  if (eks) return eksTransport(eks.name, aws, now);
  if (kubeconfigSecret) return secretTransport(kubeconfigSecret, readSecret, now);
  const opened = renewable(async () => {
    if (!openContext) throw new Error("only the command line can use a context; give eks or kubeconfigSecret");
    return { value: await openContext(context), until: Number.POSITIVE_INFINITY };
  }, now);
  return async (request) => (await opened.get())(request);
}
