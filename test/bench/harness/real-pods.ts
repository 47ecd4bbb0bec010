import { randomUUID } from "node:crypto";
import { install } from "../../../infra/kubernetes/install.ts";
import { httpTransport } from "../../../shared/adapters/kube/transport.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { scratchFile } from "../../fixtures/cli.ts";
import { loadKubeconfig } from "../../fixtures/kubeconfig.ts";
import { bodyOf } from "../../sandbox/connect.ts";
import { connect } from "./cluster.ts";

/** A namespace on the traffic suite's cluster, and a ServiceAccount in it with only what `baton install` gives. */
export async function openRealPods(adminKubeconfig: string) {
  const cluster = await connect(adminKubeconfig);
  const namespace = `baton-bench-${randomUUID().slice(0, 8)}`;
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } };
  await cluster.kube.create(object);
  await install(cluster.kube, { group: `system:serviceaccounts:${namespace}` });

  const send = httpTransport(async () => cluster.endpoint);
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts`;
  bodyOf(await send({ method: "POST", path, body: { metadata: { name: "engine" } } }));
  const issued = await send({ method: "POST", path: `${path}/engine/token`, body: { spec: {} } });
  const { token } = bodyOf<{ status: { token: string } }>(issued).status;
  const config = await loadKubeconfig(adminKubeconfig, {});
  config.users = [{ name: config.getCurrentUser()?.name ?? "", token }];

  return {
    ...cluster,
    namespace,
    engineKubeconfig: scratchFile("engine.kubeconfig", config.exportConfig()),
    engineUser: `system:serviceaccount:${namespace}:engine`,
    async [Symbol.asyncDispose]() {
      cluster.stopWatching();
      await cluster.kube.delete({ ...KINDS.Namespace, ...object });
      // Binds the roles to the usual group again.
      await install(cluster.kube);
    },
  };
}
