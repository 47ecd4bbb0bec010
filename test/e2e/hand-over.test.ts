import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect } from "vitest";
import { httpRoute } from "../fixtures/routes.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { chooseWay } from "./harness/policies.ts";
import { sandbox, testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

async function podsOf(shop, image: string): Promise<string[]> {
  const live = (await shop.list("Pod")).filter(
    ({ metadata, spec }) => spec.containers[0].image === image && !metadata.deletionTimestamp,
  );
  return live.map(({ metadata }) => metadata.name).sort();
}

/** Promotes a Release from its pause, and gives the pods that were tested and those that run afterwards. */
async function promoted(shop, name: string, spec: object): Promise<{ tested: string[]; running: string[] }> {
  await shop.start(name, spec);
  await shop.paused(name);
  const tested = await podsOf(shop, "web:2");
  await shop.command("PROMOTE", name);
  await shop.ends(name, "Succeeded");
  await shop.expectNoTrace();
  return { tested, running: await podsOf(shop, "web:2") };
}

async function kubectl(shop, ...args: string[]): Promise<string> {
  const flags = ["--kubeconfig", sandbox.adminKubeconfig, "-n", shop.namespace];
  return (await promisify(execFile)(sandbox.kubectl, [...flags, ...args])).stdout;
}

test.for([
  ["by pod count", canary(holdAt(25)), 1],
  ["through a route", canary(holdAt(50), { router: { httpRoute: { name: "web" } } }), 2],
  [
    "by blue-green",
    canary([], { strategy: { blueGreen: { autoPromotionEnabled: false, scaleDownDelaySeconds: 0 } } }),
    4,
  ],
] as const)("the pods that were tested %s stay, named as the target's", async ([, spec, count], { shop }) => {
  await shop.deploy();
  await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  const { tested, running } = await promoted(shop, "v2", spec);
  expect(tested).toHaveLength(count);
  expect(running).toEqual(expect.arrayContaining(tested));
  expect(running).toEqual(Array(4).fill(expect.stringMatching(/^web-\w{10}-\w{5}$/)));
});

test("kubectl rollout history and undo work, and the same version is handed over again after that", async ({
  shop,
}) => {
  await shop.deploy();
  await promoted(shop, "v2", canary(holdAt(50)));
  expect(await kubectl(shop, "rollout", "history", "deploy/web")).toMatch(/^1 .*\n2 /m);
  expect(await kubectl(shop, "rollout", "history", "deploy/web", "--revision=2")).toContain("web:2");
  await kubectl(shop, "rollout", "undo", "deploy/web");
  await kubectl(shop, "rollout", "status", "deploy/web");
  expect(await podsOf(shop, "web:1")).toHaveLength(4);

  const { tested, running } = await promoted(shop, "again", canary(holdAt(50)));
  expect(running).toEqual(tested);
  expect(await shop.list("ReplicaSet")).toHaveLength(2);
});

test("a target with the longest name that keeps the hash in its pods' names is handed them", async ({ shop }) => {
  const name = "w".repeat(47);
  await shop.deploy({ name, replicas: 1 });
  await shop.apply(httpRoute([{ to: [{ name }] }], { namespace: shop.namespace }));
  const spec = canary(holdAt(50), { target: { name }, router: { httpRoute: { name: "web" } } });
  const { tested, running } = await promoted(shop, "v2", spec);
  expect(running).toEqual(tested);
});

test.for([
  [{ promotion: "rolling" }, undefined],
  [{ canaryMetadata: { labels: { track: "canary" } } }, "canaryMetadata gives the canary another pod template"],
] as const)("with %j the pods start anew", async ([settings, why], { shop }) => {
  await shop.deploy({ replicas: 1 });
  const spec = canary(holdAt(50), settings);
  if (why) {
    expect((await shop.baton("plan", "-f", shop.releaseFile("v2", spec))).stdout).toContain(why);
    const refused = await shop.baton("plan", "-f", shop.releaseFile("v2", { ...spec, promotion: "handOver" }));
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
  }
  const { tested, running } = await promoted(shop, "v2", spec);
  expect(running).not.toEqual(tested);
});

test("where admission refuses Baton a ReplicaSet, the Release rolls", async ({ shop }) => {
  await shop.deploy({ replicas: 1 });
  const api = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: shop.namespace } };
  const rule = { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["replicasets"] };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": shop.namespace } },
    resourceRules: [rule],
  };
  const validations = [{ expression: "request.userInfo.username.startsWith('system')", message: "controllers only" }];
  await shop.kube.create({ ...api, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints, validations } });
  await shop.kube.create({
    ...api,
    kind: "ValidatingAdmissionPolicyBinding",
    spec: { policyName: shop.namespace, validationActions: ["Deny"] },
  });
  const spec = canary(holdAt(50));
  await eventually(async () =>
    (await shop.baton("plan", "-f", shop.releaseFile("v2", spec))).stdout.includes("controllers only"),
  );
  const { tested, running } = await promoted(shop, "v2", spec);
  expect(running).not.toEqual(tested);
});

test("the guard refuses an edit and an unpause in the middle of a hand-over, and lets the target scale", async ({
  shop,
}) => {
  await chooseWay(shop, "pause");
  await shop.deploy({ replicas: 1 });
  await shop.patch("Deployment", "web", {
    metadata: { labels: { "baton.dev/hold": "adopting" } },
    spec: { paused: true },
  });
  const template = { metadata: { annotations: { edited: "yes" } } };
  await expect(shop.patch("Deployment", "web", { spec: { template } })).rejects.toThrow("handing its canary");
  await expect(shop.patch("Deployment", "web", { spec: { paused: false } })).rejects.toThrow(
    "holds this Deployment paused",
  );
  expect((await shop.patch("Deployment", "web", { spec: { replicas: 2 } })).spec.replicas).toBe(2);
});
