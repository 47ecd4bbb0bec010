import { expect, test } from "vitest";
import { parseCondition } from "../../../cli/import/argo/condition.ts";
import { expectRefused, imported, input, runImport } from "./run.ts";

function argo({ canary = {}, metric = {}, spec = {} }: Record<string, object> = {}) {
  const [, rollout, template] = input("argo");
  Object.assign(rollout.spec.strategy.canary, canary);
  Object.assign(rollout.spec, spec);
  Object.assign(template.spec.metrics[0], metric);
  return [rollout, template];
}

const analysis = { templates: [{ templateName: "errors" }], args: [{ name: "hash", value: "abc" }] };

test("a Rollout becomes a Deployment and a policy whose query finds Baton's canary", async () => {
  const [rollout] = argo();
  const { objects, spec, stderr } = await imported(argo());
  const { selector, template } = rollout.spec;
  expect(objects[0]).toEqual({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: rollout.metadata,
    spec: { replicas: 4, selector, template, strategy: { rollingUpdate: { maxSurge: 1 } } },
  });
  const query = 'errors{service="{{canary.service}}",pod_template_hash="{{canary.hash}}"}';
  const metric = {
    name: "errors",
    provider: "prometheus",
    query,
    max: 0.01,
    interval: "1m",
    count: 5,
    failureLimit: 1,
    onNoData: "abort",
  };
  expect(spec).toEqual({
    target: { name: "web" },
    trigger: "onTemplateChange",
    progressDeadline: "5m",
    readinessTolerance: 0,
    service: "web",
    router: { httpRoute: { name: "storefront" } },
    strategy: {
      canary: {
        steps: [
          { setWeight: 20 },
          { pause: { duration: "1m30s" } },
          { analysis: { metrics: [metric] } },
          { pause: {} },
        ],
      },
    },
  });
  expect(stderr).toContain("Argo counts failed measurements too");
});

test("a pod count in quotes becomes a number", async () => {
  const { objects } = await imported(argo({ canary: { maxSurge: "2", maxUnavailable: "10%" } }));
  expect(objects[0].spec.strategy.rollingUpdate).toEqual({ maxSurge: 2, maxUnavailable: "10%" });
});

test("a workloadRef leaves the Deployment alone", async () => {
  const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "site", scaleDown: "onsuccess" };
  const { objects, spec } = await imported(argo({ spec: { template: undefined, workloadRef } }));
  expect([objects.map(({ kind }) => kind), spec.target]).toEqual([
    ["AnalysisTemplate", "ReleasePolicy"],
    { name: "site" },
  ]);
});

test.for(["onsuccess", "progressively", undefined])(
  "with scaleDown %s, the cut-over lets neither Argo nor a sync take the Deployment's pods",
  async (scaleDown) => {
    const workloadRef = { apiVersion: "apps/v1", kind: "Deployment", name: "site", scaleDown };
    const { stderr } = await imported(argo({ spec: { template: undefined, workloadRef } }));
    expect(stderr).toMatch(/patch rollouts\S+ \S+ --type=merge -p .*"scaleDown":"never".*Scale deployment\/site to/s);
    expect(stderr).toMatch(/manifest of deployment\/site, set replicas.*resume GitOps sync/s);
    expect(stderr).toMatch(/wait deployment\/site --for=jsonpath='{.status.availableReplicas}' && .* delete rollouts/);
  },
);

test("blue-green carries over, and waits before its switch if a check is lost", async () => {
  const settings = {
    previewService: "web-next",
    previewReplicaCount: 1,
    autoPromotionSeconds: 60,
    scaleDownDelaySeconds: 0,
  };
  const documents = argo({
    spec: { strategy: { blueGreen: { activeService: "web", ...settings, prePromotionAnalysis: analysis } } },
  });
  const blueGreen = { ...settings, prePromotionAnalysis: { metrics: [{ max: 0.01 }] } };
  expect((await imported(documents)).spec).toMatchObject({ service: "web", strategy: { blueGreen } });
  expect((await runImport([documents[0]], "--partial")).spec.strategy.blueGreen.autoPromotionEnabled).toBe(false);
});

test.for([
  [{ alb: { ingress: "front", servicePort: 80 } }, { albIngress: { name: "front" } }],
  [
    { istio: { virtualService: { name: "front.mesh", routes: ["main"] } } },
    { istioVirtualService: { name: "front", namespace: "mesh" } },
  ],
  [{ nginx: { stableIngress: "front" } }, { nginxIngress: { name: "front" } }],
  [{ plugins: { "argoproj-labs/gatewayAPI": { grpcRoutes: [{ name: "rpc" }] } } }, { grpcRoute: { name: "rpc" } }],
])("router %j", async ([trafficRouting, router]) => {
  expect((await imported(argo({ canary: { trafficRouting } }))).spec.router).toEqual(router);
});

