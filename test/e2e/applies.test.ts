// What Helm, kubectl and GitOps tools write at any moment of a release, against the admission policies on a real API server.

import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { describe, expect } from "vitest";
import { scratchFile } from "../fixtures/cli.ts";
import { httpRoute, ROUTE_BUILDERS, weightsOf } from "../fixtures/routes.ts";
import { canary, deployment, holdAt, service } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { atRest, chooseWay, nthRelease, policy, seenRejected } from "./harness/policies.ts";
import { sandbox, testWithEngine } from "./harness/test.ts";

const test = testWithEngine();
const WAYS = ["admission", "pause"] as const;

function kubectl(shop, args: string[], items?: object[]) {
  const file = scratchFile("app.yaml", { apiVersion: "v1", kind: "List", items });
  const access = ["--kubeconfig", sandbox.adminKubeconfig, "--cache-dir", dirname(file), "-n", shop.namespace];
  // `replace` reads and then writes, and a controller may write in between.
  return promisify(execFile)(sandbox.kubectl, [...args, ...(items ? ["-f", file] : []), ...access]).catch((error) =>
    /the object has been modified/.test(error.stderr) ? kubectl(shop, args, items) : Promise.reject(error),
  );
}

function web(image: string, labels = {}, more = {}) {
  const plain = deployment({ replicas: 2, image, ...more });
  Object.assign(plain.spec.template.metadata.labels, labels);
  return plain;
}

async function arm(shop, way, steps: object[] = holdAt(50), objects: object[] = [service(), web("web:1")], mode = way) {
  await chooseWay(shop, way);
  for (const each of [...objects, policy(steps, { trigger: "onTemplateChange" })]) await shop.apply(each);
  await kubectl(shop, ["wait", "releasepolicy/web", "--for=condition=Ready", "--timeout=90s"]);
  await atRest(shop, mode);
  await eventually(
    () => shop.get("Service", "web"),
    ({ metadata }) => metadata.labels,
  );
  await shop.comesToServe(["web:1", "web:1"]);
}

async function end(shop, name: string, action: "PROMOTE" | "ABORT") {
  await shop.paused(name);
  await shop.command(action, name);
  await shop.ends(name, action === "ABORT" ? "Aborted" : "Succeeded");
}

test.for([
  ["httpRoute", ["apply", "--server-side"]],
  ["httpRoute", ["apply"]],
  ["httpRoute", ["replace"]],
  ["grpcRoute", ["apply", "--server-side", "--force-conflicts"]],
  ["istioVirtualService", ["apply", "--server-side"]],
] as const)("through a %s, kubectl %s of unchanged manifests changes nothing", async ([router, how], { shop }) => {
  const route = ROUTE_BUILDERS[router](undefined, { namespace: shop.namespace });
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "web" } } };
  const budget = { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "web" }, spec };
  const manifests = [service(), web("web:1"), route, budget];
  await kubectl(shop, how[0] === "replace" ? ["create"] : [...how], manifests);
  await shop.start("v2", canary(holdAt(10), { router: { [router]: { name: "web" } } }));
  await shop.paused("v2");
  const look = async () => {
    const objects = await Promise.all(manifests.map(({ kind }) => shop.get(kind, "web")));
    return objects.map(({ metadata, spec }) => ({ labels: metadata.labels, spec }));
  };
  const before = await look();
  expect(before[0].spec.selector).toHaveProperty("pod-template-hash");
  expect(weightsOf(await shop.get(route.kind, "web"))).toEqual(["web=90 web-canary=10"]);
  for (const _ of [1, 2]) await kubectl(shop, [...how], manifests);
  expect(await look()).toEqual(before);
  await end(shop, "v2", "ABORT");
  expect((await shop.get("Release", "v2")).status.repairs).toBeUndefined();
  await shop.expectNoTrace();
});

