import { expect, test } from "vitest";
import { deployment } from "../../fixtures/workloads.ts";
import { expectRefused, imported, input } from "./run.ts";

function kruise(canary: object = {}, spec: object = {}) {
  const [rollout] = input("kruise");
  Object.assign(rollout.spec.strategy.canary, canary);
  Object.assign(rollout.spec, spec);
  return rollout;
}

test("each step sets pods, then traffic, then pauses; its header route ends with it", async () => {
  const { spec, steps } = await imported([kruise()]);
  expect(spec).toMatchObject({
    target: { name: "search" },
    router: { httpRoute: { name: "storefront" } },
    readinessTolerance: 20,
  });
  expect(steps).toEqual([
    { setCanaryScale: { replicas: 1 } },
    { setHeaderRoute: { name: "step-1-match-1", match: { header: { name: "x-tester", value: "yes" } } } },
    { setWeight: 0 },
    { pause: {} },
    { setCanaryScale: { weight: 50 } },
    { setHeaderRoute: { name: "step-1-match-1" } },
    { setWeight: 30 },
    { pause: { duration: "10m" } },
    { setCanaryScale: { weight: 100 } },
    { setWeight: 100 },
  ]);
});

test.for([
  [false, 25],
  [true, 20],
])("2 pods of 8, with an extra workload %s, are %s percent", async ([enableExtraWorkloadForCanary, setWeight]) => {
  const rollout = kruise({
    trafficRoutings: undefined,
    enableExtraWorkloadForCanary,
    steps: [{ replicas: 2, pause: { duration: 0 } }],
  });
  expect((await imported([rollout, deployment({ name: "search", replicas: 8 })])).steps).toEqual([{ setWeight }]);
  await expectRefused([rollout], "steps[0].replicas: a pod count needs");
});

test("v1alpha1 has objectRef, weight and a style annotation", async () => {
  const { workloadRef } = kruise().spec;
  const steps = [
    { weight: 10, pause: {} },
    { replicas: "40%", pause: { duration: 30 } },
  ];
  const rollout = kruise({ trafficRoutings: undefined, steps }, { workloadRef: undefined, objectRef: { workloadRef } });
  rollout.apiVersion = "rollouts.kruise.io/v1alpha1";
  rollout.metadata.annotations = { "rollouts.kruise.io/rolling-style": "partition" };
  expect((await imported([rollout])).steps).toEqual([
    { setWeight: 10 },
    { pause: {} },
    { setWeight: 40 },
    { pause: { duration: "30s" } },
  ]);
});

test.for<[object, object, string]>([
  [{}, { workloadRef: { apiVersion: "apps.kruise.io/v1alpha1", kind: "CloneSet", name: "s" } }, "workloadRef.kind: "],
  [{}, { disabled: true }, "spec.disabled: "],
  [{ trafficRoutings: [{ service: "s", ingress: { classType: "mse" } }] }, {}, "trafficRoutings[0].ingress: "],
  [{ steps: [{ traffic: "5%", requestHeaderModifier: { set: [] } }] }, {}, "steps[0].requestHeaderModifier: "],
  [{ steps: [{ matches: [{ path: { value: "/a" } }] }] }, {}, "steps[0].matches[0]: "],
])("refused: %j %j", ([canary, spec, problem]) => expectRefused([kruise(canary, spec)], problem));

test("an Ingress with no name has the Service's", async () => {
  const { spec } = await imported([kruise({ trafficRoutings: [{ service: "s", ingress: {} }] })]);
  expect(spec.router).toEqual({ nginxIngress: { name: "s" } });
});

test.for([true, false])(
  "a last step with all pods does not pause (extra workload: %s)",
  async (enableExtraWorkloadForCanary) => {
    const { steps } = await imported([kruise({ enableExtraWorkloadForCanary })]);
    expect(steps.at(-1)).toHaveProperty("setWeight");
  },
);
