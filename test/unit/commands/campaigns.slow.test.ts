import { describe, expect, it, type TestContext } from "vitest";
import { eventually } from "../../e2e/harness/eventually.ts";
import { scratchFile } from "../../fixtures/cli.ts";
import { CLUSTERS, campaignDocument, Fleet, member } from "../../fixtures/fleet.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import { ModelCluster } from "../../model/cluster.ts";
import { serveModel } from "../../model/serve.ts";
import { edit } from "./steps.ts";

const WAVES = [{ clusters: ["staging"] }, { clusters: ["eu"] }];

async function modelFleet({ onTestFinished }: TestContext) {
  const models = await Promise.all(CLUSTERS.map(() => serveModel(new ModelCluster({ now: Date.now }))));
  onTestFinished(async () => void (await Promise.all(models.map((model) => model.stop()))));
  const accesses = models.map(({ kubeconfig }) => ({ adminKubeconfig: kubeconfig, engineKubeconfig: kubeconfig }));
  return new Fleet(accesses, ["web", "api"]).open();
}

describe.concurrent("a Campaign", { timeout: 120_000 }, () => {
  it("alone promotes its Releases past the barrier, and alone retries them", async (context) => {
    const fleet = await modelFleet(context);
    const releases = [member("web", {}, holdAt(50)), member("api")];
    const running = fleet.baton(["run", "-f", fleet.file({ releases, waves: WAVES, onFailure: "rollback" })]);
    const paused = (all) => all.filter(({ status }) => status?.phase === "Paused").length === 2;
    await eventually(() => fleet.shops.staging.list("Release"), paused);
    const early = await fleet.baton(["promote", "deploy/api", "--direct"]);
    expect(early).toMatchObject({ code: 2, stderr: expect.stringContaining("belongs to Campaign") });
    expect((await fleet.baton(["abort", "deploy/web", "--direct"])).code).toBe(0);
    expect((await running).code).toBe(3);

    const retried = await fleet.baton(["resume", "deploy/api", "--direct"]);
    expect(retried.stderr).toContain(`baton resume campaign/spring -n ${fleet.namespace} --cluster staging`);
    expect(retried.code).toBe(2);
    expect((await fleet.shops.staging.list("Release")).map(({ status }) => status.phase)).toEqual([
      "Aborted",
      "Aborted",
    ]);
  });

  it("says that a version has gone, and discards an edit only when forced", async (context) => {
    const fleet = await modelFleet(context);
    const file = fleet.file({ releases: [member("web"), member("api")], waves: WAVES });
    expect((await fleet.baton(["run", "-f", file])).code).toBe(0);
    expect((await fleet.baton(["wait", "campaign/spring"])).code).toBe(0);
    await edit(fleet.shops.eu, { image: "web:9" });
    expect((await fleet.baton(["rollback", "deploy/api", "--direct"])).code).toBe(0);
    for (const args of [
      ["wait", "campaign/spring"],
      ["run", "-f", file],
    ]) {
      const { code, stdout } = await fleet.baton(args);
      expect(stdout).toMatch(/Rolled back since: api in staging\. Replaced since: web in eu\./);
      expect(code).toBe(3);
    }
    expect((await fleet.baton(["list"])).stdout).toMatch(/campaign\/spring .* RolledBack/);

    const rollBack = (...args: string[]) => fleet.baton(["rollback", "campaign/spring", ...args]);
    const tried = await rollBack("--dry-run");
    expect(tried.stdout).toMatch(/web in staging: brings back web:1\n.*web in eu: is left alone: .*image web:9/s);
    expect((await fleet.versions()).slice(0, 2)).toEqual(["21", "92"]);
    expect(await rollBack("--direct")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Left alone: web in eu \(.*--force/),
    });
    expect((await fleet.versions()).slice(0, 2)).toEqual(["11", "91"]);
    expect((await rollBack("--direct", "--force")).code).toBe(0);
    expect((await fleet.versions()).slice(0, 2)).toEqual(["11", "11"]);
  });

  it.for([
    ["provider", { analysis: { metrics: [{ name: "errors", provider: "numbers", query: "/", max: 1 }] } }],
    ["cluster", { clusters: ["asia"] }],
  ] as const)("is not failed by a machine whose config lacks a %s", async ([lacked, wave], context) => {
    const fleet = await modelFleet(context);
    const document = campaignDocument({ releases: [member("web")], waves: [{ clusters: ["staging"], ...wave }] });
    await fleet.shops.staging.apply(document);
    const config = scratchFile("config.yaml", { clusters: { staging: { context: "staging" } } });
    for (const action of ["pause", "resume"]) {
      const outcome = await fleet.baton([action, "campaign/spring", "--direct", "--config", config]);
      expect(outcome).toMatchObject({ code: 0, stderr: expect.stringContaining(`has no ${lacked}`) });
      expect((await fleet.shops.staging.get("Campaign", "spring")).status.stage).toBe("check");
    }
    expect((await fleet.baton(["abort", "campaign/spring", "--direct", "--config", config])).code).toBe(0);
  });
});
