import { expect, test } from "vitest";
import { expectRefused, imported, input } from "./run.ts";

function flagger({ spec = {}, analysis = {}, template = {} }: Record<string, object> = {}) {
  const documents = input("flagger");
  Object.assign(documents[0].spec.analysis, analysis);
  Object.assign(documents[0].spec, spec);
  Object.assign(documents[1].spec, template);
  return documents;
}

const weights = (steps) => steps.flatMap(({ setWeight }) => setWeight ?? []);
const hook = (more: object) => ({ analysis: { webhooks: [{ name: "h", url: "https://h.example", ...more }] } });

test("a Canary becomes weights that each wait for the metrics, after its test on running pods", async () => {
  const { spec, steps, config } = await imported(flagger());
  const { analysis } = spec.strategy.canary;
  expect(spec).toMatchObject({
    target: { name: "cart" },
    service: "cart",
    router: { istioVirtualService: { name: "cart" } },
  });
  expect(steps).toEqual([
    { setCanaryScale: { weight: 100 } },
    { gate: { hook: "smoke", data: { suite: "cart" }, interval: "30s", retries: 2 } },
    { setCanaryScale: { matchTrafficWeight: true } },
    ...[20, 40, 50].flatMap((setWeight) => [{ setWeight }, { analysis: { count: 1, ...analysis } }]),
  ]);
  expect(analysis.metrics).toMatchObject([
    { min: 0.99, preset: { source: "istio", measure: "successRate" } },
    { max: 10, query: 'max(max_over_time(queued{ns="{{namespace}}",pod=~"{{canary.pods}}"}[2m]))' },
  ]);
  expect(config.hooks?.smoke?.url).toEqual({ env: "BATON_SMOKE_URL" });
});

test.for([
  [undefined, 0],
  [2, 0],
  [3, 1],
  [10, 4],
])("threshold %s lets each of two metrics fail %s times", async ([threshold, failureLimit]) => {
  const { spec } = await imported(flagger({ analysis: { threshold } }));
  expect(spec.strategy.canary.analysis).toMatchObject({ failureLimit, onNoData: "abort" });
});

test("stepWeights, and the old threshold, which is a floor only for the success rate", async () => {
  const metrics = [
    { name: "request-success-rate", threshold: 99 },
    { name: "request-duration", threshold: 500 },
  ];
  const analysis = { stepWeight: undefined, stepWeights: [1, 10, 80], metrics };
  const { spec, steps } = await imported(flagger({ spec: { provider: "gatewayapi:v1" }, analysis }));
  expect([weights(steps), spec.router]).toEqual([[1, 10, 80], { httpRoute: { name: "cart" } }]);
  expect(spec.strategy.canary.analysis.metrics).toMatchObject([
    { min: 99 },
    { max: 500, query: expect.stringMatching(/^1000 \* .*canary\.pods/) },
  ]);
});

test("iterations with a match are an A/B test with no weight", async () => {
  const match = [{ headers: { "x-beta": { exact: "1" } } }];
  expect((await imported(flagger({ analysis: { iterations: 7, match, webhooks: [] } }))).steps).toMatchObject([
    { setCanaryScale: { weight: 100 } },
    { setHeaderRoute: { match: { header: { name: "x-beta", value: "1" } } } },
    { analysis: { count: 7 } },
  ]);
});

test("a rollout hook is called before each iteration, and the iterations share the failures", async () => {
  const { steps } = await imported(flagger({ analysis: { ...hook({}).analysis, iterations: 2 } }));
  const round = [{ gate: { hook: "h" } }, { analysis: { count: 1, failureLimit: 1 } }];
  expect(steps.slice(1)).toMatchObject([...round, ...round]);
});

test("the kubernetes provider is blue-green", async () => {
  const { spec } = await imported(flagger({ spec: { provider: "kubernetes" }, analysis: { webhooks: [] } }));
  expect(spec.strategy.blueGreen).toMatchObject({ previewService: "cart-canary", prePromotionAnalysis: { count: 10 } });
});

test("a Service target has no trigger, and says so", async () => {
  const targetRef = { apiVersion: "v1", kind: "Service", name: "cart" };
  const { spec, stderr } = await imported(
    flagger({ spec: { targetRef }, template: { query: 'q{s="{{ service }}-canary"}' } }),
  );
  expect([spec.target.kind, spec.trigger]).toEqual(["Service", undefined]);
  expect(stderr).toContain("follow it with baton start");
});

