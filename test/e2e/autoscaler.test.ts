// Kubernetes' own HPA controller, fed by a stand-in for the metrics APIs.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, inject, test } from "vitest";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { transportFor } from "../sandbox/connect.ts";
import { startMetricsApi } from "../stand-ins/metrics-api.ts";
import { startTestEngine, type TestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { ownCluster } from "./harness/own-cluster.ts";
import { Shop } from "./harness/shop.ts";

const ROUTED = { router: { httpRoute: { name: "web" } } };
const MEMORY = {
  type: "Resource",
  resource: { name: "memory", target: { type: "Utilization", averageUtilization: 80 } },
};
const REQUESTS = {
  type: "External",
  external: { metric: { name: "requests" }, target: { type: "AverageValue", averageValue: "100" } },
};

const canaryWeight = (route) => Number(/web-canary=(\d+)/.exec(weightsOf(route)[0])?.[1] ?? 0);

describe.skipIf(!inject("sandbox"))("beside an HPA", () => {
  const cluster = ownCluster();
  let engine: TestEngine;
  let stopMetrics: () => void;

  beforeAll(async () => {
    await cluster.admin("install");
    const kube = new KubeClient(transportFor(cluster.sandbox.adminKubeconfig));
    // 800 requests a second, of which stable's Service sees its share.
    const requests = async (namespace) => 8 * (100 - canaryWeight(await kube.get(KINDS.HTTPRoute, namespace, "web")));
    stopMetrics = await startMetricsApi(cluster.sandbox, { usage: { memory: "60Mi" }, requests });
    engine = await startTestEngine(cluster.sandbox.engineKubeconfig);
  });

  afterAll(async () => {
    await engine.stop();
    stopMetrics();
  });

  async function autoscaled(replicas: number, minReplicas: number, metric: object): Promise<Shop> {
    const shop = await new Shop(cluster.sandbox, engine).open();
    const containers = [{ name: "app", image: "web:1", resources: { requests: { memory: "100Mi" } } }];
    await shop.deploy({ replicas, pod: { containers } });
    await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
    const behavior = { scaleDown: { stabilizationWindowSeconds: 0 } };
    const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
    const spec = { scaleTargetRef, minReplicas, maxReplicas: 20, metrics: [metric], behavior };
    await shop.apply({
      apiVersion: "autoscaling/v2",
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "web" },
      spec,
    });
    await eventually(
      () => shop.get("HorizontalPodAutoscaler", "web"),
      ({ status }) => status?.conditions?.some(({ type, status }) => type === "ScalingActive" && status === "True"),
    );
    return shop;
  }

  const size = async (shop: Shop) => (await shop.get("Deployment", "web")).spec.replicas;

  test.concurrent("on memory, a canary at 50% costs stable one more pod, and nothing runs away", async () => {
    const shop = await autoscaled(2, 2, MEMORY);
    await shop.start("v2", canary(holdAt(50), ROUTED));
    await shop.paused("v2");
    await shop.until("v2", ({ pods }) => pods.stable.desired === 3);
    await sleep(10_000);
    expect([await size(shop), (await shop.canary()).spec.replicas]).toEqual([3, 1]);
    await shop.command("PROMOTE", "v2");
    await shop.ends("v2", "Succeeded");
  });

  test.concurrent("on requests, the canary keeps its size while stable shrinks, and an abort waits for stable to grow", async () => {
    const shop = await autoscaled(8, 1, REQUESTS);
    await shop.start("v2", canary(holdAt(75), ROUTED));
    await shop.paused("v2");
    await shop.until("v2", ({ pods }) => pods.stable.desired === 2 && pods.stable.ready === 2);
    expect((await shop.canary()).spec.replicas).toBe(6);

    await shop.command("ABORT", "v2");
    const weights = new Set<number>();
    await eventually(async () => {
      const weight = canaryWeight(await shop.get("HTTPRoute", "web"));
      const { readyReplicas } = (await shop.get("Deployment", "web")).status;
      weights.add(weight);
      // A pod is meant for 100 requests a second, and Baton allows a quarter more, rounded to a whole percent.
      expect((8 * (100 - weight)) / readyReplicas).toBeLessThanOrEqual(130);
      return weight === 0;
    });
    expect(weights.size).toBeGreaterThan(2);
    await shop.ends("v2", "Aborted");
    await shop.expectNoTrace();
  });
});
