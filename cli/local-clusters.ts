import type { ReadSecret } from "../shared/adapters/aws/secrets.ts";
import { configuredClusters } from "../shared/adapters/clusters/configured.ts";
import { KubeClient } from "../shared/adapters/kube/client.ts";
import { kubeconfigTransport } from "../shared/adapters/kube/kubeconfig.ts";
import type { Transport } from "../shared/adapters/kube/transport.ts";
import { BadInput, badField } from "../shared/contract/problems.ts";
import { suggest } from "../shared/contract/suggest.ts";
import type { Cluster, Clusters } from "../shared/engine/ports.ts";
import { EXIT, Stop } from "./exit.ts";
import { inClusterConfig, inContext, type SalvagedKubeconfig } from "./input/kubeconfig.ts";
import type { SalvagedConfig } from "./input/salvaged-config.ts";

export interface LocalClusters extends Clusters {
  /** The clusters of the config, and every context of the kubeconfig. */
  readonly all: readonly string[];
}

/**
 * The clusters of the config and of the kubeconfig. A kubeconfig reaches places that nobody asked Baton to look at,
 * so a context is swept only once something has named it.
 */
export function localClusters(
  { config, problem, hides }: SalvagedConfig,
  { kubeconfig, problem: unreadFile }: SalvagedKubeconfig,
  readSecret: ReadSecret,
  chosen?: string,
  /** `chosen` was given as a context, which no config can redefine. */
  isContext = false,
): LocalClusters {
  const contexts = kubeconfig.getContexts().map(({ name }) => name);
  const contextTransport = (context: string): Transport => {
    if (contexts.includes(context)) return kubeconfigTransport(inContext(kubeconfig, context));
    throw (
      unreadFile ?? badField("context", `the kubeconfig has no context "${context}"; ${suggest(context, contexts)}`)
    );
  };
  const configured = configuredClusters(config, {
    readSecret,
    now: Date.now,
    openContext: async (context) =>
      context === undefined ? kubeconfigTransport(await inClusterConfig(process.env)) : contextTransport(context),
  });
  const all = [...new Set([...configured.names, ...contexts])];
  const used = new Map<string, Cluster>();
  return {
    all,
    get names() {
      return [...configured.names, ...used.keys()];
    },
    get(requested = chosen) {
      if (problem && hides(requested) && !(isContext && requested === chosen)) {
        throw new BadInput(`${problem.message}\nThat hides which cluster is meant; fix it, or name one with --context`);
      }
      if (requested === undefined ? configured.names.length > 0 : configured.names.includes(requested))
        return configured.get(requested);
      const name = requested ?? kubeconfig.getCurrentContext();
      if (unreadFile && !contexts.includes(name)) throw unreadFile;
      if (!name || all.length === 0) {
        throw new Stop(
          EXIT.couldNotAct,
          "no cluster is chosen; set KUBECONFIG, or pass --kubeconfig, --context or --cluster",
        );
      }
      if (!contexts.includes(name))
        throw badField("cluster", `"${name}" is not a known cluster or context; ${suggest(name, all)}`);
      const cluster = used.get(name) ?? { name, kube: new KubeClient(contextTransport(name)), aws: {} };
      used.set(name, cluster);
      return cluster;
    },
  };
}
