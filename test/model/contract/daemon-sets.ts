import { expect } from "vitest";
import { removeNode } from "../../sandbox/nodes.ts";
import { TEMPLATE_GENERATION } from "../api/revise.ts";
import {
  daemonSet,
  deletePod,
  edit,
  expectHistory,
  expectPods,
  expectStatus,
  joinNode,
  makeUnready,
  podAt,
  podsIn,
  withDaemonSet,
} from "./in-place.ts";
import { refusal, type Scenario } from "./scenario.ts";

const KIND = "DaemonSet";
const HELD = { updateStrategy: { type: "OnDelete" } };
const rolling = (rollingUpdate: object) => ({ updateStrategy: { type: "RollingUpdate", rollingUpdate } });

export function declareDaemonSets(scenario: Scenario): void {
  scenario("a DaemonSet is given defaults, and keeps rollingUpdate under OnDelete", async (ns) => {
    const { spec } = await ns.create(KIND, "web", daemonSet(ns));
    const rollingUpdate = { maxUnavailable: 1, maxSurge: 0 };
    expect(spec).toMatchObject({ revisionHistoryLimit: 10, ...rolling(rollingUpdate) });
    expect((await ns.change(KIND, "web", { spec: HELD })).spec.updateStrategy).toEqual({
      type: "OnDelete",
      rollingUpdate,
    });
    expect((await ns.create(KIND, "held", daemonSet(ns, HELD))).spec.updateStrategy).toEqual(HELD.updateStrategy);
  });

  scenario("a DaemonSet rolls by maxUnavailable or by maxSurge, and not by both", async (ns) => {
    const post = (limits: object) => ns.post(KIND, "web", daemonSet(ns, rolling(limits)), { dryRun: "All" });
    expect(await post({ maxUnavailable: 0 })).toMatchObject(refusal(422, "Invalid"));
    expect(await post({ maxSurge: "10%" })).toMatchObject(refusal(422, "Invalid"));
    expect((await post({ maxUnavailable: "0%", maxSurge: 1 })).status).toBe(201);
  });

  scenario("the API server counts a DaemonSet's templates in an annotation", async (ns) => {
    await ns.create(KIND, "web", daemonSet(ns));
    await edit(ns, KIND, "2");
    await edit(ns, KIND, undefined, HELD);
    const { metadata } = await ns.change(KIND, "web", { metadata: { annotations: null } });
    expect(metadata).toMatchObject({ generation: 3, annotations: { [TEMPLATE_GENERATION]: "2" } });
  });

  scenario("a DaemonSet's pods carry the bare hash of a revision that holds its template", (ns) =>
    withDaemonSet(ns, {}, async () => {
      const { metadata, spec, status } = await ns.read(KIND, "web");
      const [revision] = await ns.list("ControllerRevision");
      const hash = revision?.metadata.labels?.["controller-revision-hash"];
      const ownerReferences = [{ uid: metadata.uid, controller: true }];
      expect(revision).toMatchObject({
        revision: 1,
        metadata: { name: `web-${hash}`, labels: { app: "web" }, ownerReferences },
      });
      expect(revision?.data).toEqual({ spec: { template: { $patch: "replace", ...spec.template } } });
      const pod = await podAt(ns, "a");
      expect(pod.metadata.labels).toEqual({
        app: "web",
        "controller-revision-hash": hash,
        "pod-template-generation": "1",
      });
      expect(pod.spec.nodeName).toBe(`${ns.name}-a`);
      expect(status).toEqual({
        observedGeneration: 1,
        desiredNumberScheduled: 3,
        currentNumberScheduled: 3,
        updatedNumberScheduled: 3,
        numberMisscheduled: 0,
        numberReady: 3,
        numberAvailable: 3,
      });
    }),
  );

  scenario("under OnDelete a recreated pod and a new node get the new template", (ns) =>
    withDaemonSet(ns, HELD, async () => {
      await edit(ns, KIND, "2");
      await expectPods(ns, "a:1 b:1 c:1");
      await deletePod(ns, "b");
      await joinNode(ns, "d");
      await expectPods(ns, "a:1 b:2 c:1 d:2");
      await expectStatus(ns, KIND, { desiredNumberScheduled: 4, updatedNumberScheduled: 2 });
      await edit(ns, KIND, "1", rolling({}));
      await expectPods(ns, "a:1 b:1 c:1 d:1");
      await expectHistory(ns, { "web:1": 3, "web:2": 2 });
    }),
  );

  scenario(
    "a DaemonSet keeps the pod of a removed node but stops counting it, and leaves one that it no longer selects",
    (ns) =>
      withDaemonSet(ns, {}, async () => {
        await ns.send({ method: "DELETE", path: `/api/v1/nodes/${ns.name}-a` });
        // The removal by itself brings on no sync, and the controller may hear of it after an edit.
        let revisionHistoryLimit = 0;
        await ns.eventually(async () => {
          await edit(ns, KIND, undefined, { revisionHistoryLimit: ++revisionHistoryLimit });
          const { status } = await ns.read(KIND, "web");
          expect(status).toMatchObject({ desiredNumberScheduled: 2, currentNumberScheduled: 2, numberMisscheduled: 0 });
        });
        await expectPods(ns, "a:1 b:1 c:1");
        await removeNode(ns.send, `${ns.name}-a`);
        const relabel = { body: { metadata: { labels: { pool: null } } }, contentType: "application/merge-patch+json" };
        await ns.send({ method: "PATCH", path: `/api/v1/nodes/${ns.name}-b`, ...relabel });
        await expectPods(ns, "c:1");
      }),
  );

  scenario("a DaemonSet rolls within maxUnavailable, rounded up, and replaces outdated pods that are unready", (ns) =>
    withDaemonSet(ns, rolling({ maxUnavailable: "34%" }), async () => {
      await edit(ns, KIND, "unready");
      await expectStatus(ns, KIND, { updatedNumberScheduled: 2, numberAvailable: 1, numberUnavailable: 2 });
      await ns.eventually(async () =>
        expect((await podsIn(ns)).map((pod) => pod.slice(2)).sort()).toEqual(["1", "unready?", "unready?"]),
      );
      await edit(ns, KIND, "1");
      await expectPods(ns, "a:1 b:1 c:1");
    }),
  );

  scenario("an unready pod uses up a DaemonSet's maxUnavailable", (ns) =>
    withDaemonSet(ns, {}, async () => {
      await makeUnready(ns, "c");
      await expectStatus(ns, KIND, { numberReady: 2 });
      await edit(ns, KIND, "unready");
      await expectPods(ns, "a:1 b:1 c:unready?");
    }),
  );

  scenario("a DaemonSet's pod is available only after minReadySeconds", (ns) =>
    withDaemonSet(ns, {}, async () => {
      await edit(ns, KIND, undefined, { minReadySeconds: 3600 });
      await expectStatus(ns, KIND, { numberReady: 3, numberUnavailable: 3 });
    }),
  );

  scenario("a DaemonSet with no history keeps the revisions in use", (ns) =>
    withDaemonSet(ns, { revisionHistoryLimit: 0, ...HELD }, async () => {
      await edit(ns, KIND, "2");
      await edit(ns, KIND, "3");
      await expectHistory(ns, { "web:1": 1, "web:3": 3 });
    }),
  );
}
