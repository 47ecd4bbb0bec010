import { expect } from "vitest";
import { deployment } from "../fixtures/workloads.ts";
import { startTestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { atRest, nthRelease, policy } from "./harness/policies.ts";
import { sandbox, testWithoutEngine } from "./harness/test.ts";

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
