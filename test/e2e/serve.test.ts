import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { type Running, runBaton, scratchFile, spawnBaton } from "../fixtures/cli.ts";
import { canary, deployment, holdAt } from "../fixtures/workloads.ts";
import { bodyOf, transportFor, writeKubeconfig } from "../sandbox/connect.ts";
import { programOrSkip } from "../sandbox/program-or-skip.ts";
import { eventually } from "./harness/eventually.ts";
import { atRest, nthRelease, policy } from "./harness/policies.ts";
import type { Shop } from "./harness/shop.ts";
import { sandbox, testWithoutEngine } from "./harness/test.ts";

const CHART = join(import.meta.dirname, "../../charts/baton");

const program = sandbox && (await programOrSkip("helm", "kubernetes-helm"));
const test = testWithoutEngine();

async function kubeconfigOf(shop: Shop, name: string): Promise<string> {
  const path = `${shop.path({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } })}/token`;
  const { token } = bodyOf(await shop.transport({ method: "POST", path, body: { spec: {} } })).status;
  const { server, "certificate-authority": caFile } = JSON.parse(readFileSync(sandbox.adminKubeconfig, "utf8"))
    .clusters[0].cluster;
  return writeKubeconfig(scratchFile("kubeconfig", ""), { server, caFile, token });
}

/** Someone with one of the cluster's roles, in this namespace alone. */
async function person(shop: Shop, role: string) {
  const metadata = { name: role };
  await shop.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata });
  await shop.apply({
    ...{ apiVersion: "rbac.authorization.k8s.io/v1", kind: "RoleBinding", metadata },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    subjects: [{ kind: "ServiceAccount", name: role, namespace: shop.namespace }],
  });
  const KUBECONFIG = await kubeconfigOf(shop, role);
  const baton = (...args: string[]) => runBaton([...args, "-n", shop.namespace], { KUBECONFIG });
  await eventually(
    () => baton("list"),
    ({ code }) => code === 0,
  );
  return baton;
}

test("with the chart's rights, the second replica finishes a triggered release of one that is killed", async ({
  shop,
  skip,
}) => {
  if (!program) return skip();
  const { namespace } = shop;
  const env = { HOME: dirname(scratchFile("empty", "")), KUBECONFIG: sandbox.adminKubeconfig };
  const helm = (...args: string[]) => promisify(execFile)(program, [...args, "-n", namespace], { env });
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const restrict = (labels: object | null) =>
    shop.kube.patch({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } }, "merge", {
      metadata: { labels },
    });
  await restrict(labels);
  const config = { providers: { prom: { prometheus: { service: { namespace, name: "prometheus", port: 9090 } } } } };
  const values = scratchFile("values.yaml", { image: { repository: "baton" }, namespaces: [namespace], config });
  await helm("install", "baton", CHART, "--values", values);
  const replicas: Running[] = [];
  try {
    await eventually(
      () => shop.list("Pod"),
      ({ length }) => length === 2,
    );
    await restrict({ "pod-security.kubernetes.io/enforce": null });
    const KUBECONFIG = await kubeconfigOf(shop, "baton");
    const proxied = async (port: number) => {
      const path = `/api/v1/namespaces/${namespace}/services/prometheus:${port}/proxy/`;
      return (await transportFor(KUBECONFIG)({ method: "GET", path })).status;
    };
    // There is no such Service, which only a caller with the right gets to hear.
    expect([await proxied(9090), await proxied(9091)]).toEqual([404, 403]);
    // No pod runs here, so the chart's config is given a context in place of the pod's own credentials.
    const { data } = bodyOf(
      await shop.transport({
        method: "GET",
        path: shop.path({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "baton" } }),
      }),
    );
    const BATON_CONFIG = scratchFile(
      "config.yaml",
      data["baton.config.yaml"].replace('"inCluster": true', '"context": "sandbox"'),
    );
    const startReplica = async (): Promise<void> => {
      const replica = spawnBaton(["serve", "--listen", "127.0.0.1:0"], { KUBECONFIG, BATON_CONFIG });
      replicas.push(replica);
      await eventually(
        () => replica.output.stderr,
        (log) => log.includes('"Serving"'),
      );
    };
    await shop.deploy();
    await Promise.all([startReplica(), startReplica()]);
    await shop.apply(
      policy([{ setWeight: 25 }, { pause: { duration: 4 } }, { setWeight: 50 }], { trigger: "onTemplateChange" }),
    );
    await atRest(shop, "admission");
    await shop.apply(deployment({ image: "web:2" }));
    const name = await nthRelease(shop, 1);
    const holder = await eventually(() => replicas.find(({ output }) => output.stderr.includes('"phase":"Paused"')));
    holder.child.kill("SIGKILL");
    await shop.ends(name, "Succeeded");
    expect(await shop.image()).toBe("web:2");
    const other = replicas.find((each) => each !== holder);
    other.child.kill("SIGTERM");
    const { code, stderr } = await other.ended;
    expect(code).toBe(0);
    expect(stderr).toContain('"phase":"Succeeded"');
    expect(stderr).not.toMatch(/forbidden/);
  } finally {
    for (const { child } of replicas) child.kill("SIGKILL");
    await helm("uninstall", "baton");
  }
});

test("a namespace's admin can read Releases, and only a releaser can steer them", async ({ shop }) => {
  await shop.deploy();
  const [admin, viewer, releaser] = await Promise.all(
    ["admin", "baton-viewer", "baton-releaser"].map((role) => person(shop, role)),
  );
  const file = shop.releaseFile("v2", canary(holdAt(25)));
  const running = releaser("run", "-f", file);
  await shop.paused("v2");
  for (const reader of [admin, viewer]) {
    expect(await reader("abort", "v2")).toMatchObject({ code: 1, stderr: expect.stringMatching(/forbidden/) });
    expect(await reader("status", "deploy/web")).toMatchObject({ code: 0, stdout: expect.stringMatching(/Paused/) });
  }
  expect((await releaser("promote", "v2")).code).toBe(0);
  expect((await running).code).toBe(0);
  expect((await viewer("wait", "deploy/web")).code).toBe(0);
  expect((await releaser("rollback", "v2")).code).toBe(0);
});