test("a VirtualService rule that Argo spared is not split silently", async () => {
  const http = ["main", "admin"].map((name) => ({ name, route: [{ destination: { host: "web" } }] }));
  const route = {
    apiVersion: "networking.istio.io/v1",
    kind: "VirtualService",
    metadata: { name: "front" },
    spec: { http },
  };
  const trafficRouting = { istio: { virtualService: { name: "front", routes: ["main"] } } };
  await expectRefused(
    [...argo({ canary: { trafficRouting } }), route],
    "virtualService.routes: Baton splits every rule",
  );
});

test("scale, header and mirror steps", async () => {
  const steps = [
    { setCanaryScale: { replicas: 2 } },
    { setHeaderRoute: { name: "qa", match: [{ headerName: "x-qa", headerValue: { exact: "1" } }] } },
    { setMirrorRoute: { name: "m", percentage: 10, match: [{ path: { prefix: "/" } }] } },
    { setHeaderRoute: { name: "qa" } },
    { pause: { duration: "1.5h" } },
  ];
  expect((await imported(argo({ canary: { steps } }))).steps).toEqual([
    steps[0],
    { setHeaderRoute: { name: "qa", match: { header: { name: "x-qa", value: "1" } } } },
    { setMirrorRoute: { percent: 10 } },
    steps[3],
    { pause: { duration: "1h30m" } },
  ]);
});

test("a background analysis needs no count, and follows nested cluster templates that refer to each other", async () => {
  const [rollout, template] = argo({ metric: { count: undefined }, canary: { steps: [{ setWeight: 5 }], analysis } });
  const inner = { ...template, kind: "ClusterAnalysisTemplate", metadata: { name: "inner" } };
  const templates = [{ templateName: "inner", clusterScope: true }];
  inner.spec = { ...inner.spec, templates, dryRun: [{ metricName: "errors" }] };
  const { spec } = await imported([rollout, inner, { ...template, spec: { templates } }]);
  expect(spec.strategy.canary.analysis.metrics).toMatchObject([{ name: "errors", dryRun: true }]);
});

test.for([
  [
    { datadog: { apiVersion: "v2", query: "avg:errors{v:{{args.hash}}}" } },
    "last(window):avg:errors{v:{{canary.hash}}}",
  ],
  [
    { web: { url: "https://w.shop.example/v/{{args.hash}}?a=1", jsonPath: "{$.rates[0].bad}" } },
    "v/{{canary.hash}}?a=1#/rates/0/bad",
  ],
  [{ prometheus: { query: 'up{pod=~"web-{{args.hash}}-.*"}' } }, 'up{pod=~"{{canary.pods}}"}'],
  [
    { prometheus: { query: 'up{s="web-next-api"} / up{s="old-web-next"}' } },
    'up{s="web-next-api"} / up{s="old-web-next"}',
  ],
  [{ prometheus: { query: 'up{s="shop-web-next-80"}' } }, 'up{s="shop-{{canary.service}}-80"}'],
])("provider %j", async ([provider, query]) => {
  expect((await imported(argo({ metric: { provider } }))).steps[2].analysis.metrics[0].query).toBe(query);
});

test.for<[Record<string, object>, string]>([
  [{ canary: { trafficRouting: { smi: {} } } }, "trafficRouting.smi: needs a router"],
  [
    { metric: { provider: { prometheus: { query: 'up{pod=~"old-web-{{args.hash}}-.*"}' } } } },
    "names its canary differently",
  ],
  [{ canary: { trafficRouting: { smi: {} } } }, "trafficRouting.smi: needs a router"],
  [{ canary: { antiAffinity: {} } }, "canary.antiAffinity: "],
  [
    { canary: { steps: [{ setMirrorRoute: { name: "m", match: [{ method: { exact: "GET" } }] } }] } },
    "setMirrorRoute.match: ",
  ],
  [{ canary: { steps: [{ pause: { duration: "soon" } }] } }, "pause.duration: is not a duration"],
  [{ canary: { steps: [{ pause: 30 }] } }, "steps[0].pause: "],
  [{ canary: { steps: [], analysis } }, "would never run"],
  [{ spec: { paused: true } }, "spec.paused: "],
  [{ metric: { provider: { wavefront: {} } } }, "metrics[0].provider.wavefront: "],
  [{ metric: { provider: { prometheus: { query: "" } } } }, "metric errors is left out"],
  [{ canary: { analysis: { templates: [] } } }, "canary.analysis: has no metric"],
  [{ metric: { count: undefined } }, "never ends without a count"],
  [{ metric: { successCondition: undefined } }, "has no successCondition"],
  [{ metric: { successCondition: "result < {{args.none}}" } }, "{{args.none}} is a secret, has no value"],
  [{ metric: { consecutiveSuccessLimit: 3 } }, "metrics[0].consecutiveSuccessLimit: "],
])("refused: %j", ([change, problem]) => expectRefused(argo(change), problem));

