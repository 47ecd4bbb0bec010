import { describe, expect } from "vitest";
import { deployment, statefulSet } from "../fixtures/workloads.ts";
import { startTestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { atRest, nthRelease, policy } from "./harness/policies.ts";
import { sandbox, testWithoutEngine } from "./harness/test.ts";

// A suite of its own, so that it ends before the next test starts an engine.
describe("admission alone", () => {
  testWithoutEngine()(
    "an edit of a StatefulSet that Baton holds by OnDelete keeps that hold, and its owner's strategy",
    async ({ shop }) => {
      const annotations = { "baton.dev/update-strategy": '{"type":"RollingUpdate"}' };
      const held = statefulSet({ spec: { updateStrategy: { type: "OnDelete" } } });
      await shop.apply({
        ...held,
        metadata: { name: "db", labels: { "baton.dev/trigger": "admission" }, annotations },
      });
      const edited = await shop.patch("StatefulSet", "db", {
        spec: { template: { metadata: { annotations: { a: "b" } } } },
      });
      expect([edited.spec.updateStrategy, edited.metadata.annotations]).toEqual([{ type: "OnDelete" }, annotations]);
    },
  );
});

testWithoutEngine()(
  "an edit is held before any engine has armed its target, and a later one needs no sweep",
  async ({ shop }) => {
    await shop.deploy({ replicas: 2 });
    await shop.apply(policy([], { trigger: "onTemplateChange" }));
    const edit = (image: string, dryRun = {}) => {
      const body = deployment({ replicas: 2, image });
      const query = { fieldManager: "user", ...dryRun };
      return shop.transport({
        method: "PATCH",
        path: shop.path(body),
        query,
        body,
        contentType: "application/apply-patch+yaml",
      });
    };
    // The API server reads policies from a cache of its own.
    await eventually(
      () => edit("web:2", { dryRun: "All" }),
      ({ body }) => body.spec.paused,
    );
    expect((await edit("web:2")).body).toMatchObject({ spec: { paused: true } });

    const engine = await startTestEngine(sandbox.engineKubeconfig, {}, {}, 3_600_000);
    try {
      await shop.ends(await nthRelease(shop, 1), "Succeeded");
      await atRest(shop, "admission");
      await edit("web:3");
      await shop.ends(await nthRelease(shop, 2), "Succeeded");
      expect(await shop.image()).toBe("web:3");
    } finally {
      await engine.stop();
    }
  },
);
