import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect } from "vitest";
import { parse } from "yaml";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { deployment } from "../fixtures/workloads.ts";
import { transportFor } from "../sandbox/connect.ts";
import { installCrd, minimalCrd } from "../sandbox/crds.ts";
import { eventually } from "./harness/eventually.ts";
import { sandbox, testWithEngine } from "./harness/test.ts";

const test = testWithEngine();

const names = { group: "argoproj.io", version: "v1alpha1", kind: "Rollout" };
const upstream = process.env.BATON_TEST_CRDS;
const definitions = [
  ["a CRD with a status subresource", minimalCrd({ ...names, statusSubresource: true })],
  ["a CRD without one", minimalCrd({ ...names, statusSubresource: false })],
  ...(upstream ? [["Argo Rollouts' own CRD", parse(readFileSync(join(upstream, "argo-rollout.yaml"), "utf8"))]] : []),
];

const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();

describe.skipIf(!sandbox).for(definitions)("a Rollout under %s", ([, crd]) => {
  beforeAll(async () => {
    const transport = transportFor(sandbox.adminKubeconfig);
    const kube = new KubeClient(transport);
    await installCrd(transport, crd);
    return async () => {
      await kube.delete({ ...KINDS.CustomResourceDefinition, metadata: { name: crd.metadata.name } });
      await eventually(
        () => kube.get(KINDS.CustomResourceDefinition, undefined, crd.metadata.name),
        (left) => !left,
      );
    };
  });

  async function rollout(shop) {
    await shop.apply({ ...deployment({ name: "cart" }), apiVersion: "argoproj.io/v1alpha1", kind: "Rollout" });
    let sent = 0;
    return async (action, issuedAt = ago(0), id = `${shop.namespace}-${sent}`) => {
      sent++;
      await shop.send({ action, kind: "Rollout", rolloutName: "cart", issuedAt, id });
      await eventually(
        () => shop.engine.logs.filter((line) => line.namespace === shop.namespace && line.id).length === sent,
      );
      const { spec, status } = await shop.get("Rollout", "cart");
      return { paused: spec.paused ?? false, abort: status?.abort ?? false, replicas: spec.replicas };
    };
  }

  test("is paused, aborted, and recovered from both", async ({ shop }) => {
    const send = await rollout(shop);
    expect(await send("PAUSE")).toEqual({ paused: true, abort: false, replicas: 4 });
    expect(await send("ABORT")).toEqual({ paused: false, abort: true, replicas: 4 });
    expect(await send("RESUME")).toEqual({ paused: false, abort: false, replicas: 4 });
  });

  test("is resumed at one of its own pause steps", async ({ shop }) => {
    const send = await rollout(shop);
    const status = { controllerPause: true, pauseConditions: [{ reason: "CanaryPauseStep", startTime: ago(60) }] };
    const subresource = crd.spec.versions[0].subresources?.status ? "status" : "";
    expect((await shop.patch("Rollout", "cart", { status }, { subresource })).status).toEqual(status);
    await send("RESUME");
    expect((await shop.get("Rollout", "cart")).status).toEqual({ controllerPause: true });
  });

  test("is not resumed by a late RESUME, nor aborted again by a repeat", async ({ shop }) => {
    const send = await rollout(shop);
    await send("ABORT", ago(20), "abort");
    expect((await send("RESUME", ago(30))).abort).toBe(true);
    expect((await send("RESUME", ago(10))).abort).toBe(false);
    expect((await send("ABORT", ago(20), "abort")).abort).toBe(false);
    expect((await send("PAUSE", ago(15))).paused).toBe(false);
  });

  test("takes commands from the command line too", async ({ shop }) => {
    await rollout(shop);
    expect(await shop.baton("abort", "rollout/cart", "--direct")).toMatchObject({ code: 0 });
    expect((await shop.get("Rollout", "cart")).status.abort).toBe(true);
    expect(await shop.baton("promote", "rollout/cart")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("PAUSE, RESUME, ABORT"),
    });
  });
});