test.for<[string, "success" | "failure", object | undefined]>([
  ["result[0] >= 0.95", "success", { min: 0.95 }],
  ["0.95 <= asFloat(result)", "success", { min: 0.95 }],
  ["result < 1", "success", { max: 1 - 2 ** -53 }],
  ["result > -1", "success", { min: -1 + 2 ** -53 }],
  ["result > 0", "success", { min: Number.MIN_VALUE }],
  ["result >= 1 && result <= 2", "success", { min: 1, max: 2 }],
  ["result == true", "success", { min: 1, max: 1 }],
  ["len(result) == 0 || result[0] <= 3", "success", { max: 3 }],
  ["default(result, 0) <= 3", "success", { max: 3 }],
  ["result < 1 || result > 2", "failure", { min: 1, max: 2 }],
  ["result >= 1", "failure", { max: 1 - 2 ** -53 }],
  ["result != 0", "failure", { min: 0, max: 0 }],
  ["result < 1 || result > 2", "success", undefined],
  ["result > 1 && result < 2", "failure", undefined],
  ["result == 0", "failure", undefined],
  ["result[1] < 2", "success", undefined],
  ["all(result, {# < 2})", "success", undefined],
  ["len(result) > 0", "success", undefined],
])("condition %s for %s", ([expression, meaning, limits]) => {
  expect(parseCondition(expression, meaning)?.limits).toEqual(limits);
});

test("several routes are split together, with the ALB's stickiness", async () => {
  const alb = { ingresses: ["a", "b"], stickinessConfig: { enabled: true, durationSeconds: 3600 } };
  expect((await imported(argo({ canary: { trafficRouting: { alb } } }))).spec).toMatchObject({
    routers: [{ albIngress: { name: "a" } }, { albIngress: { name: "b" } }],
    stickiness: { maxAge: "1h" },
  });
});

test("a split by subset takes its Service from the DestinationRule", async () => {
  const rule = {
    apiVersion: "networking.istio.io/v1",
    kind: "DestinationRule",
    metadata: { name: "r" },
    spec: { host: "web.shop.svc" },
  };
  const istio = {
    virtualService: { name: "v" },
    destinationRule: { name: "r", stableSubsetName: "s", canarySubsetName: "c" },
  };
  const canary = {
    stableService: undefined,
    canaryService: undefined,
    trafficRouting: { istio },
    steps: [{ setWeight: 5 }],
  };
  const { spec, stderr } = await imported([argo({ canary })[0], rule]);
  expect(spec).toMatchObject({ service: "web", router: { istioVirtualService: { name: "v", destinationRule: "r" } } });
  expect(stderr).toContain("Take rollouts-pod-template-hash out of its stable subset");
});

test("the canary Ingress's header becomes the first step", async () => {
  const nginx = { stableIngress: "a", additionalIngressAnnotations: { "canary-by-header": "x-qa" } };
  const { steps } = await imported(argo({ canary: { trafficRouting: { nginx } } }));
  expect(steps[0].setHeaderRoute.match).toEqual({ header: { name: "x-qa", value: "always" } });
});

test.for([
  [
    { alb: { ingress: "a" } },
    { setHeaderRoute: { name: "h", match: [{ headerName: "x", headerValue: { exact: "1" } }] } },
  ],
  [{ alb: { ingress: "a" } }, { setMirrorRoute: { name: "m", match: [{ path: { prefix: "/" } }] } }],
  [{ nginx: { stableIngress: "a" } }, { setMirrorRoute: { name: "m", match: [{ path: { prefix: "/" } }] } }],
])("a step that %j would refuse in every release is refused now", ([trafficRouting, step]) =>
  expectRefused(argo({ canary: { trafficRouting, steps: [step] } }), `steps[0].${Object.keys(step)}: `),
);

test.for([
  [
    { stableService: undefined, canaryService: undefined, pingPong: { pingService: "web", pongService: "pong" } },
    "delete service pong",
  ],
  [{ trafficRouting: undefined }, "delete service web-next"],
  [{ stableMetadata: { labels: { role: "stable" } } }, "stable's pods do not get these"],
])("a note settles %j", async ([canary, note]) => {
  const [rollout] = argo({ canary: { ...canary, steps: [{ setWeight: 5 }] } });
  rollout.metadata.annotations = { "notifications.argoproj.io/subscribe.on-rollout-aborted.slack": "ops" };
  const { spec, stderr } = await imported([rollout]);
  expect(spec.service).toBe("web");
  expect(stderr).toContain(note);
  expect(stderr).toContain("add a sink under events");
});

test("stable's labels are not dropped while a Service selects them", () => {
  const [service] = input("argo");
  service.spec.selector.role = "stable";
  return expectRefused(
    [service, ...argo({ canary: { stableMetadata: { labels: { role: "stable" } } } })],
    "Service web selects these",
  );
});
