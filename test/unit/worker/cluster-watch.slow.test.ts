import { expect, onTestFinished, test } from "vitest";
import { marked } from "../../../shared/core/ownership/marks.ts";
import { ClusterWatch } from "../../../shared/hosts/serve/cluster-watch.ts";
import { startEngine } from "../../../shared/hosts/worker/engine.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { bySubset } from "../../fixtures/routes.ts";

const job = {
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "smoke" },
  spec: { suspend: true, template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } } },
};

test.for([bySubset().rule, job])(
  "the sweep of baton serve hears of a $kind that a dead Release has marked",
  async (object) => {
    const { kube, namespace } = await modelShop();
    const cluster = { name: "sandbox", kube, aws: {} };
    const engine = startEngine({ clusters: { names: ["sandbox"], get: () => cluster }, now: Date.now, log: () => {} });
    onTestFinished(() => engine.stop());
    const watch = new ClusterWatch(engine, cluster);
    const placed = { ...object, metadata: { ...object.metadata, namespace } };
    await kube.create(marked(placed, { owner: "gone", epoch: 1, hold: "copy" }));
    expect(await eventually(async () => watch.survey()?.deadOwners[0])).toBe("gone");
  },
);