const DOTTED = {
  targetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "cart.v2" },
  service: { name: "front", port: 80 },
};

test.for([
  ['q{workload=~"{{ target }}"}', 'q{workload="{{canary.workload}}"}'],
  ['q{pod=~"{{ target }}-[0-9a-zA-Z]+(-[0-9a-zA-Z]+)"}', 'q{pod=~"{{canary.pods}}"}'],
  ['q{workload="cart-v2"}', 'q{workload="cart-v2"}'],
  ['q{s="storefront-canary"}', 'q{s="storefront-canary"}'],
  ['q{s="front-canary",app=~"{{ target }}"}', String.raw`q{s="{{canary.service}}",app=~"cart\\.v2"}`],
])("a name in %s is told from those that resemble it", async ([query, expected]) => {
  const { spec } = await imported(flagger({ spec: DOTTED, template: { query } }));
  expect(spec.strategy.canary.analysis.metrics[1].query).toBe(expected);
});

test("a confirmation comes last", async () => {
  expect((await imported(flagger(hook({ type: "confirm-promotion" })))).steps.at(-1).gate.hook).toBe("h");
});

test.for<[Record<string, object>, string]>([
  [{ spec: { provider: "linkerd" } }, "spec.provider: needs a router"],
  [{ spec: { targetRef: { kind: "StatefulSet", name: "cart" } } }, "targetRef.kind: "],
  [{ analysis: { sessionAffinity: { cookieName: "c", domain: "d" } } }, "sessionAffinity.domain: "],
  [{ analysis: { iterations: 2, match: [{ headers: { a: { regex: "b.*" } } }] } }, "analysis.match[0]: "],
  [{ analysis: { stepWeight: 1, maxWeight: 100 } }, "more than 100 steps"],
  [hook({ type: "rollback" }), "webhooks[0]: Baton polls no hook"],
  [hook({ metadata: { cmd: "hey" } }), "webhooks[0]: Flagger's load tester"],
  [{ template: { query: "" } }, "metric queue is left out"],
  [{ template: { provider: { type: "newrelic" } } }, "provider.type: "],
  [{ template: { query: 'q{app="{{ target }}"}' } }, "would measure stable"],
  [{ template: { query: 'q{pod=~"cart-.*"}' } }, "would measure stable"],
  [{ template: { query: 'a{workload="{{ target }}"} / b{app="{{ target }}"}' } }, "would measure stable"],
  [{ spec: DOTTED, template: { query: String.raw`q{pod=~"cart\\.v2-.*"}` } }, "would measure stable"],
  [{ template: { query: 'q{app="{{ target }}",to="minicart-canary"}' } }, "would measure stable"],
])("refused: %j", ([change, problem]) => expectRefused(flagger(change), problem));

test("NGINX and session affinity carry over, and the cut-over removes the canary Ingress", async () => {
  const ingressRef = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: "front" };
  const analysis = { sessionAffinity: { cookieName: "side", maxAge: 3600 } };
  const { spec, stderr } = await imported(flagger({ spec: { provider: "nginx", ingressRef }, analysis }));
  expect(spec).toMatchObject({
    router: { nginxIngress: { name: "front" } },
    stickiness: { cookie: "side", maxAge: "1h" },
  });
  expect(spec.strategy.canary.analysis.metrics[0].preset.source).toBe("nginx");
  expect(stderr).toContain("delete ingress front-canary");
});

test("the cut-over gives the Service and the route back to Flux", async () => {
  expect((await imported(flagger())).stderr).toContain(
    "annotate service/cart virtualservice/cart kustomize.toolkit.fluxcd.io/reconcile- helm.toolkit.fluxcd.io/driftDetection-",
  );
});

test("a long target's workload is named by a variable, as the canary's name is cut short", async () => {
  const targetRef = { name: "a".repeat(60) };
  const { spec } = await imported(flagger({ spec: { targetRef }, template: { query: 'up{workload="{{ target }}"}' } }));
  expect(spec.strategy.canary.analysis.metrics[1].query).toBe('up{workload="{{canary.workload}}"}');
});
