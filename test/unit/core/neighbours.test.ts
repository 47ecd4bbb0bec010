import { expect, test } from "vitest";
import { quantity } from "../../../shared/core/kubernetes/neighbours.ts";
import { matchesSelector } from "../../../shared/core/kubernetes/selectors.ts";
import { autoscalerOf, fullSize } from "../../../shared/core/release/autoscaling.ts";
import { roomWarnings } from "../../../shared/core/targets/deployment/room.ts";
import { deployment } from "../../fixtures/workloads.ts";

test.for([
  ["3", 3],
  ["250m", 0.25],
  ["1.5Gi", 1.5 * 2 ** 30],
  ["512Ki", 2 ** 19],
  ["2k", 2000],
  ["1e3", 1000],
  ["1E3", 1000],
  [undefined, 0],
] as const)("the quantity %s is %d", ([text, value]) => expect(quantity(text)).toBe(value));

test.for([
  ["In", ["web"], true, false],
  ["NotIn", ["web"], false, true],
  ["Exists", undefined, true, false],
  ["DoesNotExist", undefined, false, true],
] as const)("the operator %s", ([operator, values, withLabel, without]) => {
  const selector = { matchExpressions: [{ key: "app", operator, values }] };
  expect([matchesSelector(selector, { app: "web" }), matchesSelector(selector)]).toEqual([withLabel, without]);
});

const utilization = (name, averageUtilization, field = "target") => ({
  resource: { name, [field]: { averageUtilization } },
});
const autoscaler = (metrics, currentMetrics = [], minReplicas = 1) =>
  ({
    metadata: { name: "web" },
    spec: { scaleTargetRef: { kind: "Deployment", name: "web" }, minReplicas, metrics },
    status: { currentMetrics },
  }) as never;

test.for([
  [utilization("cpu", 50), undefined],
  [{ pods: { target: { averageValue: "10" } } }, undefined],
  [{ external: { target: { averageValue: "10" } } }, undefined],
  [utilization("memory", 50), true],
  [{ object: { target: { value: "10" } } }, true],
] as const)("with the metric %j, that canary pods make an HPA grow is %s", ([metric, countsCanary]) => {
  expect(autoscalerOf(deployment(), 2, [autoscaler([metric])])).toEqual({ name: "web", replicas: 2, countsCanary });
});

test.for([
  ["only memory asks for more", 10, 1, 2],
  ["the load needs five pods", 31, 1, 5],
  ["the load needs all of them", 90, 1, 6],
  ["minReplicas was raised", 10, 4, 4],
] as const)("a stable that grew from 2 to 6 where %s", ([, cpu, minReplicas, size]) => {
  const claim = { autoscaler: { name: "web", replicas: 2, countsCanary: true } };
  const observed = {
    target: { ...deployment({ replicas: 6 }), status: { readyReplicas: 6 } },
    canary: { ...deployment({ replicas: 2 }), status: { readyReplicas: 2 } },
    replicaSets: [],
    autoscaler: autoscaler(
      [utilization("memory", 80), utilization("cpu", 50)],
      [utilization("memory", 60, "current"), utilization("cpu", cpu, "current")],
      minReplicas,
    ),
  };
  expect(
    fullSize({ spec: { target: {} }, status: { claim } } as never, observed as never, { weight: 50 } as never),
  ).toBe(size);
});

test.for([
  [
    { "requests.cpu": "1" },
    {},
    "Step 2 cannot fit: it needs 3 more pods, and requests.cpu of ResourceQuota shop/q leaves room for 2",
  ],
  [
    { "limits.memory": "1Gi" },
    {},
    "Step 1 cannot fit: it needs 1 more pods, and limits.memory of ResourceQuota shop/q leaves room for 0",
  ],
  [{ memory: "7Gi", services: "0" }, {}, undefined],
  [{ pods: "0" }, { scopes: ["BestEffort"] }, undefined],
] as const)("the quota %j %j", ([hard, spec, warning]) => {
  const container = { name: "app", resources: { requests: { cpu: "200m" }, limits: { memory: "1Gi" } } };
  const next = { spec: { containers: [container], initContainers: [{ ...container, restartPolicy: "Always" }] } };
  const quotas = [
    { kind: "ResourceQuota", metadata: { namespace: "shop", name: "q" }, spec, status: { hard, used: {} } },
  ];
  const found = roomWarnings({ stable: next, next }, { handOver: true } as never, [1, 3], {
    quotas,
    volumeClaims: [],
  } as never);
  expect(found).toEqual(warning ? [expect.stringContaining(warning)] : []);
});
