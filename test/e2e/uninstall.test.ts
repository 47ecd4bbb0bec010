import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { INSTALLED_LABELS } from "../../infra/kubernetes/manifest.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { member } from "../fixtures/fleet.ts";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { canary, deployment, holdAt } from "../fixtures/workloads.ts";
import { bodyOf } from "../sandbox/connect.ts";
import { startTestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { ownCluster } from "./harness/own-cluster.ts";
import { Shop } from "./harness/shop.ts";
import { sandbox } from "./harness/test.ts";

const ROUTED = { router: { httpRoute: { name: "web" } } };
const CLUSTER_KINDS = [
  "crd,clusterrole,clusterrolebinding,rolebinding",
  "validatingadmissionpolicy,validatingadmissionpolicybinding,mutatingadmissionpolicy,mutatingadmissionpolicybinding",
].join();

describe.skipIf(!sandbox)("uninstall", () => {
  const own = ownCluster();
  let routed: Shop;
  let orphaned: Shop;
  let rejected: Shop;
  let split: Shop;

  async function installed(): Promise<string[]> {
    const { kubectl, adminKubeconfig } = own.sandbox;
    const args = ["--kubeconfig", adminKubeconfig, "get", CLUSTER_KINDS, "-A", "-o", "name"];
    const { stdout } = await promisify(execFile)(kubectl, args);
    return stdout.split("\n").filter((name) => name.includes("baton"));
  }

  test("refuses while Releases are in flight, and names them", async () => {
    const engine = await startTestEngine(own.sandbox.engineKubeconfig);
    const open = () => new Shop(own.sandbox, engine).open();
    [routed, orphaned, rejected, split] = await Promise.all([open(), open(), open(), open()]);
    const shops = [routed, orphaned, rejected, split];
    await own.admin("install");
    await Promise.all(shops.map((shop) => shop.deploy({ replicas: 1 })));
    for (const shop of [routed, orphaned, split]) await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
    await rejected.patch("Deployment", "web", { spec: { paused: true } });
    await rejected.apply(deployment({ replicas: 1, image: "web:2" }));
    await routed.start("v2", canary(holdAt(50), { ...ROUTED, drain: 1 }));
    await orphaned.start("v2", canary(holdAt(50), ROUTED));
    await rejected.start("v2", canary(holdAt(50), { change: undefined }));
    const change = { patch: { spec: { sessionAffinity: "ClientIP" } } };
    await split.start("v2", canary(holdAt(50), { ...ROUTED, target: { kind: "Service", name: "web" }, change }));
    await Promise.all(shops.map((shop) => shop.paused("v2")));
    await routed.deploy({ name: "armed", replicas: 1 });
    await orphaned.deploy({ name: "api", image: "api:1", replicas: 1 });
    const campaign = { releases: [member("api", {}, holdAt(50))], waves: [{ clusters: ["sandbox"] }] };
    await orphaned.send({ action: "START", kind: "Campaign", name: "spring", spec: campaign });
    await eventually(
      () => orphaned.get("Campaign", "spring"),
      (found) => /until promoted/.test(found?.status?.clusters[0]?.note),
    );
    const policy = { target: { name: "armed" }, trigger: "onTemplateChange", strategy: { canary: { steps: [] } } };
    await routed.apply({
      apiVersion: "baton.dev/v1",
      kind: "ReleasePolicy",
      metadata: { name: "armed" },
      spec: policy,
    });
    await eventually(
      () => routed.get("Deployment", "armed"),
      ({ metadata }) => metadata.labels?.["baton.dev/trigger"],
    );
    await engine.stop();
    await own.admin("install", "--namespaces", shops.map(({ namespace }) => namespace).join());
    await orphaned.patch("Release", "v2", { metadata: { finalizers: null } });
    await orphaned.delete("Release", "v2");

    const { code, stderr } = await own.admin("uninstall");
    expect(code).toBe(1);
    expect(stderr).toContain(`Release ${routed.namespace}/v2`);
    expect(stderr).toContain("add --abort");
    expect(await own.admin("uninstall", "--abort", "-n", routed.namespace)).toMatchObject({ code: 2 });
  });

  test("--dry-run tells what would happen, and changes nothing", async () => {
    const before = await installed();
    const { code, stdout } = await own.admin("uninstall", "--abort", "--dry-run");
    expect(code).toBe(0);
    expect(stdout).toContain(`Release ${routed.namespace}/v2 would be aborted`);
    expect(stdout).toContain(`Deployment ${orphaned.namespace}/web would be handed back`);
    expect(stdout).toContain(`RoleBinding ${split.namespace}/baton-workloads would be removed`);
    expect(stdout.match(/\S+: paused/g)).toEqual([`${rejected.namespace}/web: paused`]);
    expect(await installed()).toEqual(before);
    expect((await routed.get("Release", "v2")).status.phase).toBe("Paused");
  });

  test("doctor notices a CRD of another version, and a guard that only warns", async () => {
    const patch = (kind, name, body) => routed.kube.patch({ ...kind, metadata: { name } }, "merge", body);
    await patch(KINDS.CustomResourceDefinition, "releases.baton.dev", {
      metadata: { annotations: { "baton.dev/schema": "old" } },
    });
    await patch(KINDS.ValidatingAdmissionPolicyBinding, "baton-keep-paused", { spec: { validationActions: ["Warn"] } });
    const { code, stdout } = await own.admin("doctor", "-n", routed.namespace);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /failed .*CRDs .*releases.baton.dev is not what this version installs\n +Fix: run baton install/,
    );
    expect(stdout).toMatch(/failed .*guard .*Binding baton-keep-paused is not what/);
  });

  test("--abort hands everything back with no engine, and lists what it leaves", async () => {
    const metadata = { name: "another-baton", labels: INSTALLED_LABELS };
    const path = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
    bodyOf(await routed.transport({ method: "POST", path, query: { fieldManager: "helm" }, body: { metadata } }));
    const { code, stdout, stderr } = await own.admin("uninstall", "--abort");
    expect(code, stderr).toBe(0);
    expect(stdout).toContain(`Campaign ${orphaned.namespace}/spring Aborted`);
    expect(await installed()).toEqual(["clusterrole.rbac.authorization.k8s.io/another-baton"]);
    for (const shop of [routed, orphaned]) {
      expect(weightsOf(await shop.get("HTTPRoute", "web")).join()).not.toContain("canary");
      const objects = [
        ...(await shop.list("Deployment")),
        ...(await shop.list("Service")),
        ...(await shop.list("HTTPRoute")),
      ];
      expect(JSON.stringify(objects.map(({ metadata, spec }) => ({ metadata, spec })))).not.toMatch(
        /baton|canary|paused|(web|api):2/,
      );
    }
    expect((await rejected.get("Deployment", "web")).spec.paused).toBe(true);
    expect(stdout.split("Left:\n")[1]?.trimEnd().split("\n")).toEqual([
      expect.stringContaining(`Deployment ${rejected.namespace}/web: paused on a template that has not passed`),
      expect.stringContaining(`Service ${split.namespace}/web-primary: a route sends traffic to it`),
      expect.stringContaining("AWS stack"),
    ]);
  });

  test("is harmless when repeated", async () => {
    expect(await own.admin("uninstall")).toMatchObject({ code: 0, stdout: expect.stringContaining("not installed") });
    expect((await own.admin("doctor")).stdout).toMatch(/releases.baton.dev is missing\n +Fix: run baton install/);
  });
});
