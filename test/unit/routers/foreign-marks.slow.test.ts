// Whoever may edit a namespace's Deployments, or its Releases' status, still has no say over another namespace.
import { expect, test } from "vitest";
import { Shop } from "../../e2e/harness/shop.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { httpRoute, weightsOf } from "../../fixtures/routes.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";

async function neighbours() {
  const shop = await modelShop({});
  const bank = await new Shop(shop.access, shop.engine).open();
  await bank.deploy();
  const rules = [{ to: [{ name: "web" }] }, { on: "shop", to: [{ name: "web", namespace: shop.namespace }] }];
  await bank.apply(httpRoute(rules, { namespace: bank.namespace }));
  const routed = canary(holdAt(20), { router: { httpRoute: { name: "web", namespace: bank.namespace } } });
  return { shop, bank, routed };
}

test("a mark copied from another namespace's Release does not get that Release cleaned up", async () => {
  const { shop, bank, routed } = await neighbours();
  await bank.start("v2", routed);
  await bank.paused("v2");
  const before = await bank.get("HTTPRoute", "web");
  await shop.patch("Deployment", "web", { metadata: { labels: before.metadata.labels } });
  await shop.start("v2", canary([]));
  await shop.ends("v2", "Succeeded");
  expect(await bank.get("HTTPRoute", "web")).toEqual(before);
}, 60_000);

test("a claim that names another namespace's Service moves none of its traffic", async () => {
  const { shop, bank, routed } = await neighbours();
  await shop.start("v2", routed);
  await shop.paused("v2");
  const status = { claim: { backends: { namespace: bank.namespace } } };
  await shop.patch("Release", "v2", { status }, { subresource: "status" });
  await shop.command("ABORT", "v2");
  await shop.ends("v2", "Aborted");
  expect(weightsOf(await bank.get("HTTPRoute", "web"))).toEqual(["web=1", "web=1"]);
}, 60_000);
