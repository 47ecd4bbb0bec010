// Kubernetes' own disruption and quota controllers, and its eviction API.
import { expect } from "vitest";
import { canary, deployment, holdAt } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const WEB = { matchLabels: { app: "web" } };
const BLUE_GREEN = { strategy: { blueGreen: { autoPromotionEnabled: false, scaleDownDelaySeconds: 600 } } };

const budget = (spec) => ({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "web" }, spec });

/** Whether the API server would let a node's drain take a pod of this image, once the budget's status is up to date. */
async function mayEvict(shop, image: string, healthy: number): Promise<boolean> {
  await eventually(
    () => shop.get("PodDisruptionBudget", "web"),
    ({ metadata, status }) => status.observedGeneration === metadata.generation && status.currentHealthy === healthy,
  );
  const pod = (await shop.list("Pod")).find(({ spec }) => spec.containers[0].image === image);
  const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: pod.metadata.name } };
  const { status } = await shop.transport({
    method: "POST",
    path: `${shop.path(pod)}/eviction`,
    query: { dryRun: "All" },
    body,
  });
  expect([201, 429]).toContain(status);
  return status === 201;
}

test.for([
  [{ minAvailable: 2, selector: WEB }, false],
  [{ minAvailable: "100%", selector: {} }, false],
  [{ maxUnavailable: 0, selector: { matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] } }, false],
  [{ minAvailable: 1, selector: WEB }, true],
  [{ maxUnavailable: "50%", selector: WEB }, true],
] as const)(
  "the budget %j protects the pods that serve, before and after blue-green's switch",
  async ([spec, allowed], { shop }) => {
    await shop.deploy({ replicas: 2 });
    const original = await shop.apply(budget(spec));
    expect(await mayEvict(shop, "web:1", 2)).toBe(allowed);

    await shop.start("v2", canary([], BLUE_GREEN));
    await shop.paused("v2");
    expect([await mayEvict(shop, "web:1", 2), await mayEvict(shop, "web:2", 2)]).toEqual([allowed, true]);

    await shop.command("PROMOTE", "v2");
    await shop.until("v2", ({ step }) => step === 3);
    expect([await mayEvict(shop, "web:1", 2), await mayEvict(shop, "web:2", 2)]).toEqual([true, allowed]);

    await shop.command(allowed ? "PROMOTE" : "ABORT", "v2", allowed ? { full: true } : {});
    await shop.ends("v2", allowed ? "Succeeded" : "Aborted");
    expect((await shop.get("PodDisruptionBudget", "web")).spec).toEqual(original.spec);
    await shop.expectNoTrace();
  },
);

test("a budget may be applied again and again in mid-release, with no conflict and no abort", async ({ shop }) => {
  await shop.deploy({ replicas: 2 });
  const manifest = budget({ minAvailable: 2, selector: WEB });
  await shop.apply(manifest);
  await shop.start("v2", canary([], BLUE_GREEN));
  await shop.paused("v2");
  for (let applies = 0; applies < 7; applies++) {
    await shop.apply(manifest);
    await eventually(
      () => shop.get("PodDisruptionBudget", "web"),
      ({ spec, metadata }) =>
        spec.selector.matchExpressions && !metadata.managedFields.some(({ manager }) => manager === "baton"),
    );
  }
  expect((await shop.paused("v2")).repairs).toBeUndefined();
});

async function withQuota(shop, hard: object): Promise<void> {
  await shop.apply({ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "small" }, spec: { hard } });
  await eventually(
    () => shop.get("ResourceQuota", "small"),
    ({ status }) => status?.used,
  );
}

const planOf = async (shop, spec) => (await shop.baton("plan", "-f", shop.releaseFile("v2", spec))).stdout;

test("two replicas are promoted within a quota of three pods, and plan names what would not fit", async ({ shop }) => {
  await shop.deploy({ replicas: 2 });
  await withQuota(shop, { pods: 3 });
  const fitting = canary([{ setWeight: 25 }]);
  expect(await planOf(shop, fitting)).not.toContain("ResourceQuota");
  expect(await planOf(shop, { ...fitting, promotion: "rolling" })).toContain("The promotion may stall");
  expect(await planOf(shop, canary([{ setWeight: 25 }, { setWeight: 50 }]))).toMatch(
    /Step 2 cannot fit: it needs 2 more pods, and pods of ResourceQuota \S+\/small leaves room for 1/,
  );
  await shop.start("v2", fitting);
  await shop.ends("v2", "Succeeded");
  await shop.comesToServe(["web:2", "web:2"]);
});

test("plan foresees a host port, an anti-affinity and a volume that one node holds", async ({ shop }) => {
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await shop.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "data" }, spec: claim });
  const term = { labelSelector: WEB, topologyKey: "kubernetes.io/hostname" };
  const pod = {
    containers: [{ name: "app", image: "web:1", ports: [{ containerPort: 8080, hostPort: 80 }] }],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
  };
  await shop.apply(deployment({ replicas: 1, pod }));
  const plan = await planOf(shop, canary(holdAt(50)));
  for (const warning of ["port 80 of their node", "needs a kubernetes.io/hostname", "/data is ReadWriteOnce"])
    expect(plan).toContain(warning);
});
