// Whatever else goes on around a target, stable is what served, and its Services keep their pods.

import { describe, expect } from "vitest";
import { managesBorrowedField } from "../../shared/core/targets/index.ts";
import { httpRoute, weightsOf } from "../fixtures/routes.ts";
import { canary, deployment, holdAt, releaseDocument, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { atRest, chooseWay, nthRelease, policy, seenRejected } from "./harness/policies.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

async function scaleOvernight(shop, meanwhile = async () => {}) {
  await shop.patch("Deployment", "web", { spec: { replicas: 0 } });
  await eventually(
    () => shop.get("Deployment", "web"),
    ({ metadata, status }) => status.observedGeneration === metadata.generation && !status.replicas,
  );
  await meanwhile();
  await shop.patch("Deployment", "web", { spec: { replicas: 2 } });
}

describe.concurrent.for(["admission", "pause"] as const)("with no revision history, held by %s", (way) => {
  const web = (image: string) => deployment({ replicas: 2, image, spec: { revisionHistoryLimit: 0 } });

  test("a rejected edit comes back from zero on stable's pods, and the limit is given back", async ({ shop }) => {
    await chooseWay(shop, way);
    await shop.apply(policy(holdAt(50), { trigger: "onTemplateChange" }));
    await shop.deploy({ replicas: 2, spec: { revisionHistoryLimit: 0 } });
    await atRest(shop, way);
    await eventually(async () => !managesBorrowedField(await shop.get("Deployment", "web")));
    await shop.apply(web("web:2"));
    const name = await nthRelease(shop, 1);
    await shop.paused(name);
    await shop.command("ABORT", name);
    await shop.ends(name, "Aborted");
    await seenRejected(shop);
    await scaleOvernight(shop);
    await shop.comesToServe(["web:1", "web:1"]);

    await shop.apply(web("web:1"), { force: true });
    await shop.delete("ReleasePolicy", "web");
    await eventually(
      () => shop.get("Deployment", "web"),
      ({ metadata, spec }) => !metadata.labels && spec.revisionHistoryLimit === 0,
    );
  });

  test("an edit at zero replicas is held on stable's pods", async ({ shop }) => {
    await chooseWay(shop, way);
    await shop.apply(policy([{ pause: {} }], { trigger: "onTemplateChange" }));
    await shop.deploy({ replicas: 2, spec: { revisionHistoryLimit: 0 } });
    await atRest(shop, way);
    await scaleOvernight(shop, async () => {
      await shop.patch("Deployment", "web", { spec: { template: web("web:2").spec.template } });
      await shop.until(await nthRelease(shop, 1), ({ message }) => /has 0 replicas/.test(message));
    });
    await shop.comesToServe(["web:1", "web:1"]);
  });
});

test("a held template whose promotion was undone does not start from zero", async ({ shop }) => {
  await shop.deploy({ replicas: 2 });
  await shop.apply(deployment({ replicas: 2, image: "web:crash", spec: { paused: true } }));
  await shop.start("v2", canary([], { change: undefined }));
  await shop.until("v2", ({ message }) => /is rolling \(1 of 2/.test(message));
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  await scaleOvernight(shop);
  await shop.comesToServe(["web:1", "web:1"]);
});

test.for([
  [
    "a missing ServiceAccount",
    { pod: { serviceAccountName: "absent" } },
    { serviceAccountName: null, serviceAccount: null },
  ],
  ["an image that cannot be pulled", { image: "web:missing" }, {}],
] as const)("the fix for a rollout that is stuck on %s ships", async ([, broken, spec], { shop }) => {
  await shop.deploy();
  await shop.apply(deployment(broken));
  await shop.start("fix", canary(holdAt(50), { change: { images: { app: "web:2" }, patch: { spec } } }));
  await shop.paused("fix");
  await shop.comesToServe([...Array(4).fill("web:1"), ...Array(4).fill("web:2")]);
  await shop.command("PROMOTE", "fix");
  await shop.ends("fix", "Succeeded");
  await shop.comesToServe(Array(4).fill("web:2"));
});

test("an outside edit goes out together with the change, or the conflict is told", async ({ shop }) => {
  await shop.deploy();
  await shop.start("v2", canary(holdAt(50)));
  await shop.paused("v2");
  await shop.patch("Deployment", "web", { spec: { template: { metadata: { annotations: { reloaded: "1" } } } } });
  expect((await shop.ends("v2", "Superseded")).message).toContain("carries that edit and this Release's change");
  const second = await nthRelease(shop, 2);
  expect((await shop.paused(second)).templates.next).toMatchObject({
    metadata: { annotations: { reloaded: "1" } },
    spec: { containers: [{ image: "web:2" }] },
  });

  await shop.patch("Deployment", "web", {
    spec: { template: { spec: { containers: [{ name: "app", image: "web:3" }] } } },
  });
  const { message } = await shop.ends(second, "Superseded");
  expect(message).toContain("own change is not released, as the edit conflicts with it at spec.containers[app].image");
});

const SERVICE_TARGET = { target: { kind: "Service", name: "web" }, router: { httpRoute: { name: "web" } } };
const selecting = (app: string) => ({ ...SERVICE_TARGET, change: { patch: { spec: { selector: { app } } } } });

test("a primary that the route was taken off is not stable", async ({ shop }) => {
  for (const name of ["blue", "green", "red"]) await shop.apply(deployment({ name, replicas: 1, image: name }));
  const originals = [httpRoute(undefined, { namespace: shop.namespace }), service({ app: "blue" })];
  for (const each of originals) await shop.apply(each);
  await shop.start("green", canary([], selecting("green")));
  await shop.ends("green", "Succeeded");
  for (const each of originals) await shop.apply(each, { force: true });
  await shop.start("red", canary(holdAt(10), selecting("red")));
  await shop.paused("red");
  expect(weightsOf(await shop.get("HTTPRoute", "web"))).toEqual(["web-primary=90 web-canary=10"]);
  expect(await shop.served("web-primary")).toEqual(["blue"]);
  await shop.command("ABORT", "red");
  await shop.ends("red", "Aborted");
  expect(await shop.served("web-primary")).toEqual(["blue"]);
});

const withPorts = (...ports: object[]) => ({ containers: [{ name: "app", image: "web:1", ports }] });
const HTTP = { name: "http", containerPort: 8080 };
const named = (...names: string[]) => ({
  ports: names.map((name, index) => ({ name, port: 80 + index, targetPort: name })),
});
const RENAME = { patch: { spec: { containers: [{ name: "app", ports: [{ ...HTTP, name: "web" }] }] } } };

test("a change that renames a Service's targetPort is refused", async ({ shop }) => {
  await shop.deploy({ pod: withPorts(HTTP) });
  await shop.apply(service({ name: "admin", app: "web", spec: named("http") }));
  await shop.start("v2", canary([], { change: RENAME, service: "web" }));
  expect(await shop.refusal()).toMatch(/Service shop-\w+\/admin sends port 80 to targetPort http, which the new pods/);
});

test("a Service that comes to need the port in mid-release aborts it", async ({ shop }) => {
  await shop.deploy({ pod: withPorts(HTTP) });
  await shop.start("v2", canary(holdAt(50), { change: RENAME }));
  await shop.paused("v2");
  await shop.apply(service({ name: "admin", app: "web", spec: named("http") }));
  await shop.command("PROMOTE", "v2");
  expect((await shop.ends("v2", "Aborted")).message).toContain("targetPort http");
});

test("a Service target whose new pods lack one of its ports gets no traffic", async ({ shop }) => {
  await shop.apply(
    deployment({ name: "blue", replicas: 1, pod: withPorts(HTTP, { name: "admin", containerPort: 81 }) }),
  );
  await shop.apply(deployment({ name: "green", replicas: 1, pod: withPorts(HTTP) }));
  await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  await shop.apply(service({ app: "blue", spec: named("http", "admin") }));
  await shop.comesToServe(["web:1"]);
  await shop.start("v2", canary([{ setWeight: 50 }], { ...selecting("green"), progressDeadline: "8s" }));
  expect((await shop.ends("v2", "Aborted")).message).toContain("reaches no ready pod on port 81");
});

test.for([
  ["has failed to start", [{ setWeight: 50 }], /0 of 1 pods ready/],
  ["has not been started", [{ pause: {} }, { setWeight: 50 }], /until promoted/],
] as const)("a full PROMOTE of a canary that %s keeps the only good pod", async ([, steps, waiting], { shop }) => {
  await shop.deploy({ replicas: 1, spec: { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } } });
  await shop.start("v2", canary([...steps], { change: { images: { app: "web:crash" } }, progressDeadline: "10s" }));
  await shop.until("v2", ({ message }) => waiting.test(message));
  await shop.command("PROMOTE", "v2", { full: true });
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/no pod of the new version is ready.*CrashLoopBackOff/);
  expect((await shop.list("ReplicaSet")).map(({ spec }) => spec.template.spec.containers[0].image)).toEqual(["web:1"]);
});

test("a kept pod is behind no Service, whichever label that selects by", async ({ shop }) => {
  const template = { ...deployment().spec.template, metadata: { labels: { app: "web", tier: "front", team: "a" } } };
  await shop.deploy({ replicas: 1, spec: { template } });
  await shop.apply(service({ name: "front", spec: { selector: { tier: "front" } } }));
  await shop.start("v2", canary(holdAt(50), { keepCanary: true, service: "web" }));
  await shop.paused("v2");
  await shop.command("ABORT", "v2");
  expect((await shop.ends("v2", "Aborted")).claim.keptPod).toBeDefined();
  await shop.apply(service({ name: "team", spec: { selector: { team: "a" } } }));
  for (const name of ["front", "team"]) await shop.comesToServe(["web:1"], name);
});

test("a template too large for the status is refused, with the limit", async ({ shop }) => {
  const env = [{ name: "BULK", value: "x".repeat(800_000) }];
  await shop.deploy({ replicas: 1, pod: { containers: [{ name: "app", image: "web:1", env }] } });
  await shop.apply(releaseDocument("v2", canary([])));
  expect((await shop.ends("v2", "Failed")).message).toMatch(
    /take 15\d\d KiB together, and a Release can store 1280 KiB/,
  );
});
