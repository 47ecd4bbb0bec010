// A StatefulSet's maxUnavailable exists only behind a feature gate, which the shared control plane has off.

import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { holdAt, service, statefulSet } from "../fixtures/workloads.ts";
import { startTestEngine, type TestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { tags, watchReady } from "./harness/in-place.ts";
import { ownCluster } from "./harness/own-cluster.ts";
import { nthRelease, policy } from "./harness/policies.ts";
import { Shop } from "./harness/shop.ts";
import { sandbox } from "./harness/test.ts";

const GATE = ["--feature-gates=MaxUnavailableStatefulSet=true"];

describe.skipIf(!sandbox)("where a StatefulSet can have a maxUnavailable", () => {
  const own = ownCluster({ apiServerFlags: GATE, controllerManagerFlags: GATE });
  let engine: TestEngine;
  beforeAll(async () => {
    expect(await own.admin("install")).toMatchObject({ code: 0 });
    engine = await startTestEngine(own.sandbox.engineKubeconfig);
  });
  afterAll(() => engine?.stop());

  test.concurrent.for([
    ["Parallel", undefined, 1],
    ["Parallel", 2, 2],
    ["Parallel", "50%", 3],
    ["OrderedReady", 2, 2],
  ] as const)(
    "%s with %s keeps it through applies, and has at most %i pods down",
    async ([order, maxUnavailable, most]) => {
      const shop = await new Shop(own.sandbox, engine).open();
      const spec = { podManagementPolicy: order, updateStrategy: { rollingUpdate: { maxUnavailable } } };
      const apply = (image: string) => shop.apply(statefulSet({ image, replicas: 6, spec }));
      const until = (holds) => eventually(() => shop.get("StatefulSet", "db"), holds);
      await shop.apply(service({ name: "db", spec: { clusterIP: "None" } }));
      const { updateStrategy } = (await apply("db:1")).spec;
      expect(updateStrategy.rollingUpdate.maxUnavailable).toBe(maxUnavailable ?? 1);
      await until(({ status }) => status.availableReplicas === 6);
      await shop.apply(
        policy(holdAt(50), { target: { kind: "StatefulSet", name: "db" }, trigger: "onTemplateChange" }),
      );
      await until(({ metadata }) => metadata.labels?.["baton.dev/trigger"] === "admission");
      const fewestReady = await watchReady(shop);

      for (const [nth, image, paused, command, phase, ended] of [
        [1, "db:2", "1 1 1 2 2 2", "ABORT", "Aborted", "1 1 1 1 1 1"],
        [2, "db:3", "1 1 1 3 3 3", "PROMOTE", "Succeeded", "3 3 3 3 3 3"],
      ] as const) {
        const held = (await apply(image)).spec.updateStrategy.rollingUpdate;
        expect([held.maxUnavailable, held.partition > 6]).toEqual([maxUnavailable ?? 1, true]);
        const name = await nthRelease(shop, nth);
        await shop.paused(name);
        await apply(image);
        expect(await tags(shop)).toBe(paused);
        await shop.command(command, name);
        await shop.ends(name, phase);
        expect(await tags(shop)).toBe(ended);
      }
      expect(await fewestReady()).toBe(6 - most);
      await shop.delete("ReleasePolicy", "web");
      expect((await until(({ metadata }) => !metadata.labels)).spec.updateStrategy).toEqual(updateStrategy);
    },
  );
});
