import { expect, test } from "vitest";
import { eventually } from "../../e2e/harness/eventually.ts";
import { policy } from "../../e2e/harness/policies.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { httpRoute } from "../../fixtures/routes.ts";
import { holdAt } from "../../fixtures/workloads.ts";

/** What the embedded SQS server gives as every message's SenderId. */
const SENDER = "000000000000";
const SPEC = { target: { name: "web" }, change: { images: { app: "web:2" } } };
const REFUSAL = /sender 0+ may not START in namespace edge/;

/** A sender who may start Releases in the shop alone, whose policy names a route in the namespace `edge`. */
async function shopBehindEdge() {
  const shop = await modelShop({ senders: [{ id: SENDER, namespaces: ["unknown-yet"] }] });
  const { namespace } = shop;
  const allowed = shop.engine.ports.senders[0].namespaces;
  allowed.push(namespace);
  await shop.kube.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "edge" } });
  await shop.apply(httpRoute([{ to: [{ name: "web", namespace }] }], { namespace: "edge" }));
  await shop.apply(policy(holdAt(20), { router: { httpRoute: { name: "web", namespace: "edge" } } }));
  return { shop, allowed };
}

test("a START needs a rule for the namespace of a route that its policy names", async () => {
  const { shop, allowed } = await shopBehindEdge();
  await shop.start("v2", SPEC);
  expect(await shop.refusal("v2")).toMatch(REFUSAL);
  expect(await shop.list("Release")).toEqual([]);
  allowed.push("edge");
  await shop.start("v2", SPEC);
  await shop.paused("v2");
});

test("so does a Campaign's", async () => {
  const { shop } = await shopBehindEdge();
  const waves = [{ clusters: [shop.engine.ports.clusters.get().name] }];
  await shop.send({
    action: "START",
    kind: "Campaign",
    name: "all",
    spec: { releases: [{ name: "web", spec: SPEC }], waves },
  });
  const { status } = await eventually(
    () => shop.get("Campaign", "all"),
    (campaign) => campaign?.status?.ending,
  );
  expect(status.ending.reason).toMatch(REFUSAL);
  expect(await shop.list("Release")).toEqual([]);
});
