// Safeguards whose mutants few seeds catch, as each takes several rare things at once.

import { expect, test } from "vitest";
import { canaryWeight } from "./checkers/traffic.ts";
import { modelJob } from "./scenarios/analyses.ts";
import { Script } from "./script.ts";

const HOLD = [{ setWeight: 20 }, { pause: {} }];

test("a route that refuses an abort's write does not hold up the route after it", async () => {
  const script = new Script({ router: "httpRoute", beside: "albIngress", besideFirst: true });
  const { app } = script;
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  expect(canaryWeight(app.route)).toBe(0.2);
  const mend = app.site.cluster.admit((_, after, { actor }) =>
    actor === "baton" && after?.kind === "Ingress" ? { status: 422, message: "a policy forbids this" } : undefined,
  );
  script.send("ABORT");
  await script.until((status) => status?.stuck?.refused === true);
  expect(canaryWeight(app.route)).toBe(0);
  mend();
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("a deleted canary Ingress that is made again only after an abort takes no traffic", async () => {
  const script = new Script({ router: "nginxIngress" });
  const { app } = script;
  const copies = () => app.list("Ingress").filter(({ metadata }) => metadata.name !== "web");
  const weights = () =>
    copies().map(({ metadata }) => metadata.annotations["nginx.ingress.kubernetes.io/canary-weight"]);
  script.start(HOLD);
  await script.until((status) => status?.stage === "pause");
  expect(weights()).toEqual(["20"]);
  app.meddle("deletion");
  app.delete(copies()[0]);
  const land = await script.stall(/^POST .*\/ingresses/);
  script.send("ABORT");
  await script.until((status) => status?.abortedAt !== undefined);
  land();
  await script.until(() => copies().length > 0);
  expect(weights()).toEqual(["0"]);
  expect((await script.finish())?.phase).toBe("Aborted");
});

test("a Job whose creation lands after its measurement is over starts no pod", async () => {
  const script = new Script();
  const { app } = script;
  const analysis = { metrics: [{ name: "smoke", ...modelJob("smoke", "good") }] };
  script.start([{ setWeight: 20 }, { analysis }, { pause: {} }]);
  // The claim's dry run of the Job is a POST too.
  await script.until((status) => status?.stage === "analyze");
  const land = await script.stall(/^POST .*\/jobs/);
  await script.until((status) => status?.stage === "pause" && app.list("Job").length === 0);
  land();
  await script.until(() => app.list("Job").length > 0);
  expect(app.list("Job")[0].spec.suspend).toBe(true);
  script.send("PROMOTE");
  expect((await script.finish())?.phase).toBe("Succeeded");
});
