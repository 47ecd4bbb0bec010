import { expect } from "vitest";
import type { Scenario, TestNamespace } from "./scenario.ts";

function job(image: string, more: object = {}) {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "test", image }] } };
  return { spec: { backoffLimit: 0, template, ...more } };
}

function expectEnding(ns: TestNamespace, name: string, ending: object): Promise<void> {
  return ns.eventually(async () =>
    expect((await ns.read("Job", name)).status.conditions).toContainEqual(
      expect.objectContaining({ ...ending, status: "True" }),
    ),
  );
}

export function declareJobs(scenario: Scenario): void {
  scenario("a suspended Job has no pod until it is resumed, and its pod goes with it", async (ns) => {
    const { metadata } = await ns.create("Job", "held", job("test", { suspend: true }));
    await ns.create("Job", "later", job("test"));
    await expectEnding(ns, "later", { type: "Complete" });
    const pods = () => ns.list("Pod", { labelSelector: `batch.kubernetes.io/controller-uid=${metadata.uid}` });
    expect(await pods()).toEqual([]);
    await ns.change("Job", "held", { spec: { suspend: false } });
    await expectEnding(ns, "held", { type: "Complete" });
    expect(await pods()).toMatchObject([{ status: { phase: "Succeeded" } }]);
    await ns.delete("Job", "held", { propagationPolicy: "Background" });
    await ns.eventually(async () => expect(await pods()).toEqual([]));
  });

  scenario("a Job fails with its pod, which stays", async (ns) => {
    await ns.create("Job", "test", job("crash"));
    await expectEnding(ns, "test", { type: "Failed", reason: "BackoffLimitExceeded" });
    expect(await ns.list("Pod")).toMatchObject([{ status: { phase: "Failed" } }]);
  });

  scenario("a Job fails at its deadline, and its pod is deleted", async (ns) => {
    await ns.create("Job", "test", job("missing", { activeDeadlineSeconds: 2 }));
    await expectEnding(ns, "test", { type: "Failed", reason: "DeadlineExceeded" });
    await ns.eventually(async () => expect(await ns.list("Pod")).toEqual([]));
  });
}