test("edits of the Service and the route take effect, are applied again, and survive the hand-back", async ({
  shop,
}) => {
  await shop.deploy({ replicas: 2 });
  await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  await shop.start("v2", canary(holdAt(10), { router: { httpRoute: { name: "web" } } }));
  await shop.paused("v2");
  const ports = [...service().spec.ports, { name: "admin", port: 81, targetPort: 8081 }];
  const to = [{ name: "web" }];
  const edited = httpRoute([{ on: "new", to }, { to }], { namespace: shop.namespace });
  expect((await shop.apply(service({ spec: { ports } }))).spec.selector).toHaveProperty("pod-template-hash");
  const { spec } = await shop.apply(edited);
  const split = ["web=90 web-canary=10", "web=90 web-canary=10"];
  await eventually(async () => weightsOf(await shop.get("HTTPRoute", "web")).join() === split.join());
  expect(weightsOf(await shop.apply(edited))).toEqual(split);
  expect((await shop.get("Service", "web-canary")).spec.ports).toMatchObject(ports);
  await end(shop, "v2", "PROMOTE");
  expect((await shop.get("HTTPRoute", "web")).spec).toEqual(spec);
  expect((await shop.get("Service", "web")).spec.ports).toMatchObject(ports);
  await shop.expectNoTrace();
});

test("with no mutating admission, a write that would unpin the Service is refused", async ({ shop }) => {
  await chooseWay(shop, "pause");
  await shop.deploy({ replicas: 2 });
  await shop.start("v2", canary(holdAt(100)));
  await shop.paused("v2");
  await expect(shop.apply(service())).rejects.toThrow(/conflict/);
  await expect(shop.apply(service(), { force: true })).rejects.toThrow(/has pinned this Service/);
});

describe.concurrent.for(WAYS)("held by %s", (way) => {
  test("a rejected template ships by no ordinary command, and by the override", async ({ shop }) => {
    await arm(shop, way);
    await shop.apply(web("web:2"));
    await end(shop, await nthRelease(shop, 1), "ABORT");
    await seenRejected(shop);
    const refusal = `baton start deploy/web -n ${shop.namespace}`;
    await expect(kubectl(shop, ["rollout", "resume", "deploy/web"])).rejects.toThrow(refusal);
    for (const write of [
      () => shop.apply(web("web:2", {}, { spec: { paused: false } }), { force: true }),
      () => kubectl(shop, ["replace"], [web("web:2")]),
      () => kubectl(shop, ["replace"], [web("web:2", {}, { spec: { paused: true } })]),
    ]) {
      await (way === "pause" ? expect(write()).rejects.toThrow(refusal) : write());
      expect(await shop.get("Deployment", "web")).toMatchObject({
        metadata: { labels: { "baton.dev/trigger": way, "baton.dev/taken": expect.any(String) } },
        spec: { paused: true },
      });
    }
    await kubectl(shop, ["rollout", "resume", "deploy/web", "--field-manager=baton-override"]);
    await shop.comesToServe(["web:2", "web:2"]);
    expect(await shop.list("Release")).toHaveLength(1);
  });

  test("while a promotion rolls, a revert goes through and any other edit is refused", async ({ shop }) => {
    await arm(shop, way, []);
    await shop.apply(web("web:unready"));
    await eventually(
      () => shop.get("Deployment", "web"),
      ({ metadata }) => metadata.labels["baton.dev/hold"] === "promoted",
    );
    await expect(shop.apply(web("web:3"))).rejects.toThrow(/Make this edit again after: baton wait deploy\/web/);
    await expect(shop.apply(web("web:1", { more: "labels" }))).rejects.toThrow(/only a return/);
    expect((await shop.apply(web("web:1"))).spec.paused).toBeUndefined();
    expect((await shop.ends(await nthRelease(shop, 1), "Aborted")).message).toMatch(/was reverted by user/);
    await atRest(shop, way);
    expect(await shop.image()).toBe("web:1");
    await shop.comesToServe(["web:1", "web:1"]);
  });

  test("a Service whose selector changes with the pods' label stays on the pods that serve", async ({ shop }) => {
    const chart = (version: string) => [
      service({ spec: { selector: { app: "web", version } } }),
      web(`web:${version}`, { version }),
    ];
    const upgrade = async (version: string) => {
      for (const each of chart(version)) await shop.apply(each, { force: way === "pause" });
    };
    const selects = (version: string) =>
      eventually(
        () => shop.get("Service", "web"),
        ({ spec, metadata }) => spec.selector.version === version && !metadata.labels["baton.dev/taken"],
      );
    await arm(shop, way, holdAt(50), chart("1"));
    expect((await shop.apply(chart("2")[0])).spec.selector.version).toBe(way === "admission" ? "1" : "2");
    await upgrade("2");
    await shop.comesToServe(["web:1", "web:1", "web:2", "web:2"]);
    await end(shop, await nthRelease(shop, 1), "ABORT");
    await shop.comesToServe(["web:1", "web:1"]);
    await upgrade("1");
    await selects("1");
    await atRest(shop, way);
    await upgrade("3");
    await end(shop, await nthRelease(shop, 2), "PROMOTE");
    await selects("3");
    await shop.comesToServe(["web:3", "web:3"]);
  });
});

