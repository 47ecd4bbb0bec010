import { expect } from "vitest";
import { availableAt } from "../kinds.ts";
import {
  deletePod,
  edit,
  expectHistory,
  expectPods,
  expectStatus,
  makeUnready,
  ON_DELETE,
  partition,
  podAt,
  runStatefulSet,
} from "./in-place.ts";
import { deployment, refusal, type Scenario, type TestNamespace } from "./scenario.ts";

const KIND = "StatefulSet";
const HELD = partition(2 ** 31 - 1);
const PARALLEL = { podManagementPolicy: "Parallel" };

async function expectUpdateIsCurrent(ns: TestNamespace, expected: boolean): Promise<void> {
  await ns.eventually(async () => {
    const { status } = await ns.read(KIND, "web");
    expect(status.currentRevision === status.updateRevision).toBe(expected);
  });
}

export function declareStatefulSets(scenario: Scenario): void {
  declareApi(scenario);
  declareRevisions(scenario);
  declareRollouts(scenario);
}

function declareApi(scenario: Scenario): void {
  scenario("a StatefulSet is given defaults, but no rollingUpdate beside a type", async (ns) => {
    const make = (spec: object) => ns.create(KIND, "web", deployment("web:1", spec), { dryRun: "All" });
    const { spec, status } = await make({ replicas: undefined });
    expect(spec).toMatchObject({
      replicas: 1,
      podManagementPolicy: "OrderedReady",
      revisionHistoryLimit: 10,
      ...partition(0),
    });
    expect(status).toEqual({ replicas: 0, availableReplicas: 0 });
    const stored = async (updateStrategy: object) => (await make({ updateStrategy })).spec.updateStrategy;
    expect(await stored({ type: "RollingUpdate" })).toEqual({ type: "RollingUpdate" });
    expect(await stored({ type: "OnDelete" })).toEqual({ type: "OnDelete" });
    expect({ updateStrategy: await stored({ rollingUpdate: { maxUnavailable: 2 } }) }).toEqual(partition(0));
  });

  scenario("a StatefulSet's strategy is validated, and its policy cannot change", async (ns) => {
    await ns.create(KIND, "web", deployment("web:1", { replicas: 0 }));
    const flaws = {
      "spec.updateStrategy.rollingUpdate": { updateStrategy: { type: "OnDelete" } },
      "spec.updateStrategy.rollingUpdate.partition": partition(-1),
      "spec.updateStrategy": { updateStrategy: { type: "Recreate" } },
      spec: PARALLEL,
    };
    for (const [field, spec] of Object.entries(flaws)) {
      const reply = await ns.patch(KIND, "web", { spec });
      expect(reply).toMatchObject(refusal(422, "Invalid"));
      expect(reply.body).toMatchObject({ details: { causes: [{ field }] } });
    }
  });

  scenario("a StatefulSet's annotations start no generation", async (ns) => {
    await ns.create(KIND, "web", deployment("web:1", { replicas: 0 }));
    expect((await ns.change(KIND, "web", { metadata: { annotations: { a: "b" } } })).metadata.generation).toBe(1);
  });

  scenario("a StatefulSet's volume claims outlast its pods", async (ns) => {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
    await runStatefulSet(ns, 2, { volumeClaimTemplates: [{ metadata: { name: "data" }, spec }] });
    await edit(ns, KIND, "2", { replicas: 1 });
    await expectPods(ns, "0:2");
    const claims = await ns.list("PersistentVolumeClaim");
    expect(claims.map(({ metadata }) => metadata.name)).toEqual(["data-web-0", "data-web-1"]);
  });
}

function declareRevisions(scenario: Scenario): void {
  scenario("a StatefulSet's pods carry the name of a revision that holds its template", async (ns) => {
    await runStatefulSet(ns, 1);
    const { metadata, spec, status } = await ns.read(KIND, "web");
    const [revision] = await ns.list("ControllerRevision");
    const name = `web-${revision?.metadata.labels?.["controller.kubernetes.io/hash"]}`;
    const ownerReferences = [{ uid: metadata.uid, controller: true }];
    expect(revision).toMatchObject({ revision: 1, metadata: { name, labels: { app: "web" }, ownerReferences } });
    expect(revision?.metadata.labels).not.toHaveProperty("controller-revision-hash");
    expect(revision?.data).toEqual({ spec: { template: { $patch: "replace", ...spec.template } } });
    expect(status).toMatchObject({
      currentRevision: name,
      updateRevision: name,
      currentReplicas: 1,
      updatedReplicas: 1,
    });
    expect((await ns.read("Pod", "web-0")).metadata.labels).toEqual({
      app: "web",
      "controller-revision-hash": name,
      "apps.kubernetes.io/pod-index": "0",
      "statefulset.kubernetes.io/pod-name": "web-0",
    });
  });

  scenario("a StatefulSet renumbers a revision that comes back", async (ns) => {
    await runStatefulSet(ns, 1, HELD);
    await edit(ns, KIND, "2");
    await edit(ns, KIND, "1");
    await expectHistory(ns, { "web:1": 3, "web:2": 2 });
    await expectUpdateIsCurrent(ns, true);
  });

  scenario("a StatefulSet with no history keeps the revisions in use", async (ns) => {
    await runStatefulSet(ns, 2, { revisionHistoryLimit: 0, ...partition(1) });
    await edit(ns, KIND, "2");
    await expectPods(ns, "0:1 1:2");
    await edit(ns, KIND, "3", HELD);
    await edit(ns, KIND, "4");
    await expectHistory(ns, { "web:1": 1, "web:2": 2, "web:4": 4 });
  });

  scenario("a held template becomes current at 0 replicas", async (ns) => {
    await runStatefulSet(ns, 1, HELD);
    await edit(ns, KIND, "2", { replicas: 0 });
    await expectUpdateIsCurrent(ns, true);
    await edit(ns, KIND, undefined, { replicas: 1 });
    await expectPods(ns, "0:2");
  });

  scenario("under OnDelete only a deleted pod is updated, and currentRevision goes stale", async (ns) => {
    await runStatefulSet(ns, 1, { updateStrategy: { type: "OnDelete" } });
    await edit(ns, KIND, "2");
    await expectPods(ns, "0:1");
    await deletePod(ns, "0");
    await expectPods(ns, "0:2");
    await expectUpdateIsCurrent(ns, false);
    await edit(ns, KIND, "3", HELD);
    await deletePod(ns, "0");
    await expectPods(ns, "0:1");
  });

  scenario("a partition makes the revision of pods that are all updated current", async (ns) => {
    await runStatefulSet(ns, 1);
    await edit(ns, KIND, "2", ON_DELETE);
    await deletePod(ns, "0");
    await expectPods(ns, "0:2");
    await edit(ns, KIND, undefined, HELD);
    await expectUpdateIsCurrent(ns, true);
  });
}

