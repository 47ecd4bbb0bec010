// Analysis that is set up once: the policy of `baton init` on a Prometheus in the cluster, and a template with a Job.
import { readFileSync } from "node:fs";
import { afterAll, expect } from "vitest";
import { parse } from "yaml";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { eventually } from "../e2e/harness/eventually.ts";
import { scratchFile } from "../fixtures/cli.ts";
import { service } from "../fixtures/workloads.ts";
import { freePort } from "../sandbox/ports.ts";
import { findPrometheus } from "../sandbox/prometheus.ts";
import { connect } from "./harness/app.ts";
import { prometheus, ROUTED, releaseOf, route } from "./harness/manifests.ts";
import { readSettings } from "./harness/settings.ts";
import { testWithApp } from "./harness/test.ts";

const settings = readSettings();
const program = await findPrometheus();
const kube = await connect(settings);
const namespace = "baton-traffic-monitoring";
await kube.create({ ...KINDS.Namespace, metadata: { name: namespace } });
afterAll(() => kube.delete({ ...KINDS.Namespace, metadata: { name: namespace } }));

const config = { providers: { prom: { prometheus: { service: { namespace, name: "prometheus", port: 9090 } } } } };
const withConfig = () => ["--config", scratchFile("baton.config.yaml", config)];
const test = testWithApp(async () => withConfig()).concurrent;

test.skipIf(!program)(
  "the policy of baton init rolls back a version that answers 500, and promotes a good one",
  async ({ app }) => {
    const traffic = await app.serve({ replicas: 2 });
    for (const object of prometheus(settings, program, await freePort()))
      await kube.create({ ...object, metadata: { ...object.metadata, namespace } });
    await eventually(
      () => kube.get(KINDS.Pod, namespace, "prometheus"),
      ({ status }) => status.containerStatuses?.[0].ready,
    );
    const policy = parse((await app.tryBaton("init", "deploy/web", ...withConfig())).stdout);
    await app.baton("plan", "-f", scratchFile("policy.yaml", policy), ...withConfig());
    await app.create(policy);
    const change = (version: string) => {
      const { target, change, drain } = releaseOf(version, []);
      return { target, change, drain };
    };
    const measured =
      (metric: string) =>
      ({ background }) =>
        background?.metrics.find(({ name }) => name === metric).measurements.length;

    await app.start("failing", change("failing"));
    await app.until("failing", measured("restarts"));
    expect((await app.ends("failing", "Aborted")).message).toMatch(/^Metric success failed: 0 is below min 0.95/);
    const { failures } = traffic.gateway;
    expect(failures.filter((failure) => !failure.includes(": 500"))).toEqual([]);
    traffic.figures.push(`${failures.splice(0).length} requests met the failing version`);
    await traffic.expectOnly("v1");

    await app.start("good", change("v2"));
    for (const metric of ["restarts", "success"]) await app.until("good", measured(metric));
    // The policy's pauses take a quarter of an hour.
    for (const step of [1, 3, 5]) {
      await app.paused("good", step);
      await app.baton("promote", "good");
    }
    const { history } = await app.ends("good", "Succeeded");
    expect(history.findLast(({ type }) => type === "analysis").metrics.map(({ verdict }) => verdict)).toEqual([
      "passed",
      "passed",
    ]);
    await traffic.expectOnly("v2");
    await traffic.expectNoLoss();
  },
);

test("a template's Job stops a failing version before it gets a request, and lets a good one through", async ({
  app,
}) => {
  await app.deploy({ replicas: 2 });
  await app.create(service());
  const template = parse(readFileSync("examples/smoke-test.yaml", "utf8"));
  Object.assign(template.spec.metrics[0].job.spec.template.spec.containers[0], {
    image: settings.image,
    imagePullPolicy: settings.pullPolicy,
  });
  await app.create(template);
  await app.create(route(settings, app.host));
  const traffic = await app.load();
  const steps = [
    { setCanaryScale: { replicas: 1 } },
    { analysis: { templates: [{ name: "smoke-test", args: { path: "/" } }] } },
    { setWeight: 50 },
  ];

  await app.start("failing", releaseOf("failing", steps, ROUTED));
  const aborted = await app.ends("failing", "Aborted");
  expect(aborted.message).toMatch(/^Metric smoke failed: Job web-test-\w+ failed/);
  const [{ measurements }] = aborted.history.find(({ type }) => type === "analysis").metrics;
  expect(measurements[0].output).toMatch(/server returned error: .* 500/);

  await app.start("good", releaseOf("v2", steps, ROUTED));
  await app.ends("good", "Succeeded");
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
  expect(await app.list("Job")).toEqual([]);
  await eventually(
    () => app.list("Pod"),
    (pods) => pods.length === 2,
  );
});