test("admission that stamps every write causes one Release for one edit, and copies have the labels that it demands", async ({
  shop,
}) => {
  const apiVersion = "admissionregistration.k8s.io/v1beta1";
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": shop.namespace } };
  const rule = (group, resources) => ({
    apiGroups: [group],
    apiVersions: ["v1"],
    operations: ["CREATE", "UPDATE"],
    resources,
  });
  const stamp =
    "[JSONPatch{op: 'add', path: '/spec/template/metadata/annotations', value: {'stamp': object.metadata.?resourceVersion.orValue('0')}}]";
  const labels = { "app.kubernetes.io/instance": "shop", "app.kubernetes.io/managed-by": "Helm" };
  const demand = `${JSON.stringify(Object.keys(labels))}.all(key, key in object.metadata.labels)`;
  const metadata = { name: shop.namespace };
  const deployments = rule("apps", ["deployments"]);
  const policies = [
    {
      apiVersion,
      kind: "MutatingAdmissionPolicy",
      metadata,
      spec: {
        reinvocationPolicy: "Never",
        matchConstraints: { namespaceSelector, resourceRules: [deployments] },
        mutations: [{ patchType: "JSONPatch", jsonPatch: { expression: stamp } }],
      },
    },
    { apiVersion, kind: "MutatingAdmissionPolicyBinding", metadata, spec: { policyName: metadata.name } },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingAdmissionPolicy",
      metadata,
      spec: {
        matchConstraints: { namespaceSelector, resourceRules: [deployments, rule("", ["services"])] },
        validations: [{ expression: demand }],
      },
    },
    {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: metadata.name, validationActions: ["Deny"] },
    },
  ];
  for (const each of policies) await shop.kube.create(each);
  const unlabelled = { ...service(), metadata: { name: "web", namespace: shop.namespace } };
  await eventually(() =>
    shop.kube.create(unlabelled, { dryRun: true }).then(
      () => false,
      () => true,
    ),
  );
  const labelled = (object) => ({ ...object, metadata: { ...object.metadata, labels } });
  await arm(shop, "admission", holdAt(50), [service(), web("web:1")].map(labelled), "pause");
  await shop.apply(labelled(web("web:2")));
  await end(shop, await nthRelease(shop, 1), "PROMOTE");
  await atRest(shop, "pause");
  await shop.comesToServe(["web:2", "web:2"]);
  expect(await shop.baton("wait", "deploy/web")).toMatchObject({ code: 0 });
  expect(await shop.list("Release")).toHaveLength(1);
  for (const each of policies) await shop.kube.delete(each);
});

test("a Service that is moved to a port of the new pods alone skips the steps, and says so", async ({ shop }) => {
  const chart = (image: string, name: string) => [
    service({ spec: { ports: [{ port: 80, targetPort: name }] } }),
    web(image, {}, { pod: { containers: [{ name: "app", image, ports: [{ name, containerPort: 8080 }] }] } }),
  ];
  await arm(shop, "admission", holdAt(50), chart("web:1", "http"));
  for (const each of chart("web:2", "web")) await shop.apply(each);
  const { warnings } = await shop.ends(await nthRelease(shop, 1), "Succeeded");
  expect(warnings[0]).toMatch(/no longer reaches stable's pods, as its targetPort fits only the new version/);
});

test("a policy is not Ready until its target exists", async ({ shop }) => {
  expect((await shop.apply(policy([]))).status).toEqual({ observedGeneration: 0 });
  const reason = async () => (await shop.get("ReleasePolicy", "web")).status.conditions?.[0].reason;
  await eventually(async () => (await reason()) === "TargetNotFound");
  await shop.deploy();
  await eventually(async () => (await reason()) === "Valid");
});
