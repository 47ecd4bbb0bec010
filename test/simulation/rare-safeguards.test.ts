// Safeguards whose mutants few seeds catch, as each takes several rare things at once.

import { expect, test } from "vitest";
import { MINUTE } from "../../shared/contract/duration.ts";
import { putVersion } from "./actors/developer.ts";
import { reapply, restartPods } from "./actors/outsider.ts";
import { runningVersions } from "./checkers/rollouts.ts";
import { canaryWeight } from "./checkers/traffic.ts";
import { modelJob } from "./scenarios/analyses.ts";
import { NAME, service, versionOf } from "./scenarios/manifests.ts";
import { addressOf, changeTo } from "./scenarios/specs.ts";
import { Script } from "./script.ts";

const HOLD = [{ setWeight: 20 }, { pause: {} }];

test("a route that refuses an abort's write does not hold up the route after it", async () => {
  const script = new Script({ router: "httpRoute", beside: "albIngress", besideFirst: true });
  const { app } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  expect(canaryWeight(app.route)).toBe(0.2);
  const mend = app.site.cluster.admit((_, after, { actor }) =>
    actor === "baton" && after?.kind === "Ingress" ? { status: 422, message: "a policy forbids this" } : undefined,
  );
  script.send("ABORT");
  await script.until((status) => status?.stuck?.refused === true);
  expect(canaryWeight(app.route)).toBe(0);
  mend();
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("a deleted canary Ingress that is made again only after an abort takes no traffic", async () => {
  const script = new Script({ router: "nginxIngress" });
  const { app } = script;
  const copies = () => app.list("Ingress").filter(({ metadata }) => metadata.name !== "web");
  const weights = () =>
    copies().map(({ metadata }) => metadata.annotations["nginx.ingress.kubernetes.io/canary-weight"]);
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  expect(weights()).toEqual(["20"]);
  app.meddle("deletion");
  app.delete(copies()[0]);
  const land = await script.stall(/^POST .*\/ingresses/);
  script.send("ABORT");
  await script.until((status) => status?.abortedAt !== undefined);
  land();
  await script.until(() => copies().length > 0);
  expect(weights()).toEqual(["0"]);
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("a Job whose creation lands after its measurement is over starts no pod", async () => {
  const script = new Script();
  const { app } = script;
  const analysis = { metrics: [{ name: "smoke", ...modelJob("smoke", "good") }] };
  script.start([{ setWeight: 20 }, { analysis }, { pause: {} }]);
  // The claim's dry run of the Job is a POST too.
  await script.until((status) => status?.stage === "analyze");
  const land = await script.stall(/^POST .*\/jobs/);
  await script.until((status) => status?.stage === "pause" && app.list("Job").length === 0);
  land();
  await script.until(() => app.list("Job").length > 0);
  expect(app.list("Job")[0].spec.suspend).toBe(true);
  script.send("PROMOTE");
  expect((await script.finish())?.phase).toBe("Succeeded");
});

test("an abort undoes a promotion whose hop never got to write the status", async () => {
  const script = new Script();
  const { app } = script;
  script.start([]);
  await script.until((status) => status?.stage === "promote");
  const land = await script.stall(/^PUT .*\/deployments\/web$/);
  land();
  await script.stall(/^PUT .*\/releases\/web-v2\/status$/);
  expect(versionOf(app.target)).toBe("v2");
  script.send("ABORT");
  expect((await script.finish())?.phase).toBe("Aborted");
  expect([versionOf(app.target), runningVersions(app)]).toEqual(["v1", ["v1"]]);
});

test("a rejected edit stays held when its trigger is deleted", async () => {
  const script = new Script();
  const { app, sim } = script;
  const spec = { ...addressOf(app.shape), trigger: "onTemplateChange", strategy: { canary: { steps: HOLD } } };
  const policy = { apiVersion: "baton.dev/v1", kind: "ReleasePolicy", metadata: { name: NAME }, spec };
  app.create(policy);
  await script.until(() => app.target.spec.paused === true);
  putVersion(app, app.newVersion());
  await script.until(() => app.releases[0]?.status?.stage === "pause");
  sim.request(app, { action: "ABORT", target: { name: NAME } });
  await script.until(() => app.releases[0].status.stage === "done");
  app.delete(policy);
  await script.finish();
  expect([versionOf(app.target), runningVersions(app)]).toEqual(["v2", ["v1"]]);
});

test("a restart of the pods costs a paused Release none of its change", async () => {
  const script = new Script();
  const { app, sim } = script;
  const change = { images: { app: "web:v2" } };
  script.start([{ setWeight: 20 }, { pause: { duration: 60 } }], { change });
  await script.until((status) => status?.stage === "pause");
  restartPods(app, sim.time.now);
  expect((await script.finish())?.phase).toBe("Superseded");
  expect([app.releases[1].spec.change, runningVersions(app)]).toEqual([change, ["v2"]]);
});

test("a primary that the route has been taken off is not taken for stable", async () => {
  const script = new Script({ kind: "Service", router: "httpRoute" });
  const { app, sim } = script;
  script.start([]);
  await script.until((status) => status?.stage === "done");
  app.manifests.set(`Service/${NAME}`, service(app.namespace, NAME, "v1"));
  reapply(app);
  await sim.runFor(MINUTE);
  const spec = { ...app.releases[0].spec, change: changeTo(app.shape, app.newVersion()) };
  sim.request(app, { action: "START", name: "web-v3", spec });
  await script.until(() => app.releases[1]?.status?.claim !== undefined);
  expect(versionOf(app.releases[1].status.templates.stable)).toBe("v1");
});

test("a rollback does not discard a hotfix that came after its Release", async () => {
  const script = new Script();
  const { app, sim } = script;
  script.start([]);
  await script.until((status) => status?.stage === "done");
  putVersion(app, app.newVersion());
  await sim.runFor(MINUTE);
  script.send("ROLLBACK");
  await script.finish();
  expect(runningVersions(app)).toEqual(["v3"]);
});
