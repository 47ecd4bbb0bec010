import { expect } from "vitest";
import type { Pod } from "../../sandbox/objects.ts";
import { DESIRED_REPLICAS, MAX_REPLICAS } from "../controllers/rollout.ts";
import { deployment, refusal, type Scenario, type TestNamespace } from "./scenario.ts";

const REVISION = "deployment.kubernetes.io/revision";

const waitingFor = (reason: string) => ({ ready: false, state: { waiting: { reason, message: expect.any(String) } } });
const condition = (fields: object) => expect.arrayContaining([expect.objectContaining(fields)]);

const FATES = {
  web: { phase: "Running", podIP: expect.any(String), conditions: condition({ type: "Ready", status: "True" }) },
  slow: { phase: "Running", conditions: condition({ type: "Ready", status: "True" }) },
  unready: { phase: "Running", conditions: condition({ type: "Ready", status: "False" }) },
  missing: { phase: "Pending", containerStatuses: [waitingFor("ImagePullBackOff")] },
  crash: {
    phase: "Running",
    containerStatuses: [{ ...waitingFor("CrashLoopBackOff"), lastState: { terminated: { exitCode: 1 } } }],
  },
  unschedulable: { phase: "Pending", conditions: condition({ type: "PodScheduled", reason: "Unschedulable" }) },
};

/** Waits until the Deployment is observed and its ReplicaSets, by image, have and run these numbers of pods. */
function expectSizes(ns: TestNamespace, expected: Record<string, number>): Promise<void> {
  return ns.eventually(async () => {
    const { metadata, status } = await ns.read("Deployment", "web");
    expect(status.observedGeneration).toBe(metadata.generation);
    const sets = await ns.list("ReplicaSet");
    const sizes = sets.map(({ spec }) => [spec.template.spec.containers[0]?.image, spec.replicas]);
    expect(Object.fromEntries(sizes)).toEqual(expected);
    for (const set of sets) expect(set.status.replicas).toBe(set.spec.replicas);
  });
}

function expectStatus(ns: TestNamespace, status: object, name = "web"): Promise<void> {
  return ns.eventually(async () => expect((await ns.read("Deployment", name)).status).toMatchObject(status));
}

async function runWeb(ns: TestNamespace, replicas: number, spec: object = {}): Promise<void> {
  await ns.create("Deployment", "web", deployment("web:1", { replicas, ...spec }));
  await expectStatus(ns, { availableReplicas: replicas });
}

function edit(ns: TestNamespace, image: string | undefined, spec: object = {}): Promise<unknown> {
  const template = image && { spec: { containers: [{ name: "app", image }] } };
  return ns.change("Deployment", "web", { spec: { template, ...spec } }, {}, "strategic-merge");
}

const controlledBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
  { apiVersion, kind, name, uid, controller: true },
];

/** Runs web:2 in the ReplicaSet web-given, under a paused Deployment that did not make it. */
async function startBeside(ns: TestNamespace, replicas: number): Promise<void> {
  const canary = await ns.create("Deployment", "canary", deployment("web:2", { replicas, paused: true }));
  const labels = { ...canary.spec.template.metadata?.labels, "pod-template-hash": "given" };
  const template = { ...canary.spec.template, metadata: { labels } };
  const spec = { replicas: 0, selector: { matchLabels: labels }, template };
  await ns.create("ReplicaSet", "web-given", { metadata: { labels, ownerReferences: controlledBy(canary) }, spec });
  await expectStatus(ns, { availableReplicas: replicas }, "canary");
}

async function adopt(ns: TestNamespace): Promise<void> {
  const annotations = { [REVISION]: null, [DESIRED_REPLICAS]: "8", [MAX_REPLICAS]: "10" };
  const ownerReferences = controlledBy(await ns.read("Deployment", "web"));
  await ns.change("ReplicaSet", "web-given", { metadata: { annotations, ownerReferences } });
}

