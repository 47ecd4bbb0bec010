import { expect } from "vitest";
import { edit, expectPods, expectStatus, makeUnready, podAt, runStatefulSet, withDaemonSet } from "./in-place.ts";
import { refusal, type Scenario, type TestNamespace } from "./scenario.ts";

const KIND = "PodDisruptionBudget";
const selector = { matchLabels: { app: "web" } };
const REFUSED = refusal(429, "TooManyRequests");

async function protect(ns: TestNamespace, spec: object, status: object): Promise<void> {
  await ns.create(KIND, "web", { spec: { selector, ...spec } });
  await expectStatus(ns, KIND, status);
}

export function declareDisruptions(scenario: Scenario): void {
  scenario("an eviction deletes a pod, if its preconditions hold", async (ns) => {
    await runStatefulSet(ns, 1);
    const { uid } = (await podAt(ns, "0")).metadata;
    expect(await ns.evict("web-9")).toMatchObject(refusal(404, "NotFound"));
    expect(await ns.evict("web-0", { preconditions: { uid: "other" } })).toMatchObject(refusal(409, "Conflict"));
    expect(await ns.evict("web-0", { preconditions: { resourceVersion: "1" } })).toMatchObject(
      refusal(409, "Conflict"),
    );
    expect((await ns.evict("web-0", { dryRun: ["All"] })).status).toBe(201);
    await expectPods(ns, "0:1");
    expect((await podAt(ns, "0")).metadata.uid).toBe(uid);
    expect(await ns.evict("web-0", { preconditions: { uid } })).toMatchObject({
      status: 201,
      body: { status: "Success" },
    });
    await expectPods(ns, "0:1");
    expect((await podAt(ns, "0")).metadata.uid).not.toBe(uid);
  });

  scenario("a budget grants as many evictions as it has room for", async (ns) => {
    await runStatefulSet(ns, 3, { updateStrategy: { type: "OnDelete" } });
    await protect(
      ns,
      { maxUnavailable: "10%" },
      { expectedPods: 3, desiredHealthy: 2, currentHealthy: 3, disruptionsAllowed: 1 },
    );
    await edit(ns, "StatefulSet", "unready");
    expect((await ns.evict("web-2")).status).toBe(201);
    expect(await ns.evict("web-1")).toMatchObject(REFUSED);
    await expectPods(ns, "0:1 1:1 2:unready?");
    await expectStatus(ns, KIND, {
      currentHealthy: 2,
      disruptionsAllowed: 0,
      conditions: [{ reason: "InsufficientPods" }],
    });
    const causes = [
      { reason: "DisruptionBudget", message: "The disruption budget web needs 2 healthy pods and has 2 currently" },
    ];
    expect((await ns.evict("web-1")).body).toMatchObject({ details: { causes } });
    expect((await ns.evict("web-2")).status).toBe(201);
  });

  scenario("a budget that is not met protects an unready pod too, unless it says AlwaysAllow", async (ns) => {
    await runStatefulSet(ns, 2);
    await makeUnready(ns, "1");
    await protect(ns, { minAvailable: 2 }, { currentHealthy: 1 });
    expect(await ns.evict("web-1")).toMatchObject(REFUSED);
    await ns.change(KIND, "web", { spec: { unhealthyPodEvictionPolicy: "AlwaysAllow" } });
    expect((await ns.evict("web-1")).status).toBe(201);
  });

  scenario("an eviction whose precondition fails has used the budget", async (ns) => {
    await runStatefulSet(ns, 2);
    await protect(ns, { minAvailable: "50%" }, { disruptionsAllowed: 1 });
    expect((await ns.evict("web-1", { preconditions: { uid: "other" } })).status).toBe(409);
    await expectStatus(ns, KIND, {
      currentHealthy: 1,
      disruptionsAllowed: 0,
      disruptedPods: { "web-1": expect.any(String) },
    });
  });

  scenario("a pod under two budgets cannot be evicted", async (ns) => {
    await runStatefulSet(ns, 1);
    await protect(ns, { minAvailable: 0 }, { disruptionsAllowed: 1 });
    await ns.create(KIND, "second", { spec: { selector, minAvailable: 0 } });
    expect(await ns.evict("web-0")).toMatchObject({
      status: 500,
      body: { message: expect.stringContaining("more than one") },
    });
  });

  scenario("a rolling update asks no budget", async (ns) => {
    await runStatefulSet(ns, 2);
    await protect(ns, { maxUnavailable: 0 }, { disruptionsAllowed: 0, desiredHealthy: 2 });
    await edit(ns, "StatefulSet", "2");
    await expectPods(ns, "0:2 1:2");
  });

  scenario("a DaemonSet's budget works only with a number for minAvailable", (ns) =>
    withDaemonSet(ns, {}, async () => {
      await ns.create(KIND, "web", { spec: { selector, maxUnavailable: 1 } });
      await ns.eventually(async () => {
        const { status } = await ns.read(KIND, "web");
        const failed = { reason: "SyncFailed", message: expect.stringContaining("scale subresource") };
        expect(status).toMatchObject({ disruptionsAllowed: 0, conditions: [failed] });
        expect(status.observedGeneration).toBeUndefined();
      });
      const { name } = (await podAt(ns, "a")).metadata;
      expect(await ns.evict(name)).toMatchObject(REFUSED);
      await ns.change(KIND, "web", { spec: { maxUnavailable: null, minAvailable: 2 } });
      await expectStatus(ns, KIND, { expectedPods: 3, disruptionsAllowed: 1 });
      expect((await ns.evict(name)).status).toBe(201);
    }),
  );
}
