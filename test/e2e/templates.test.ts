// Analysis that is set up once: templates, Jobs and providers in the cluster, and the checks of a policy.
import { expect } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { providerRights } from "../../infra/kubernetes/provider-rights.ts";
import { DEFAULT_GROUP } from "../../infra/kubernetes/rbac.ts";
import { runBaton, scratchFile } from "../fixtures/cli.ts";
import { httpRoute, nginxIngress } from "../fixtures/routes.ts";
import { canary } from "../fixtures/workloads.ts";
import { input } from "../unit/import/run.ts";
import { eventually } from "./harness/eventually.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const own = (kind: string, name: string, spec: object) => ({
  apiVersion: "baton.dev/v1",
  kind,
  metadata: { name },
  spec,
});
const jobOf = (image: string) => ({ spec: { template: { spec: { containers: [{ name: "smoke", image }] } } } });
const template = (image: string) =>
  own("AnalysisTemplate", "smoke", {
    args: [{ name: "tag" }],
    metrics: [{ name: "smoke", job: jobOf(`${image}:{{args.tag}}`) }],
  });
const SMOKE = { analysis: { templates: [{ name: "smoke", args: { tag: "1" } }] } };

test("a Release runs the template as it was at the claim, and leaves no Job", async ({ shop }) => {
  await shop.deploy({ replicas: 2 });
  await shop.apply(template("smoke"));
  await shop.start("good", canary([{ setWeight: 50 }, { pause: {} }, SMOKE]));
  await shop.paused("good");
  await shop.apply(template("crash"));
  await shop.command("PROMOTE", "good");
  await shop.ends("good", "Succeeded");

  await shop.start("bad", canary([{ setWeight: 50 }, SMOKE], { change: { images: { app: "web:3" } } }));
  expect((await shop.ends("bad", "Aborted")).message).toMatch(
    /^Metric smoke failed: Job web-test-\w+ failed \(BackoffLimitExceeded\)/,
  );
  expect(await shop.list("Job")).toEqual([]);
  await eventually(
    () => shop.list("Pod"),
    (pods) => pods.length === 2,
  );
  await shop.expectNoTrace();
});

test("a Job that a quota gives no pod fails with the quota's reason", async ({ shop }) => {
  await shop.deploy({ replicas: 1 });
  const scopeSelector = { matchExpressions: [{ scopeName: "Terminating", operator: "Exists" }] };
  await shop.apply({
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "none" },
    spec: { hard: { pods: 0 }, scopeSelector },
  });
  await eventually(
    () => shop.get("ResourceQuota", "none"),
    ({ status }) => status.hard,
  );
  const job = jobOf("smoke");
  job.spec.activeDeadlineSeconds = 5;
  job.spec.template.spec.activeDeadlineSeconds = 60;
  await shop.start("v2", canary([{ setWeight: 50 }, { analysis: { metrics: [{ name: "smoke", job }] } }]));
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/exceeded quota: none/);
});

test("plan and doctor find what is wrong with a policy, and so does its condition", async ({ shop }) => {
  await shop.deploy({ replicas: 1 });
  const policy = (step: object, name = "web") =>
    own("ReleasePolicy", "web", { target: { name }, strategy: { canary: { steps: [{ setWeight: 50 }, step] } } });
  const plan = (...documents: object[]) =>
    shop.baton("plan", "-f", scratchFile("policy.yaml", documents.map((each) => stringify(each)).join("---\n")));
  const misspelt = { analysis: { metrics: [{ name: "m", provider: "podz", query: "restarts", max: 0 }] } };
  const refusal = (cause: string) => ({ code: 2, stderr: expect.stringContaining(cause) });

  expect(await plan(policy(SMOKE), template("smoke"))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ReleasePolicy .*50%.*accepts its Job/s),
  });
  expect(await plan(policy(SMOKE))).toMatchObject(refusal("there is no AnalysisTemplate smoke"));
  expect(await plan(policy({ pause: {} }, "wbe"))).toMatchObject(refusal("wbe does not exist"));
  expect(await plan(policy(misspelt))).toMatchObject(refusal('no provider "podz"'));

  await shop.apply(policy(misspelt));
  await eventually(
    () => shop.get("ReleasePolicy", "web"),
    ({ status }) => status?.conditions?.[0].reason === "Invalid",
  );
  expect((await shop.baton("doctor")).stdout).toMatch(
    new RegExp(`failed .*ReleasePolicy ${shop.namespace}/web .*no provider "podz"`),
  );
});

