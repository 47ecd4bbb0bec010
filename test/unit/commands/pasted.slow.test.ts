import { expect, onTestFinished, test } from "vitest";
import { splitAtSuggestions } from "../../../shared/core/model/suggestions.ts";
import { startTestEngine } from "../../e2e/harness/engine.ts";
import { runBaton } from "../../fixtures/cli.ts";
import { CLUSTERS, Fleet, member } from "../../fixtures/fleet.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import { ModelCluster } from "../../model/cluster.ts";
import { serveModel } from "../../model/serve.ts";

/** A paused Release `v2` in the default cluster and another in eu, so that a careless command has a wrong one to hit. */
async function twins(clusters: object) {
  const models = await Promise.all(CLUSTERS.map(() => serveModel(new ModelCluster({ now: Date.now }))));
  const accesses = models.map(({ kubeconfig }) => ({ adminKubeconfig: kubeconfig, engineKubeconfig: kubeconfig }));
  const fleet = await new Fleet(accesses, ["web"]).open();
  const engine = await startTestEngine(fleet.kubeconfig, { clusters });
  onTestFinished(async () => {
    await engine.stop();
    await Promise.all(models.map((model) => model.stop()));
  });
  const queue = { BATON_QUEUE_URL: engine.queueUrl };
  const file = fleet.shops.eu.releaseFile("v2", member("web", {}, [...holdAt(50), { pause: {} }]).spec);
  for (const cluster of ["staging", "eu"] as const) {
    expect((await fleet.baton(["start", "-f", file, "--cluster", cluster], queue)).code).toBe(0);
    await fleet.shops[cluster].paused("v2");
  }
  const paste = async (text: string, env = {}) => {
    const command = splitAtSuggestions(text)[1] ?? "";
    const { code, stderr } = await runBaton(command.split(" ").slice(1), { KUBECONFIG: fleet.kubeconfig, ...env });
    expect(code, `${command}: ${stderr}`).toBe(0);
  };
  return { fleet, queue, paste };
}

const CONFIGURED = { staging: { context: "staging", default: true }, eu: { context: "eu" } };

test("the command in a status reaches that Release, and not its twin in the default cluster", async () => {
  const { fleet, queue, paste } = await twins(CONFIGURED);
  const { status } = await fleet.shops.eu.get("Release", "v2");
  expect(status.progress).toBe("2/3");
  await paste(status.message, queue);
  await fleet.shops.eu.paused("v2", 2);
  expect((await fleet.shops.staging.get("Release", "v2")).status.step).toBe(1);
});

test("a command that the terminal shows works there as it is, with no queue and a kubeconfig given by flag", async () => {
  const { fleet, paste } = await twins(CONFIGURED);
  const flags = ["--context", "eu", "--kubeconfig", fleet.kubeconfig, "-n", fleet.namespace];
  const { stdout } = await runBaton(["status", "v2", ...flags], {});
  await paste(stdout, { KUBECONFIG: undefined });
  expect((await fleet.shops.eu.get("Release", "v2")).status.history).toContainEqual(
    expect.objectContaining({ action: "PROMOTE", result: "applied" }),
  );
  expect((await fleet.shops.staging.get("Release", "v2")).status.step).toBe(1);
});
