import { expect, it } from "vitest";
import { inProd, openStage } from "./stage.ts";

it("a Campaign is shown as a grid, and rolled back to the end with no engine", async ({ onTestFinished }) => {
  const stage = await openStage();
  onTestFinished(stage.close);
  const engine = await stage.engine();
  const { detail, order, board } = await stage.dashboard();
  const address = inProd("spring", "Campaign");
  const wave = (cluster: string, state: string) => ({ rows: [{ cluster, cells: [{ state }, { state }] }] });
  await stage.startCampaign(engine.queueUrl);

  const waiting = await detail(address, "Paused");
  expect(waiting).toMatchObject({
    releases: ["shelf", "till"],
    waves: [wave("staging", "succeeded"), { ...wave("prod", "waiting"), current: true, remark: "waits for approval" }],
  });
  expect(waiting.actions.map(({ label }) => label)).toEqual([
    "Approve",
    "Promote fully",
    "Pause",
    "Abort",
    "Roll back",
  ]);
  expect((await board(inProd("spring"))).detail).toBeUndefined();

  await engine.stop();
  expect(await order({ ...address, action: "ROLLBACK" })).toEqual({ result: "applied" });
  expect(await detail(address, "Aborted")).toMatchObject({
    waves: [wave("staging", "undone"), wave("prod", "waiting")],
    actions: [{ label: "Retry" }],
  });
  const left = stage.clusters.staging.model.list("Deployment", "shop");
  expect(left.map(({ spec }) => spec.template.spec.containers[0]?.image).sort()).toEqual(["shelf:1", "till:1"]);
}, 120_000);
