import { secretReader } from "../shared/adapters/aws/secrets.ts";
import type { Config } from "../shared/contract/config.ts";
import { dnsLabel } from "../shared/contract/fields.ts";
import { parse } from "../shared/contract/parse.ts";
import { BadInput } from "../shared/contract/problems.ts";
import { configuredPorts } from "../shared/engine/configured-ports.ts";
import { type Inspector, inspector } from "../shared/engine/inspect/inspector.ts";
import type { Ports } from "../shared/engine/ports.ts";
import { salvageKubeconfig } from "./input/kubeconfig.ts";
import { salvageConfig } from "./input/salvaged-config.ts";
import { type LocalClusters, localClusters } from "./local-clusters.ts";
import { say, type Terminal } from "./output/terminal.ts";
import { isStackQueue, remoteInspector } from "./remote-inspector.ts";

export interface GlobalOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly namespace?: string;
  readonly config?: string;
  readonly remote?: boolean;
}

/** The settings that follow from the global options and the environment. Nothing is connected to until it is used. */
export interface Session {
  readonly terminal: Terminal;
  readonly options: GlobalOptions;
  readonly config: Config;
  /** Why `config` may lack some of its clusters. */
  readonly clustersProblem?: Error;
  readonly namespace: string;
  /** The cluster that a request names. Without one, it goes to the installation's default. */
  readonly cluster: string | undefined;
  /** Ports with no queues and no log, for acting on a cluster from this process. */
  readonly ports: Ports & { readonly clusters: LocalClusters };
  /** Reads the cluster itself, or asks the stack's `inspect` function where this machine does not know the cluster. */
  inspector(cluster?: string, queueUrl?: string): Inspector;
}

/** A `lenient` session goes on with what is sound of a broken config or kubeconfig, and fails only where it needs the rest. */
export async function openSession(terminal: Terminal, options: GlobalOptions, lenient = false): Promise<Session> {
  const { env } = terminal;
  if (options.cluster && options.context) throw new BadInput("--cluster and --context both choose a cluster; give one");
  const [settings, files] = await Promise.all([
    salvageConfig(options.config ?? env.BATON_CONFIG ?? ""),
    salvageKubeconfig(options.kubeconfig, env),
  ]);
  const [{ config }, { kubeconfig }] = [settings, files];
  const problem = settings.problem ?? files.problem;
  if (problem && !lenient) throw problem;
  const alias = Object.entries(config.clusters ?? {}).find(([, { context }]) => context && context === options.context);
  const cluster = options.cluster ?? alias?.[0] ?? options.context;
  const context = config.clusters?.[cluster ?? ""]?.context ?? cluster ?? kubeconfig.getCurrentContext();
  const namespace = options.namespace ?? kubeconfig.getContextObject(context)?.namespace ?? "default";
  const unsure =
    (settings.problem && !options.context && options.cluster && settings.hides(cluster)) ||
    (files.problem && !kubeconfig.getContextObject(context));
  if (problem && unsure && options.namespace === undefined)
    throw new BadInput(`${problem.message}\nThat hides which namespace is meant; fix it, or name one with -n`);
  if (problem) say(terminal.stderr, `Warning: ${problem.message.split("\n")[0]}`);
  const readSecret = secretReader(env, Date.now);
  const clusters = localClusters(settings, files, readSecret, cluster, options.context !== undefined);
  const ports = { clusters, ...configuredPorts(config, readSecret, Date.now), now: Date.now, log: () => {} };
  return {
    terminal,
    options,
    config,
    clustersProblem: settings.complete ? undefined : settings.problem,
    namespace: parse(dnsLabel, namespace, ["--namespace"]),
    cluster,
    ports,
    inspector(name = cluster, queueUrl = env.BATON_QUEUE_URL) {
      const known = name === undefined ? clusters.names.length > 0 || context : clusters.all.includes(name);
      const remote = options.remote || (!known && isStackQueue(queueUrl));
      return remote ? remoteInspector(queueUrl, name) : inspector(ports, clusters.get(name));
    },
  };
}