export function declareWorkloads(scenario: Scenario): void {
  scenario("a Deployment is given defaults", async (ns) => {
    const { spec } = await ns.create("Deployment", "web", deployment("web:1", { replicas: undefined, paused: false }));
    expect(spec).toMatchObject({
      replicas: 1,
      progressDeadlineSeconds: 600,
      strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%", maxUnavailable: "25%" } },
      template: { spec: { restartPolicy: "Always", containers: [{ imagePullPolicy: "IfNotPresent" }] } },
    });
    expect(spec).not.toHaveProperty("paused");
  });

  scenario("a Deployment's selector must match its template and cannot change", async (ns) => {
    await ns.create("Deployment", "web", deployment("web:1", { replicas: 0 }));
    const relabelled = { spec: { template: { metadata: { labels: { app: "other" } } } } };
    const mismatch = await ns.patch("Deployment", "web", relabelled, { dryRun: "All" });
    expect(mismatch).toMatchObject(refusal(422, "Invalid"));
    expect(mismatch.body).toMatchObject({ details: { causes: [{ field: "spec.template.metadata.labels" }] } });
    const moved = { spec: { ...relabelled.spec, selector: { matchLabels: { app: "other" } } } };
    expect((await ns.patch("Deployment", "web", moved)).body).toMatchObject({
      code: 422,
      message: expect.stringContaining("field is immutable"),
    });
  });

  scenario("a Deployment owns a ReplicaSet, which owns pods", async (ns) => {
    await runWeb(ns, 2, { selector: { matchExpressions: [{ key: "app", operator: "In", values: ["web"] }] } });
    const web = await ns.read("Deployment", "web");
    expect(web.status).toMatchObject({ observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2 });
    expect(web.status.unavailableReplicas).toBeUndefined();
    expect(web.metadata.annotations).toEqual({ [REVISION]: "1" });
    const [set] = await ns.list("ReplicaSet");
    const hash = set?.metadata.labels?.["pod-template-hash"];
    const ownerReferences = [{ kind: "Deployment", uid: web.metadata.uid, controller: true }];
    expect(set?.metadata).toMatchObject({ name: `web-${hash}`, annotations: { [REVISION]: "1" }, ownerReferences });
    const pod = { metadata: { labels: { "pod-template-hash": hash }, ownerReferences: [{ uid: set?.metadata.uid }] } };
    expect(await ns.list("Pod")).toMatchObject([pod, pod]);
  });

  scenario("two Deployments share a selector, and one template gives one hash", async (ns) => {
    await runWeb(ns, 2);
    await ns.create("Deployment", "twin", deployment("web:1", { replicas: 1 }));
    await expectStatus(ns, { readyReplicas: 1 }, "twin");
    const hashes = (await ns.list("Pod")).map(({ metadata }) => metadata.labels?.["pod-template-hash"]);
    expect(hashes).toEqual([hashes[0], hashes[0], hashes[0]]);
  });

  scenario("a ReplicaSet inherits its Deployment's annotations and keeps them", async (ns) => {
    await runWeb(ns, 1);
    for (const mark of ["set", null]) {
      await ns.change("Deployment", "web", { metadata: { annotations: { mark } }, spec: { paused: true } });
      await expectSizes(ns, { "web:1": 1 });
      expect(await ns.list("ReplicaSet")).toMatchObject([{ metadata: { annotations: { mark: "set" } } }]);
    }
  });

  scenario("a new template rolls out, and an old one gets its ReplicaSet back", async (ns) => {
    await runWeb(ns, 4);
    await edit(ns, "web:2");
    await expectSizes(ns, { "web:1": 0, "web:2": 4 });
    await edit(ns, "web:1");
    await expectSizes(ns, { "web:1": 4, "web:2": 0 });
    expect((await ns.read("Deployment", "web")).metadata.annotations?.[REVISION]).toBe("3");
  });

  scenario("a stuck rollout stops at maxSurge and maxUnavailable, and scales in proportion", async (ns) => {
    await runWeb(ns, 5, { strategy: { rollingUpdate: { maxSurge: "30%", maxUnavailable: 1 } } });
    await edit(ns, "web:crash");
    await expectSizes(ns, { "web:1": 4, "web:crash": 3 });
    await expectStatus(ns, { replicas: 7, updatedReplicas: 3, availableReplicas: 4, unavailableReplicas: 3 });
    await edit(ns, undefined, { replicas: 10 });
    await expectSizes(ns, { "web:1": 7, "web:crash": 6 });
  });

  scenario("a fix replaces pods that were never ready", async (ns) => {
    await ns.create("Deployment", "web", deployment("web:crash"));
    await expectSizes(ns, { "web:crash": 2 });
    await edit(ns, "web:2");
    await expectSizes(ns, { "web:crash": 0, "web:2": 2 });
  });

  scenario("Recreate stops every old pod, however the new ones fare", async (ns) => {
    await runWeb(ns, 2, { strategy: { type: "Recreate" } });
    await edit(ns, "web:crash");
    await expectSizes(ns, { "web:1": 0, "web:crash": 2 });
  });

  scenario("a paused Deployment makes no ReplicaSet but follows replicas", async (ns) => {
    await runWeb(ns, 2);
    await edit(ns, "web:2", { paused: true, replicas: 3 });
    await expectSizes(ns, { "web:1": 3 });
    expect((await ns.read("Deployment", "web")).status.updatedReplicas).toBeUndefined();
    await edit(ns, undefined, { paused: false });
    await expectSizes(ns, { "web:1": 0, "web:2": 3 });
  });

  scenario("a paused Deployment comes back from zero on its newest ReplicaSet", async (ns) => {
    await runWeb(ns, 1);
    await edit(ns, "web:2");
    await expectSizes(ns, { "web:1": 0, "web:2": 1 });
    await edit(ns, "web:1");
    await expectSizes(ns, { "web:1": 1, "web:2": 0 });
    await edit(ns, "web:3", { paused: true, replicas: 0 });
    await expectSizes(ns, { "web:1": 0, "web:2": 0 });
    await edit(ns, undefined, { replicas: 1 });
    // Within one second, a real controller tells the newer by its name.
    const age = ({ creationTimestamp, name }: Pod["metadata"]) => creationTimestamp + name;
    const [, newest] = (await ns.list("ReplicaSet")).sort((a, b) => (age(a.metadata) < age(b.metadata) ? -1 : 1));
    await expectSizes(ns, { "web:1": 0, "web:2": 0, [newest?.spec.template.spec.containers[0]?.image ?? ""]: 1 });
  });

  scenario("a paused Deployment with no history loses its old ReplicaSet at zero", async (ns) => {
    await runWeb(ns, 1, { revisionHistoryLimit: 0 });
    await edit(ns, "web:2", { paused: true, replicas: 0 });
    await expectSizes(ns, {});
    await edit(ns, undefined, { replicas: 1 });
    await expectSizes(ns, {});
  });

  scenario("a paused Deployment gives a deleted ReplicaSet's share to the one that is left", async (ns) => {
    await runWeb(ns, 4);
    await edit(ns, "web:crash");
    await expectSizes(ns, { "web:1": 3, "web:crash": 2 });
    await edit(ns, undefined, { paused: true });
    await expectSizes(ns, { "web:1": 3, "web:crash": 2 });
    const stuck = (await ns.list("ReplicaSet")).find(({ spec }) => spec.replicas === 2);
    await ns.delete("ReplicaSet", stuck?.metadata.name ?? "");
    await expectSizes(ns, { "web:1": 4 });
  });

  scenario("a paused Deployment scales a ReplicaSet that it is given, and makes none", async (ns) => {
    await startBeside(ns, 2);
    await ns.change("Deployment", "canary", { spec: { replicas: 3 } });
    await expectStatus(ns, { readyReplicas: 3 }, "canary");
    expect(await ns.list("ReplicaSet")).toMatchObject([{ metadata: { name: "web-given" } }]);
  });

  for (const [given, left] of [
    [4, 6],
    [7, 3],
    [8, 0],
  ] as const) {
    scenario(
      `a paused Deployment of 8 that adopts ${given} ready pods keeps ${left} of its own, and rolls on from there`,
      async (ns) => {
        await runWeb(ns, 8);
        await startBeside(ns, given);
        const pods = (await ns.list("Pod")).filter(({ metadata }) => metadata.name.startsWith("web-given-"));
        await edit(ns, "web:2", { paused: true });
        await adopt(ns);
        await expectSizes(ns, { "web:1": left, "web:2": given });
        await edit(ns, undefined, { paused: false });
        await expectSizes(ns, { "web:1": 0, "web:2": 8 });
        expect((await ns.read("ReplicaSet", "web-given")).metadata.annotations?.[REVISION]).toBe("2");
        for (const { metadata } of pods)
          expect((await ns.read("Pod", metadata.name)).metadata.deletionTimestamp).toBeUndefined();
      },
    );
  }

  scenario(
    "of two ReplicaSets with its template, a Deployment takes the oldest, though it had the other first",
    async (ns) => {
      await startBeside(ns, 1);
      // Ages are in whole seconds.
      for (let tick = 0; tick < 11; tick++) await ns.subject.tick();
      await ns.create("Deployment", "web", deployment("web:2", { replicas: 8 }));
      await expectStatus(ns, { availableReplicas: 8 });
      await adopt(ns);
      await ns.eventually(async () => expect((await ns.read("ReplicaSet", "web-given")).spec.replicas).toBe(8));
    },
  );

  scenario("refused pods show as a ReplicaFailure", async (ns) => {
    await ns.subject.forbidPods(ns.name);
    await ns.create("Deployment", "web", deployment("web:1"));
    const message = expect.stringMatching(/^pods "web-.*" is forbidden: exceeded quota/);
    const conditions = condition({ type: "ReplicaFailure", status: "True", reason: "FailedCreate", message });
    await expectStatus(ns, { conditions });
    expect(await ns.list("ReplicaSet")).toMatchObject([{ status: { replicas: 0, conditions } }]);
  });

  scenario("a pod's images decide its fate", async (ns) => {
    for (const image of Object.keys(FATES))
      await ns.create("Pod", image, { spec: { containers: [{ name: "app", image }] } });
    const initContainers = [{ name: "init", image: "crash" }];
    await ns.create("Pod", "init", { spec: { initContainers, containers: [{ name: "app", image: "web" }] } });
    const init = { phase: "Pending", initContainerStatuses: [waitingFor("CrashLoopBackOff")] };
    for (const [name, status] of Object.entries({ ...FATES, init })) {
      await ns.eventually(async () => expect((await ns.read("Pod", name)).status, name).toMatchObject(status));
    }
  });

  scenario("a deleted pod terminates, goes and is replaced", async (ns) => {
    await runWeb(ns, 1);
    const name = (await ns.list("Pod"))[0]?.metadata.name ?? "";
    expect((await ns.delete("Pod", name)).body).toMatchObject({ metadata: { deletionGracePeriodSeconds: 30 } });
    const replacement = { metadata: { name: expect.not.stringContaining(name) }, status: { phase: "Running" } };
    await ns.eventually(async () => expect(await ns.list("Pod")).toMatchObject([replacement]));
  });
}