function declareRollouts(scenario: Scenario): void {
  scenario(
    "a partition counts from ordinals.start, and a pod below it comes back on the current revision",
    async (ns) => {
      await runStatefulSet(ns, 3, { ordinals: { start: 5 }, ...partition(2) });
      await edit(ns, KIND, "2");
      await expectPods(ns, "5:1 6:1 7:2");
      await expectStatus(ns, KIND, { currentReplicas: 2, updatedReplicas: 1 });
      await deletePod(ns, "6");
      await expectPods(ns, "5:1 6:1 7:2");
      await edit(ns, KIND, undefined, { replicas: 4 });
      await expectPods(ns, "5:1 6:1 7:2 8:2");
      await edit(ns, KIND, undefined, HELD);
      await deletePod(ns, "7");
      await expectPods(ns, "5:1 6:1 7:1 8:2");
      await edit(ns, KIND, undefined, partition(0));
      await expectPods(ns, "5:2 6:2 7:2 8:2");
      await expectUpdateIsCurrent(ns, true);
    },
  );

  scenario("with no rollingUpdate, the count of current pods stands for the partition", async (ns) => {
    await runStatefulSet(ns, 2, { updateStrategy: { type: "RollingUpdate" } });
    await edit(ns, KIND, "2");
    await expectPods(ns, "0:2 1:2");
  });

  scenario("a revision whose pods are not ready does not become current", async (ns) => {
    await runStatefulSet(ns, 1);
    await edit(ns, KIND, "unready");
    await expectPods(ns, "0:unready?");
    await expectUpdateIsCurrent(ns, false);
  });

  scenario("OrderedReady stays behind an unready pod until that is deleted", async (ns) => {
    await runStatefulSet(ns, 2);
    await edit(ns, KIND, "unready");
    await expectPods(ns, "0:1 1:unready?");
    await edit(ns, KIND, "1", { replicas: 3 });
    await expectPods(ns, "0:1 1:unready?");
    await deletePod(ns, "1");
    await expectPods(ns, "0:1 1:1 2:1");
  });

  scenario("Parallel replaces an unready pod when the template is put back", async (ns) => {
    await runStatefulSet(ns, 2, PARALLEL);
    await edit(ns, KIND, "unready");
    await expectPods(ns, "0:1 1:unready?");
    await edit(ns, KIND, "1");
    await expectPods(ns, "0:1 1:1");
  });

  scenario("Parallel rolls past an unready pod below, and OrderedReady neither rolls nor shrinks", async (ns) => {
    await runStatefulSet(ns, 3, partition(1));
    await makeUnready(ns, "0");
    await expectStatus(ns, KIND, { readyReplicas: 2 });
    await edit(ns, KIND, "2", { replicas: 2 });
    await expectPods(ns, "0:1? 1:1 2:1");
    await ns.delete(KIND, "web");
    await expectPods(ns, "");
    await runStatefulSet(ns, 3, { ...partition(1), ...PARALLEL });
    await makeUnready(ns, "0");
    await edit(ns, KIND, "2", { replicas: 2 });
    await expectPods(ns, "0:1? 1:2");
  });

  scenario("a StatefulSet waits minReadySeconds before the next pod", async (ns) => {
    await runStatefulSet(ns, 2, PARALLEL);
    await edit(ns, KIND, "2", { minReadySeconds: 2 });
    await expectPods(ns, "0:2 1:2");
    const [first, second] = [await podAt(ns, "1"), await podAt(ns, "0")];
    expect(Date.parse(second.metadata.creationTimestamp)).toBeGreaterThanOrEqual(availableAt(first, 2));
    await edit(ns, KIND, undefined, { minReadySeconds: 3600 });
    await expectStatus(ns, KIND, { readyReplicas: 2, availableReplicas: 0 });
  });
}
