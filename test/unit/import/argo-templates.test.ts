import { expect, test } from "vitest";
import { expectRefused, imported, input } from "./run.ts";

/** Rollouts that name one template, each with its own arguments. */
function argo(metric: object, args: Record<string, object>[], template: object = {}) {
  const rollouts = args.map((given, index) => {
    const [, rollout] = input("argo");
    rollout.metadata.name = `web${index}`;
    const templates = [{ templateName: "check", clusterScope: "kind" in template }];
    const analysis = { templates, args: Object.entries(given).map(([name, value]) => ({ name, ...value })) };
    rollout.spec.strategy.canary.steps = [{ setWeight: 10 }, { analysis }];
    return rollout;
  });
  const spec = { args: Object.keys(args[0]).map((name) => ({ name })), metrics: [{ name: "m", ...metric }] };
  return [
    ...rollouts,
    { apiVersion: "argoproj.io/v1alpha1", kind: "AnalysisTemplate", metadata: { name: "check" }, spec, ...template },
  ];
}

const prometheus = (query: string, more = {}) => ({
  successCondition: "result[0] <= 1",
  provider: { prometheus: { address: "https://p.shop.example", query, ...more } },
});
const job = (container: object) => ({
  provider: { job: { spec: { template: { spec: { containers: [{ name: "t", image: "t", ...container }] } } } } },
});
const ofKind = (objects, kind: string) => objects.filter((each) => each.kind === kind);
const referencesIn = (objects) =>
  ofKind(objects, "ReleasePolicy").map(({ spec }) => spec.strategy.canary.steps[1].analysis.templates[0]);
const SECRET = { valueFrom: { secretKeyRef: { name: "access", key: "probe" } } };

test("Rollouts go on sharing a template, each with its arguments", async () => {
  const args = [{ app: { value: "a" } }, { app: { value: "web-next" } }];
  const { objects } = await imported(
    argo(prometheus('e{s="{{args.app}}"}'), args, { kind: "ClusterAnalysisTemplate" }),
  );
  expect(ofKind(objects, "ClusterAnalysisTemplate")).toMatchObject([
    { metadata: { name: "check" }, spec: { args: [{ name: "app" }], metrics: [{ query: 'e{s="{{args.app}}"}' }] } },
  ]);
  expect(referencesIn(objects)).toEqual([
    { name: "check", clusterScope: true, args: { app: "a" } },
    { name: "check", clusterScope: true, args: { app: "{{canary.service}}" } },
  ]);
});

test("an argument that is part of the query's syntax is written in, in a template of the Rollout's own", async () => {
  const args = [{ labels: { value: 'a="1"' } }, { labels: { value: 'b="2"' } }];
  const { objects } = await imported(
    argo(prometheus("e{ {{args.labels}} }"), args, { kind: "ClusterAnalysisTemplate" }),
  );
  expect(
    ofKind(objects, "AnalysisTemplate").map(({ metadata, spec }) => [metadata.name, spec.metrics[0].query]),
  ).toEqual([
    ["check-web0", 'e{ a="1" }'],
    ["check-web1", 'e{ b="2" }'],
  ]);
});

test("a Job tests Baton's canary, and reads a Secret by itself", async () => {
  const container = { args: ["http://web-next/{{args.path}}"], env: [{ name: "KEY", value: "{{args.key}}" }] };
  const { steps } = await imported(argo(job(container), [{ path: { value: "cart" }, key: SECRET }]));
  expect(steps[1].analysis.metrics[0].job.spec).toMatchObject({
    backoffLimit: 6,
    template: {
      spec: { containers: [{ args: ["http://{{canary.service}}/cart"], env: [{ name: "KEY", ...SECRET }] }] },
    },
  });
  await expectRefused(argo(job({ args: ["--key={{args.key}}"] }), [{ key: SECRET }]), "{{args.key}} is a secret");
});

test("an argument from a Secret is named for the config", async () => {
  const headers = [{ key: "Authorization", value: "Bearer {{args.key}}" }];
  const { stderr, config } = await imported(
    argo(prometheus("up", { address: "{{args.key}}", headers }), [{ key: SECRET }]),
  );
  expect(config.providers.prometheus.prometheus.headers).toEqual({
    Authorization: { env: "BATON_PROMETHEUS_AUTHORIZATION" },
  });
  expect(stderr).toContain("address: is the key probe of Secret access");
  expect(stderr).toContain("the header Authorization has the key probe of Secret access");
});

test.for([
  ["http://prom.monitoring:9090", { service: { namespace: "monitoring", name: "prom", port: 9090 } }],
  [
    "https://prom.monitoring.svc.cluster.local/p/",
    { service: { namespace: "monitoring", name: "prom", port: 443, scheme: "https", path: "/p" } },
  ],
  ["https://shop.example", { url: "https://shop.example" }],
])("the address %s", async ([address, provider]) => {
  expect((await imported(argo(prometheus("up", { address }), [{}]))).config.providers.prometheus.prometheus).toEqual(
    provider,
  );
});

test.for([
  [{ successCondition: "result.state == 'all \"fine\"'" }, { query: 'h#/data/state == "all %22fine%22"', min: 1 }],
  [
    { successCondition: "result.code == 200", failureCondition: "result.code == 500" },
    { query: "h#/data/code", min: 200, max: 200 },
  ],
])("a web metric's %j", async ([conditions, metric]) => {
  const provider = { web: { url: "https://w.shop.example/h", jsonPath: "{$.data}" } };
  expect((await imported(argo({ ...conditions, provider }, [{}]))).steps[1].analysis.metrics).toMatchObject([metric]);
});
