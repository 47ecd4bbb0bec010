import { afterAll, beforeAll, describe, expect, inject, it } from "vitest";
import { install } from "../../infra/kubernetes/install.ts";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { CLUSTERS, Fleet, member } from "../fixtures/fleet.ts";
import { transportFor } from "../sandbox/connect.ts";
import { findPrograms, type Programs } from "../sandbox/programs.ts";
import { type Sandbox, type SandboxAccess, startSandbox } from "../sandbox/sandbox.ts";

const SERVICES = ["web", "api", "worker"];
const LONG = 200_000;

const shared = inject("sandbox") as SandboxAccess;

describe.skipIf(!shared)("a Campaign on three control planes", { timeout: LONG }, () => {
  let own: Sandbox[] = [];
  const open = () => new Fleet([shared, ...own], SERVICES).open();
  const spec = {
    releases: SERVICES.map((name) => member(name)),
    waves: CLUSTERS.map((name) => ({ clusters: [name], bake: 1 })),
  };

  beforeAll(async () => {
    const programs = (await findPrograms()) as Programs;
    own = await Promise.all([startSandbox(programs), startSandbox(programs)]);
    await Promise.all(own.map(({ adminKubeconfig }) => install(new KubeClient(transportFor(adminKubeconfig)))));
  }, LONG);

  afterAll(() => Promise.all(own.map((sandbox) => sandbox.stop())));

  it("holds a wave while its API server is down, and then takes three services through three waves", async () => {
    const fleet = await open();
    const running = fleet.baton(["run", "-f", fleet.file(spec)]);
    await fleet.until(({ stage }) => stage === "release");
    await own[0]?.stopApiServer();

    const { lastObservedAt } = await fleet.until(({ step, clusters }) => step === 1 && clusters[1].trouble);
    const held = await fleet.until((status) => Date.parse(status.lastObservedAt) > Date.parse(lastObservedAt) + 1000);
    expect(held).toMatchObject({ phase: "Progressing", step: 1, message: expect.stringContaining("Waiting for eu") });
    expect(await fleet.shops.us.list("Release")).toEqual([]);

    await own[0]?.startApiServer();
    const { code, stdout, stderr } = await running;
    expect([code, stdout], stderr).toEqual([0, "spring Succeeded: Released to all 3 clusters.\n"]);
    expect(await fleet.versions()).toEqual(["222", "222", "222"]);
    await fleet.expectNoTrace();
    await expect(
      fleet.shops.staging.patch("Campaign", "spring", { spec: { waves: [{ clusters: ["us"] }] } }),
    ).rejects.toThrow("cannot be changed");
  });

  it("returns every cluster to its old version when the last wave fails", async () => {
    const fleet = await open();
    const broken = { change: { images: { app: "api:crash" } }, progressDeadline: 3 };
    const overrides = [{ clusters: ["us"], release: "api", spec: broken }];
    const { code, stdout, stderr } = await fleet.baton([
      "run",
      "-f",
      fleet.file({ ...spec, overrides, onFailure: "rollback" }),
    ]);

    expect(code, stderr).toBe(3);
    expect(stdout).toMatch(/Aborted: In cluster us, api: No progress.*Rolled back in staging, eu\./s);
    expect(await fleet.versions()).toEqual(["111", "111", "111"]);
    await fleet.expectNoTrace();
  });
});
