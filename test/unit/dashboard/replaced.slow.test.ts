import { expect, onTestFinished, test } from "vitest";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { inProd, openStage } from "./stage.ts";

test("the dashboard shows what became of a version, previews and forces a rollback, and survives a broken status", async () => {
  const stage = await openStage();
  onTestFinished(stage.close);
  const engine = await stage.engine();
  for (const app of ["web", "api"]) await stage.start(engine.queueUrl, app, []);
  await Promise.all([stage.reaches("web-v2", "Succeeded"), stage.reaches("api-v2", "Succeeded")]);
  await engine.stop();
  const { order, detail, board } = await stage.dashboard(["--direct"]);
  const web = inProd("web-v2");
  const rollBack = (more = {}) => order({ ...web, action: "ROLLBACK", ...more });
  await detail(web, "Succeeded");
  expect(await rollBack({ dryRun: true })).toEqual({ result: "applied", detail: "brings back web:1" });

  const kube = new KubeClient(stage.clusters.prod.model.transport);
  const template = { spec: { containers: [{ name: "app", image: "web:9" }] } };
  await kube.patch({ ...KINDS.Deployment, metadata: { namespace: "shop", name: "web" } }, "strategic", {
    spec: { template },
  });
  expect((await detail(web, "Replaced")).message).toMatch(/no longer runs it/);
  expect(await rollBack()).toMatchObject({ result: "refused", detail: expect.stringContaining("image web:9") });
  expect(await rollBack({ force: true })).toMatchObject({ result: "applied" });
  expect((await detail(web, "RolledBack")).actions).toEqual([]);

  const api = { ...KINDS.Release, metadata: { namespace: "shop", name: "api-v2" } };
  await kube.patch(api, "merge", { status: { weight: null, archived: null } }, { subresource: "status" });
  const isNamed = ({ address, phase }) => address.name === "api-v2" && phase === "Unreadable";
  expect((await eventually(board, ({ summaries }) => summaries.some(isNamed))).summaries).toHaveLength(3);
}, 90_000);
