// The page in a real browser, on model clusters.

import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { KubeClient } from "../../shared/adapters/kube/client.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { focused, openPage, PHONE, picture, region, shows, tabTo } from "../fixtures/browser.ts";
import { holdAt } from "../fixtures/workloads.ts";
import { findChromium, launchChromium } from "../sandbox/chromium.ts";
import { scratchFolder } from "../sandbox/scratch-folder.ts";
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

  const open = (url: string) => openPage(browser, url);

  it("takes a command by keyboard alone, and keeps the focus where it belongs", async () => {
    const page = await open(dashboard.url);
    const dialog = page.getByRole("dialog");
    await shows(region(page, "Needs a person"), "search-v2");
    await tabTo(page, page.getByRole("searchbox"), 1);
    await page.keyboard.type("search");
    await page.keyboard.press("ArrowDown");
    await shows(focused(page), /^search-v2/);
    await page.keyboard.press("Enter");
    await shows(page.locator("main:focus"), /search-v2\s+Paused/);
    await tabTo(page, page.getByRole("button", { name: "Promote", exact: true }), 1);

    await page.keyboard.press("Enter");
    await shows(dialog, `It is sent to the queue ${new URL(queueUrl).origin}/…/baton-requests`);
    await page.keyboard.press("Escape");
    await shows(focused(page), /^Promote$/);
    expect(stage.release("search-v2")?.status.phase).toBe("Paused");

    await page.keyboard.press("Enter");
    await shows(dialog, /Ends step 2 now.*ships to everyone.*Will run\s+search:2\s+In place of\s+search:1/s);
    await page.keyboard.type("looks fine");
    await picture(page, "confirmation");
    await page.keyboard.press("Enter");
    await page.keyboard.press("Enter");
    await shows(dialog.getByRole("status"), "Applied");
    await shows(page.locator(".heading"), "Succeeded");
    await page.keyboard.press("Escape");
    await shows(page.locator("main:focus"), /PROMOTE by on-call .*"looks fine"/);
    await shows(region(page, "Recent"), "search-v2");
  });

  it("aborts directly, keeps the verdict in sight after a double click, and shows the reason as text", async () => {
    const page = await open((await stage.dashboard()).link(inProd("cart-v2")));
    const markup = "<img src=x onerror=alert(1)>";
    await page.getByRole("button", { name: "Abort" }).click();
    await shows(page.getByRole("dialog"), "carried out directly");
    await page.getByLabel("Reason").fill(`${markup}\u202e`);
    await page.getByRole("dialog").getByRole("button", { name: "Abort" }).dblclick();
    await shows(page.getByRole("dialog").getByRole("status"), "Applied");
    await shows(page.locator(".heading"), /Aborted\s+Retry$/);
    await shows(region(page, "History"), `"${markup}\ufffd"`);
    expect(await page.locator("img").count()).toBe(0);
    expect(stage.release("cart-v2")?.status.history.filter(({ action }) => action === "ABORT")).toHaveLength(1);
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

    const crashing = { change: { images: { app: "payments:crash" } } };
    await stage.start(queueUrl, "payments", holdAt(20), crashing);
    await shows(region(page, "In trouble"), /payments-v2\s+Crash loop/);
    await picture(page, "release");
    const background = () => page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
    expect(await background()).toBe("rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).toBe("rgb(21, 24, 29)");
  });

  it("sets a value that only just fails apart from its limit, and shows a failed Job's output as text", async () => {
    const metrics = [{ name: "success", provider: "numbers", query: "0.99997,0.99995,0.99996,0.99989", min: 0.9999 }];
    await stage.start(queueUrl, "login", [{ setWeight: 20 }, { analysis: { interval: 1, count: 9, metrics } }]);
    await stage.reaches("login-v2", "Aborted");
    const page = await open(dashboard.link(inProd("login-v2")));
    const chart = page.getByRole("figure", { name: "success" });
    await shows(chart, "Failed at 0.99989 (min 0.9999)");
    await shows(region(page, "In trouble"), /login-v2\s+Aborted/);
    const [point, limit] = [
      await chart.locator("circle.fail").getAttribute("cy"),
      await chart.locator(".limit line").getAttribute("y1"),
    ];
    expect(Number(point) - Number(limit)).toBeGreaterThan(5);
    await picture(page, "metric");
    await page.setViewportSize(PHONE);
    await chart.scrollIntoViewIfNeeded();
    await picture(page, "phone-metric");

    const ended = stage.release("login-v2");
    const measurements = [{ at: ended.status.stageSince, result: "fail", output: "GET /\n<b>404</b>" }];
    const job = { name: "smoke", verdict: "failed", limit: "the Job succeeds", measurements };
    const history = ended.status.history.map((each) => (each.type === "analysis" ? { ...each, metrics: [job] } : each));
    await new KubeClient(stage.clusters.prod.model.transport).patch(
      ended,
      "merge",
      { status: { history } },
      { subresource: "status" },
    );
    await shows(
      (await open((await stage.dashboard()).link(inProd("login-v2")))).locator("figure pre"),
      "GET /\n<b>404</b>",
    );
  });

  it("shows a Campaign's grid, approves a wave and leads to its Releases", async () => {
    const page = await open(dashboard.link(inProd("spring", "Campaign")));
    const waves = region(page, "Waves");
    await shows(waves, /staging\s+Succeeded\s+Succeeded.*waits for approval\s+prod\s+Waiting\s+Waiting/s);
    await page.getByRole("button", { name: "Approve" }).click();
    await shows(
      page.getByRole("dialog"),
      /Starts wave 2 of 2.*Reaches\s+prod\s+Will run\s+deploy\/shelf: shelf:2, deploy\/till: till:2/s,
    );
    await picture(page, "approval");
    await page.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
    await shows(page.getByRole("dialog"), "Applied");
    await page.keyboard.press("Escape");
    await shows(waves, /baking, .* left\s+prod\s+Succeeded\s+Succeeded/);
    await shows(page.getByRole("figure", { name: "failed-orders" }), "Latest");
    await picture(page, "campaign");
    await waves.getByRole("link").first().click();
    await shows(page.locator(".place"), /Deployment shop\/shelf\s+in staging/);
  });

  it("names a cluster that is gone and shows the others, and says when it is no longer live itself", async () => {
    const own = await stage.dashboard(["--all-contexts"]);
    const page = await open(own.link(inProd("checkout-v2")));
    await stage.clusters.spare.stop();
    await shows(region(page, "Clusters"), /prod\s+Live.*spare\s+Unavailable\s+Could not connect/s);
    await shows(region(page, "In progress"), /checkout-v2\s+\dm left/);
    await shows(page.getByRole("banner"), "2 of 3 clusters live");
    await own.stop();
    await shows(page.getByRole("alert"), "Not live");
    await picture(page, "trouble");
  });

  it("is not live while its server hangs, and is again once that answers", async () => {
    const page = await open(dashboard.link(inProd("checkout-v2")));
    await shows(page.getByRole("banner"), /Live$/);
    let answer = (): void => {};
    const held = new Promise<void>((resolve) => {
      answer = resolve;
    });
    await page.route("**/api/board*", (route) => held.then(() => route.continue().catch(() => {})));
    await shows(page.getByRole("alert"), /Not live since.*stopped answering/);
    expect(await page.locator("body").innerText()).not.toContain("Live");
    answer();
    await shows(page.getByRole("banner"), /Live$/);
  });

  it("carries on when its server is started again, never sends the token itself, and can be shut out", async () => {
    const state = await scratchFolder();
    onTestFinished(state.remove);
    const start = (...args: string[]) => stage.dashboard(args, { XDG_STATE_HOME: state.path });
    const first = await start();
    const page = await open(first.link(inProd("checkout-v2")));
    const sent = new Set<string>();
    page.on("request", (call) => call.url().includes("/api/") && sent.add(call.headers().authorization));
    await shows(page.getByRole("banner"), /Live$/);
    await first.stop();
    await shows(page.getByRole("alert"), "Not live");
    const sentWhileDown = [...sent];

    const second = await start();
    await shows(page.getByRole("banner"), /Live$/);
    expect(sent).not.toContain(first.headers.authorization);
    for (const authorization of sentWhileDown)
      expect((await fetch(`${second.origin}/api/board`, { headers: { authorization } })).status).toBe(401);

    await second.stop();
    await start("--new-token");
    await shows(page.getByRole("alert"), "lacks the current token");
  });

  it("shows nothing without the token", async () => {
    const page = await open(dashboard.origin);
    await shows(page.getByRole("alert"), "open the one that baton dashboard printed");
    expect(await page.getByRole("link").count()).toBe(0);
  });
});
