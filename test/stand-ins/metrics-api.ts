// The resource and external metrics APIs, registered with a sandbox's API server so that its real HPA controller reads them.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { transportFor } from "../sandbox/connect.ts";
import type { SandboxAccess } from "../sandbox/sandbox.ts";

const GROUPS = { "metrics.k8s.io": "pods", "external.metrics.k8s.io": "requests" };

export interface Readings {
  /** What every pod uses. */
  readonly usage: Readonly<Record<string, string>>;
  /** The external metric `requests`. */
  requests(namespace: string): Promise<number>;
}

export async function startMetricsApi({ adminKubeconfig }: SandboxAccess, readings: Readings): Promise<() => void> {
  const kube = new KubeClient(transportFor(adminKubeconfig));

  async function answer(url: URL): Promise<object | undefined> {
    const [, , group = "", version, , namespace = "", resource] = url.pathname.split("/");
    const apiVersion = `${group}/${version}`;
    const timestamp = new Date().toISOString();
    if (!GROUPS[group]) return undefined;
    if (!resource) {
      const resources = [
        { name: GROUPS[group], singularName: "", namespaced: true, kind: "Metrics", verbs: ["get", "list"] },
      ];
      return { kind: "APIResourceList", apiVersion: "v1", groupVersion: apiVersion, resources };
    }
    if (resource === "requests") {
      const items = [{ metricName: resource, timestamp, value: String(await readings.requests(namespace)) }];
      return { kind: "ExternalMetricValueList", apiVersion, items };
    }
    const pods = await kube.list(KINDS.Pod, { namespace, labels: url.searchParams.get("labelSelector") ?? undefined });
    const containers = [{ name: "app", usage: readings.usage }];
    const items = pods.map(({ metadata: { name } }) => ({
      metadata: { name, namespace },
      timestamp,
      window: "1s",
      containers,
    }));
    return { kind: "PodMetricsList", apiVersion, items };
  }

  const [cert, key] = ["crt", "key"].map((ending) =>
    readFileSync(join(dirname(adminKubeconfig), `tls/apiserver.${ending}`)),
  );
  const server = createServer({ cert, key }, async (request, response) => {
    const body = await answer(new URL(request.url ?? "", "https://localhost")).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const service = { namespace: "default", name: "metrics" };
  const create = (object) => kube.create(object);
  await create({
    apiVersion: "v1",
    kind: "Service",
    metadata: service,
    spec: { type: "ExternalName", externalName: "localhost" },
  });
  for (const group of Object.keys(GROUPS)) {
    const spec = {
      group,
      version: "v1beta1",
      groupPriorityMinimum: 100,
      versionPriority: 100,
      insecureSkipTLSVerify: true,
    };
    await create({
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: `v1beta1.${group}` },
      spec: { ...spec, service: { ...service, port: (server.address() as AddressInfo).port } },
    });
  }
  return () => void server.close().closeAllConnections();
}
