// The page in a real browser, on model clusters. BATON_SCREENSHOTS names a folder to keep pictures in.
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { holdAt } from "../fixtures/workloads.ts";
import { findChromium, launchChromium } from "../sandbox/chromium.ts";
import { inProd, openStage, type Stage } from "../unit/dashboard/stage.ts";

const chromium = findChromium();

const ANALYSIS = {
  interval: 1,
  count: 6,
  failureLimit: 1,
  metrics: [
    { name: "error-rate", provider: "numbers", query: "0.002,0.004,0.003,0.012,0.005,0.003,0.004", max: 0.01 },
    { name: "latency-p99", provider: "numbers", query: "212,231,224,268,240,219", max: 400 },
  ],
};

describe.skipIf(!chromium)("the dashboard", () => {
  let browser: Browser;
  let stage: Stage;
  let queueUrl: string;
  let dashboard: Awaited<ReturnType<Stage["dashboard"]>>;

  beforeAll(async () => {
    [browser, stage] = await Promise.all([launchChromium(chromium), openStage()]);
    ({ queueUrl } = await stage.engine());
    dashboard = await stage.dashboard(["--queue-url", queueUrl]);
    const steps = [{ setWeight: 10 }, { analysis: ANALYSIS }, { setWeight: 30 }, { pause: { duration: "10m" } }];
    await stage.start(queueUrl, "checkout", [...steps, { setWeight: 50 }]);
    for (const app of ["search", "cart"]) await stage.start(queueUrl, app, holdAt(20));
    const metrics = [{ name: "failed-orders", provider: "numbers", query: "1,0,2,1,0", max: 5 }];
    await stage.startCampaign(queueUrl, { bake: "1h", analysis: { interval: 1, metrics } });
  });

  afterAll(() => Promise.all([browser?.close(), stage?.close()]));

  /** Fails the test if the page throws, breaks its own policy or asks anyone else for anything. */
  async function open(url: string): Promise<Page> {
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, locale: "en-GB" });
    page.setDefaultTimeout(20_000);
    const faults: string[] = [];
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on("request", (call) => call.url().startsWith(new URL(url).origin) || faults.push(call.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  const shows = (place: Locator, text: string | RegExp) =>
    expect.poll(() => place.innerText(), { timeout: 20_000 }).toMatch(text);
  const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
  const focused = (page: Page) => page.locator(":focus");

  async function picture(page: Page, name: string): Promise<void> {
    const folder = process.env.BATON_SCREENSHOTS;
    if (!folder) return;
    for (const colorScheme of ["dark", "light"] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    }
  }

  async function tabTo(page: Page, target: Locator): Promise<void> {
    const isThere = () => target.evaluate((element) => element === document.activeElement);
    for (let presses = 0; presses < 30 && !(await isThere()); presses++) await page.keyboard.press("Tab");
    expect(await isThere()).toBe(true);
    expect(await target.evaluate((element) => getComputedStyle(element).outlineStyle)).toBe("solid");
  }

  it("takes a command by keyboard alone, and keeps the focus where it belongs", async () => {
    const page = await open(dashboard.url);
    const dialog = page.getByRole("dialog");
    await tabTo(page, page.getByRole("link", { name: "search-v2" }));
    await page.keyboard.press("Enter");
    await shows(page.getByRole("main"), /search-v2\s+Paused/);
    await tabTo(page, page.getByRole("button", { name: "Promote", exact: true }));

    await page.keyboard.press("Enter");
    await shows(dialog, `It is sent to the queue ${new URL(queueUrl).origin}/…/baton-requests`);
    await page.keyboard.press("Escape");
    await shows(focused(page), /^Promote$/);
    expect(stage.release("search-v2")?.status.phase).toBe("Paused");

    await page.keyboard.press("Enter");
    await shows(dialog, "Ends step 2 now");
    await page.keyboard.type("looks fine");
    await picture(page, "confirmation");
    await page.keyboard.press("Enter");
    await shows(dialog.getByRole("status"), "Applied");
    await shows(page.locator(".heading"), "Succeeded");
    await shows(focused(page), /^Close$/);
    await page.keyboard.press("Enter");
    await shows(page.locator("main:focus"), /PROMOTE by on-call .*"looks fine"/);
    await shows(region(page, "Recent"), "search-v2");
  });

  it("aborts directly, and shows the reason as text", async () => {
    const page = await open((await stage.dashboard()).link(inProd("cart-v2")));
    const markup = "<img src=x onerror=alert(1)>";
    await page.getByRole("button", { name: "Abort" }).click();
    await shows(page.getByRole("dialog"), "carried out directly");
    await page.getByLabel("Reason").fill(`${markup}\u202e`);
    await page.getByRole("dialog").getByRole("button", { name: "Abort" }).click();
    await shows(page.locator(".heading"), /Aborted\s+Retry$/);
    await shows(region(page, "History"), `"${markup}\ufffd"`);
    expect(await page.locator("img").count()).toBe(0);
  });

  it("shows what a rollback would discard, and goes back only when forced", async () => {
    await stage.start(queueUrl, "menu", []);
    await stage.reaches("menu-v2", "Succeeded");
    const template = { spec: { containers: [{ name: "app", image: "menu:9" }] } };
    const menu = { ...KINDS.Deployment, metadata: { namespace: "shop", name: "menu" } };
    await new KubeClient(stage.clusters.prod.model.transport).patch(menu, "strategic", { spec: { template } });
    const page = await open(dashboard.link(inProd("menu-v2")));
    const dialog = page.getByRole("dialog");
    await shows(page.locator(".heading"), "Replaced");
    await page.getByRole("button", { name: "Roll back" }).click();
    await shows(dialog, /back to menu:1 would discard .* image menu:9/);
    await dialog.getByRole("checkbox").check();
    await picture(page, "rollback");
    await dialog.getByRole("button", { name: "Roll back" }).click();
    await shows(dialog.getByRole("status"), /Applied Brings back menu:1 and discards image menu:9/);
    await shows(page.locator(".heading"), "Rolled back");
  });

  it("follows a Release's steps, weight, pods and analysis, in light and dark", async () => {
    const page = await open(dashboard.link(inProd("checkout-v2")));
    const step = page.locator("[aria-current=step]");
    await shows(step, /Pause 10m\s+\dm\d+s left/);
    await expect.poll(() => step.innerText(), { timeout: 20_000 }).not.toBe(await step.innerText());
    await shows(page.locator(".facts"), /checkout:1 → checkout:2.*33.3% actual, 30% requested.*Canary 2 of 2/s);

    const chart = page.getByRole("figure", { name: "error-rate" });
    const heights = (selector: string, name: string) =>
      chart.locator(selector).evaluateAll((all, key) => all.map((each) => Number(each.getAttribute(key))), name);
    const [limit = Number.NaN] = await heights(".limit line", "y1");
    expect(await chart.locator(".limit text").textContent()).toBe("max 0.01");
    expect((await heights("circle.pass", "cy")).map((y) => y > limit)).toEqual(Array(6).fill(true));
    expect((await heights("circle.fail", "cy")).map((y) => y < limit)).toEqual([true]);

    await picture(page, "release");
    const background = () => page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
    expect(await background()).toBe("rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).toBe("rgb(21, 24, 29)");
  });

  it("shows a Campaign's grid, approves a wave and leads to its Releases", async () => {
    const page = await open(dashboard.link(inProd("spring", "Campaign")));
    const waves = region(page, "Waves");
    await shows(waves, /staging\s+Succeeded\s+Succeeded.*waits for approval\s+prod\s+Waiting\s+Waiting/s);
    await page.getByRole("button", { name: "Approve" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
    await shows(page.getByRole("dialog"), "Applied");
    await page.keyboard.press("Escape");
    await shows(waves, /baking, .* left\s+prod\s+Succeeded\s+Succeeded/);
    await shows(page.getByRole("figure", { name: "failed-orders" }), "Latest");
    await picture(page, "campaign");
    await waves.getByRole("link").first().click();
    await shows(page.locator(".facts"), /Deployment shop\/shelf\s+in staging/);
  });

  it("names a cluster that is gone and shows the others, and says when it is no longer live itself", async () => {
    const own = await stage.dashboard(["--all-contexts"]);
    const page = await open(own.link(inProd("checkout-v2")));
    await stage.clusters.spare.stop();
    await shows(region(page, "Clusters"), /prod\s+Live.*spare\s+Unavailable\s+Could not connect/s);
    await shows(region(page, "Active"), "checkout-v2");
    await own.stop();
    await shows(page.getByRole("alert"), "Not live");
    await picture(page, "trouble");
  });

  it("shows nothing without the token", async () => {
    const page = await open(dashboard.origin);
    await shows(page.getByRole("alert"), "open the one that baton dashboard printed");
    expect(await page.getByRole("link").count()).toBe(0);
  });
});
