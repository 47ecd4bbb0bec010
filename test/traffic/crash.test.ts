import { expect } from "vitest";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { holdAt } from "../fixtures/workloads.ts";
import { ROUTED, releaseOf } from "./harness/manifests.ts";
import { testWithApp } from "./harness/test.ts";

const test = testWithApp();

test("the engine is killed in the middle of a shift, and again while it drains", async ({ app, engine }) => {
  const traffic = await app.serve({ replicas: 2 });
  await app.start("v2", releaseOf("v2", [...holdAt(10), { setWeight: 90 }], ROUTED));
  await app.paused("v2", 1);

  // A rule that does not resolve, on a path with no traffic, keeps the shift between its write and its verification.
  const editRules = async (edit) => {
    const { spec } = await app.get("HTTPRoute", "web");
    await app.patch("HTTPRoute", "web", { spec: { rules: edit(spec.rules) } });
  };
  const dangling = { matches: [{ path: { value: "/unused" } }], backendRefs: [{ name: "absent", port: 80 }] };
  await editRules((rules) => [...rules, dangling]);
  await app.baton("promote", "v2");
  await app.until("v2", ({ stage, message }) => stage === "shift" && message.includes("ResolvedRefs=False"));
  await engine.kill();
  await editRules((rules) => rules.slice(0, -1));
  await traffic.expectShare(traffic.gateway, "v2", 90);

  await engine.start();
  await app.until("v2", ({ stage }) => stage === "drain");
  await engine.kill();
  await engine.start();
  await app.ends("v2", "Succeeded");
  await traffic.expectOnly("v2");
  await traffic.expectNoLoss();
});

test.for(["finished", "aborted"])(
  "the engine is killed with the canary half handed over, which is then %s",
  async (end, { app, engine }) => {
    const traffic = await app.serve({ replicas: 4 });
    await app.start("v2", releaseOf("v2", holdAt(50), ROUTED));
    const { claim } = await app.paused("v2", 1);
    // A policy that refuses the unpause keeps the hand-over between its last two writes.
    const api = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: app.namespace } };
    const rule = { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["deployments"] };
    const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": app.namespace } };
    const validations = [{ expression: "object.metadata.?labels[?'baton.dev/hold'].orValue('') != 'promoted'" }];
    const policy = [
      {
        ...api,
        kind: "ValidatingAdmissionPolicy",
        spec: { matchConstraints: { namespaceSelector, resourceRules: [rule] }, validations },
      },
      {
        ...api,
        kind: "ValidatingAdmissionPolicyBinding",
        spec: { policyName: app.namespace, validationActions: ["Deny"] },
      },
    ];
    for (const object of policy) await app.kube.create(object);
    await traffic.expectShare(traffic.gateway, "v2", 50);
    await app.baton("promote", "v2");
    await app.until("v2", ({ message }) => message.includes("The cluster refused"));
    await engine.kill();
    for (const object of policy) await app.kube.delete(object);
    expect((await app.get("Deployment", "web")).spec.paused).toBe(true);
    const sets = await app.kube.list(KINDS.ReplicaSet, { namespace: app.namespace });
    expect(
      sets.find(({ metadata }) => metadata.name === claim.canaryReplicaSet)?.metadata.ownerReferences,
    ).toMatchObject([{ name: "web" }]);

    if (end === "aborted") await app.baton("abort", "v2", "--direct");
    await engine.start();
    await app.ends("v2", end === "aborted" ? "Aborted" : "Succeeded");
    await traffic.expectOnly(end === "aborted" ? "v1" : "v2");
    await traffic.expectNoLoss();
  },
);
