// The example's healthCheckExprs are CEL, so the API server can evaluate them on the objects of a real release.

import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { deployment, holdAt, service, statefulSet } from "../fixtures/workloads.ts";
import { eventually } from "./harness/eventually.ts";
import { nthRelease, policy } from "./harness/policies.ts";
import type { Shop } from "./harness/shop.ts";
import { testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const EXAMPLE = new URL("../../examples/gitops/flux-kustomization.yaml", import.meta.url);
const { healthCheckExprs } = parse(readFileSync(EXAMPLE, "utf8")).spec;
const ASKER = "flux-health";

/** Has admission refuse a dry run with the first of the expressions that holds, in Flux's order. Gives the way to ask. */
async function healthOf(shop: Shop, workload, onTestFinished): Promise<() => Promise<string>> {
  const check = healthCheckExprs.find(({ kind }) => kind === workload.kind);
  const holds = (state: string) =>
    ["metadata", "spec", "status"].reduce(
      (inner, name) => `[dyn(oldObject).${name}].all(${name}, ${inner})`,
      check[state],
    );
  const rule = { apiGroups: ["apps"], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["*"] };
  const asked = `request.namespace == '${shop.namespace}' && dyn(request.options).?fieldManager.orValue('') == '${ASKER}'`;
  const specs = {
    ValidatingAdmissionPolicy: {
      matchConstraints: { resourceRules: [rule] },
      matchConditions: [{ name: "asked", expression: asked }],
      validations: [
        ...["inProgress", "failed", "current"].map((state) => ({ expression: `!${holds(state)}`, message: state })),
        { expression: "false", message: "inProgress" },
      ],
    },
    ValidatingAdmissionPolicyBinding: { policyName: shop.namespace, validationActions: ["Deny"] },
  };
  for (const [kind, spec] of Object.entries(specs)) {
    const object = { ...KINDS[kind], metadata: { name: shop.namespace }, spec };
    await shop.kube.create(object);
    onTestFinished(() => shop.kube.delete(object));
  }
  const request = { path: shop.path(workload), query: { dryRun: "All", fieldManager: ASKER }, body: {} };
  return async () => {
    const { body } = await shop.transport({ ...request, method: "PATCH", contentType: "application/merge-patch+json" });
    return body.message?.split("denied request: ")[1];
  };
}

test.for([
  ["Deployment", deployment],
  ["StatefulSet", statefulSet],
] as const)("Flux's health check of a %s follows the verdict", async ([kind, manifest], { shop, onTestFinished }) => {
  const apply = (image: string) => shop.apply(manifest({ name: "web", image }));
  await shop.apply(service());
  const health = await healthOf(shop, await apply("web:1"), onTestFinished);
  const becomes = (state: string) => eventually(health, (seen) => seen === state);
  await shop.apply(policy(holdAt(50), { target: { kind, name: "web" }, trigger: "onTemplateChange" }));
  await eventually(
    () => shop.get(kind, "web"),
    ({ metadata }) => metadata.labels?.["baton.dev/trigger"] === "admission",
  );
  await becomes("current");

  for (const [nth, image, command, phase, verdict] of [
    [1, "web:2", "ABORT", "Aborted", "failed"],
    [2, "web:3", "PROMOTE", "Succeeded", "current"],
  ] as const) {
    await apply(image);
    expect(await health()).toBe("inProgress");
    const name = await nthRelease(shop, nth);
    await shop.paused(name);
    expect(await health()).toBe("inProgress");
    await shop.command(command, name);
    await shop.ends(name, phase);
    await becomes(verdict);
  }
});
