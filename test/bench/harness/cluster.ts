import { setMaxListeners } from "node:events";
import type { RequestOptions } from "node:https";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { agentFor } from "../../../shared/adapters/kube/connections.ts";
import { type Endpoint, httpTransport } from "../../../shared/adapters/kube/transport.ts";
import { KINDS, type KindName } from "../../../shared/core/kubernetes/kinds.ts";
import { loadKubeconfig } from "../../fixtures/kubeconfig.ts";
import { type Watch, watch } from "./watch.ts";

/** An administrator's view of a cluster. */
export interface Cluster {
  readonly endpoint: Endpoint;
  readonly kube: KubeClient;
  /** One watch for each kind, however often it is asked for. */
  watch(kind: KindName): Promise<Watch>;
  stopWatching(): void;
}

export async function connect(kubeconfig: string): Promise<Cluster> {
  const config = await loadKubeconfig(kubeconfig, {});
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, rejectUnauthorized, headers } = options;
  const server = config.getCurrentCluster()?.server ?? "";
  const agent = agentFor(server, { ca, cert, key, rejectUnauthorized });
  const endpoint = { server, agent, headers: headers as Endpoint["headers"] };
  const watches = new Map<KindName, Promise<Watch>>();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  return {
    endpoint,
    kube: new KubeClient(httpTransport(async () => endpoint)),
    watch(kind) {
      const watching = watches.get(kind) ?? watch(endpoint, KINDS[kind], stopping.signal);
      watches.set(kind, watching);
      return watching;
    },
    stopWatching: () => stopping.abort(),
  };
}
