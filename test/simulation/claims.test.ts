import { expect, test } from "vitest";
import { putVersion } from "./actors/developer.ts";
import { canaryWeight } from "./checkers/traffic.ts";
import { versionOf } from "./scenarios/manifests.ts";
import { Script } from "./script.ts";

const HOLD = [{ setWeight: 20 }, { pause: {} }];

test("a refusal in stage claim ends at the deadline", async () => {
  const script = new Script();
  script.start(HOLD, { progressDeadline: "1m" });
  await script.until(() => script.app.releases.length > 0);
  const { site } = script.app;
  const serve = site.serve.bind(site);
  site.serve = (request) => (/replicasets/.test(request.path) ? { status: 403, body: "forbidden" } : serve(request));
  expect(await script.finish()).toMatchObject({ phase: "Aborted", message: expect.stringMatching(/1m.*forbidden/) });
});

test("a rollout whose pods never pass their probe counts as stuck at the deadline", async () => {
  const script = new Script({ replicas: 4 });
  putVersion(script.app, script.app.newVersion("unready"));
  script.start([{ setWeight: 20 }], { progressDeadline: "1m" });
  await script.until((status) => /finish a rollout of its own/.test(status?.message ?? ""));
  const { phase, templates } = (await script.finish()) ?? {};
  expect([phase, versionOf(templates?.stable), versionOf(script.app.target)]).toEqual(["Succeeded", "v1", "v3"]);
});

test("80 PAUSEs behind an ABORT do not hold its traffic back", async () => {
  const script = new Script({ router: "httpRoute" });
  script.start(HOLD);
  await script.until((status) => status?.phase === "Paused");
  const sent = script.sim.time.now;
  script.send("ABORT");
  for (let count = 1; count <= 80; count++) script.sim.time.after(40 + 10 * count, () => script.send("PAUSE"));
  await script.until(() => canaryWeight(script.app.route) === 0);
  expect(script.sim.time.now - sent).toBeLessThan(500);
  expect((await script.finish())?.phase).toBe("Aborted");
});
