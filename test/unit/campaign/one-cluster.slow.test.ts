import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../e2e/harness/eventually.ts";
import { Shop } from "../../e2e/harness/shop.ts";
import { scratchFile } from "../../fixtures/cli.ts";
import { campaignDocument, member } from "../../fixtures/fleet.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { startWeb } from "../../stand-ins/web.ts";

async function environments(productionImage: string, more = {}) {
  const staging = await modelShop();
  const production = await new Shop(staging.access).open();
  await production.deploy({ image: "web:0" });
  const spec = {
    releases: [member("web")],
    waves: [
      { name: "staging", clusters: ["sandbox"], namespace: staging.namespace },
      { name: "production", clusters: ["sandbox"], namespace: production.namespace, approval: true },
    ],
    overrides: [
      { waves: ["production"], release: "web", spec: { change: { images: { app: productionImage } }, ...more } },
    ],
    onFailure: "rollback",
  };
  const file = scratchFile("campaign.yaml", campaignDocument(spec));
  const images = () => Promise.all([staging.image(), production.image()]);
  const awaitApproval = () =>
    eventually(
      () => staging.get("Campaign", "spring"),
      (campaign) => campaign?.status?.phase === "Paused",
    );
  return { staging, production, file, images, awaitApproval };
}

test("waves go from one namespace to the next, and plan says which change goes where", async () => {
  const { staging, production, file, images, awaitApproval } = await environments("web:2");
  const { stdout } = await staging.baton("plan", "-f", file);
  expect(stdout).toContain(`"web:1" → "web:2"  (in sandbox/${staging.namespace})`);
  expect(stdout).toContain(`"web:0" → "web:2"  (in sandbox/${production.namespace})`);
  const running = staging.baton("run", "-f", file);
  expect((await awaitApproval()).status.minEngine).toBe(2);
  expect(await images()).toEqual(["web:2", "web:0"]);
  await staging.baton("promote", "campaign/spring");
  expect(await running).toMatchObject({ code: 0, stdout: expect.stringContaining("Released to 1 cluster") });
  expect(await images()).toEqual(["web:2", "web:2"]);
});

test("a failure in the second namespace takes the first back, and names each", async () => {
  const { staging, production, file, images, awaitApproval } = await environments("web:crash", { progressDeadline: 1 });
  const running = staging.baton("run", "-f", file);
  await awaitApproval();
  await staging.baton("promote", "campaign/spring");
  const { code, stdout } = await running;
  expect(code).toBe(3);
  expect(stdout).toMatch(
    new RegExp(`In cluster sandbox/${production.namespace}, .*Rolled back in sandbox/${staging.namespace}`, "s"),
  );
  expect(await images()).toEqual(["web:1", "web:0"]);
});

test("plan tries each wave's bake once, and only for that wave", async () => {
  const staging = await modelShop();
  const production = await new Shop(staging.access).open();
  await production.deploy();
  const metrics = await startWeb(() => ({ body: 0.25 }));
  onTestFinished(metrics.stop);
  const waves = Object.entries({ staging, production }).map(([name, { namespace }]) => ({
    clusters: ["sandbox"],
    namespace,
    analysis: { metrics: [{ name, provider: "numbers", query: `/${name}`, max: 1 }] },
  }));
  const config = scratchFile("config.yaml", { providers: { numbers: { web: { url: metrics.url } } } });
  const file = scratchFile("campaign.yaml", campaignDocument({ releases: [member("web")], waves }));
  expect(await staging.baton("plan", "-f", file, "--config", config)).toMatchObject({ code: 0 });
  expect(metrics.requests.map(({ path }) => path)).toEqual(["/staging", "/production"]);
});
