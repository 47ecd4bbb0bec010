import { expect, test } from "vitest";
import type { Deployment } from "../../../shared/core/kubernetes/objects.ts";
import {
  type TriggerState,
  templateDigest,
  triggerStateOf,
  withTriggerState,
} from "../../../shared/core/ownership/trigger-labels.ts";
import type { Policy } from "../../../shared/core/policy/policy.ts";
import { standing } from "../../../shared/core/policy/standing.ts";
import { reconcileTrigger, triggerOf } from "../../../shared/core/policy/trigger.ts";
import { deployment } from "../../fixtures/workloads.ts";

const templateOf = (image: string) => deployment({ image }).spec.template;
const policy = { metadata: { name: "web", uid: "p", generation: 1 }, spec: { trigger: "onTemplateChange" } } as Policy;
const HELD: TriggerState = { mode: "admission", pausedBy: "trigger" };

/** A Deployment that holds `image`, with a ReplicaSet of two pods for each of the `running`. */
function workload(image: string, paused: boolean, arming: TriggerState, running = ["web:1"]) {
  const plain = deployment({ image, replicas: 2, spec: { paused: paused || undefined } });
  const pods = 2 * running.length;
  const status = {
    observedGeneration: 1,
    replicas: pods,
    availableReplicas: pods,
    updatedReplicas: running.includes(image) ? 2 : 0,
  };
  const target = withTriggerState(
    { ...plain, metadata: { name: "web", namespace: "shop", uid: "d", generation: 1 }, status },
    arming,
  );
  const replicaSets = running.map((each) => ({
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { name: each, ownerReferences: [{ apiVersion: "apps/v1", kind: "Deployment", name: "web", uid: "d" }] },
    spec: { replicas: 2, template: templateOf(each) },
  }));
  return { target, replicaSets };
}

const swept = (found: ReturnType<typeof workload>, now = 0) =>
  reconcileTrigger({ ...found, policy, mode: "admission", releases: [] }, now);

test("a target in a rollout of its own is not armed", () => {
  expect(swept(workload("web:2", false, {}, ["web:1", "web:2"]))).toEqual([]);
});

test("taking an edit back ends the trigger's pause, and not the owner's", () => {
  const taken = templateDigest(templateOf("web:2"));
  for (const [pausedBy, paused] of [
    ["trigger", undefined],
    [undefined, true],
  ] as const) {
    const found = workload("web:1", true, { mode: "admission", pausedBy, taken });
    for (const [effect] of [swept(found), triggerOf(found.target).disarm(found)]) {
      const target = effect?.object as Deployment;
      expect(target.spec.paused).toBe(paused);
      expect(triggerStateOf(target).taken).toBeUndefined();
    }
  }
});

test("two sweeps that see one edit come to one Release", () => {
  const [first, second] = [0, 60_000].map((now) => swept(workload("web:2", true, HELD), now)[0]);
  expect(first?.verb).toBe("start");
  expect(second?.object.metadata.name).toBe(first?.object.metadata.name);
});

test("an earlier success is no verdict on an edit that has no Release yet", () => {
  const earlier = {
    metadata: { name: "v1" },
    spec: { target: { name: "web" } },
    status: { stage: "done", phase: "Succeeded" },
  };
  expect(standing(workload("web:2", true, HELD).target, [earlier as never], policy).kind).toBe("awaiting");
});

test("a target with no Release is settled only if a policy says that none need come", () => {
  const { target } = workload("web:1", false, {});
  expect(standing(target, [], policy).kind).toBe("settled");
  expect(standing(target, []).kind).toBe("unreleased");
});

test("a Release is no verdict on a template that it never saw", () => {
  const [first, second] = ["web:1", "web:2"].map((image) => workload(image, false, {}).target);
  const templates = { stable: {}, next: first.spec.template };
  const done = {
    metadata: { name: "r" },
    spec: { target: { name: "web" } },
    status: { stage: "done", phase: "Succeeded", templates },
  };
  expect(standing(first, [done as never]).kind).toBe("release");
  expect(standing(second, [done as never]).kind).not.toBe("release");
});