test("the engine may reach a provider's Service through the API server, and no other", async ({ shop }) => {
  const providerAt = (name: string) => ({ prometheus: { service: { namespace: shop.namespace, name, port: 80 } } });
  await shop.deploy({ replicas: 0 });
  for (const manifest of providerRights({ providers: { prom: providerAt("web") } }, DEFAULT_GROUP))
    await shop.apply(manifest);
  const config = scratchFile("baton.config.yaml", {
    providers: { prom: providerAt("web"), other: providerAt("other") },
  });
  const { stdout } = await shop.baton("doctor", "--config", config);
  expect(stdout).toMatch(/provider prom .*no endpoints available/);
  expect(stdout).toMatch(/provider other .*may not reach Service .*other/);
});

const ROUTINGS = [
  [
    "an HTTPRoute",
    { plugins: { "argoproj-labs/gatewayAPI": { httpRoute: "web" } } },
    (options) => [httpRoute(undefined, options)],
  ],
  ["an Ingress", { nginx: { stableIngress: "web" } }, (options) => [nginxIngress(undefined, options)]],
  ["no router", undefined, () => []],
] as const;

test.for(ROUTINGS)(
  "what import prints for a Rollout with a Job and %s passes plan",
  async ([, trafficRouting, routes], { shop }) => {
    const [service, rollout, check] = input("argo").map((each) => ({
      ...each,
      metadata: { name: each.metadata.name },
    }));
    Object.assign(rollout.spec.strategy.canary, { trafficRouting });
    const job = jobOf("smoke");
    job.spec.template.spec.containers[0].args = ["http://web-next/{{args.hash}}"];
    check.spec.metrics = [{ name: "smoke", provider: { job } }];
    const imported = await runBaton(
      ["import", "-f", scratchFile("in.yaml", { apiVersion: "v1", kind: "List", items: [rollout, check] })],
      {},
    );
    expect(imported.code, imported.stderr).toBe(0);
    const printed = parseAllDocuments(imported.stdout).map((each) => each.toJS());
    for (const object of [service, ...routes({ namespace: shop.namespace }), ...printed.slice(0, -1)])
      await shop.apply(object);
    const { code, stderr } = await shop.baton("plan", "-f", scratchFile("out.yaml", imported.stdout));
    expect(code, stderr).toBe(0);
  },
);

test.for(["flagger", "kruise"])("what import prints for %s passes plan", async (tool, { shop }) => {
  const [{ metadata, ...source }] = input(tool);
  if (tool === "kruise") {
    source.spec.workloadRef.name = "web";
    source.spec.strategy.canary.trafficRoutings = [{ service: "web", gateway: { httpRouteName: "web" } }];
  } else {
    Object.assign(source.spec, { provider: "gatewayapi:v1", targetRef: { name: "web" } });
    Object.assign(source.spec.analysis, { metrics: [], webhooks: [], sessionAffinity: { cookieName: "side" } });
  }
  const imported = await runBaton(
    ["import", "-f", scratchFile("in.yaml", { ...source, metadata: { name: metadata.name } })],
    {},
  );
  expect(imported.code, imported.stderr).toBe(0);
  await shop.deploy({ replicas: 1 });
  await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  const { code, stderr } = await shop.baton("plan", "-f", scratchFile("out.yaml", imported.stdout));
  expect(code, stderr).toBe(0);
});
