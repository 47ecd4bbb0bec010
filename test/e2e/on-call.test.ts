// The path that docs/runbook.md opens with, in a real browser, among 500 Releases on three model clusters.
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { focused, openPage, PHONE, picture, region, shows, tabTo } from "../fixtures/browser.ts";
import { holdAt } from "../fixtures/workloads.ts";
import { findChromium, launchChromium } from "../sandbox/chromium.ts";
import { openStage, type Stage } from "../unit/dashboard/stage.ts";
import { eventually } from "./harness/eventually.ts";

const chromium = findChromium();

describe.skipIf(!chromium)("someone who is paged", () => {
  let browser: Browser;
  let stage: Stage;
  let url: string;

  beforeAll(async () => {
    [browser, stage] = await Promise.all([launchChromium(chromium), openStage()]);
    const { queueUrl } = await stage.engine();
    const to = (image: string) => ({ change: { images: { app: `registry.example/shop/${image}` } } });
    await stage.start(queueUrl, "checkout", holdAt(20), to("checkout:2.14.0-crash"));
    await stage.start(queueUrl, "payments", holdAt(20), to("payments:missing-tag"));
    await stage.start(queueUrl, "waiter", holdAt(20));
    await stage.start(queueUrl, "sleeper", [{ setWeight: 20 }, { pause: { duration: "45m" } }]);
    await Promise.all([stage.reaches("waiter-v2", "Paused"), stage.reaches("sleeper-v2", "Paused")]);
    await eventually(() => stage.release("checkout-v2")?.status.message.includes("CrashLoopBackOff"));
    await eventually(() => stage.release("payments-v2")?.status.message.includes("ImagePull"));
    await stage.crowd(["waiter-v2", "sleeper-v2"], 496);
    ({ url } = await stage.dashboard(["--all-contexts", "--queue-url", queueUrl]));
  }, 240_000);

  afterAll(() => Promise.all([browser?.close(), stage?.close()]));

  const rows = (page: Page) => page.getByRole("navigation").getByRole("link");

  it("sees trouble first, and filters by cluster, image and phase, which a reload keeps", async () => {
    const page = await openPage(browser, url);
    const headings =
      /In trouble 2\s.*Cannot pull image.*Crash loop.*Needs a person 249\s.*Needs promote.*In progress 249\s.*m left/s;
    await shows(page.getByRole("navigation"), headings);
    await shows(page.locator("h1"), "payments-v2");
    await picture(page, "crowd");

    await page.getByRole("searchbox").fill("staging shop");
    await shows(page.getByRole("navigation"), /Needs a person 83\s.*In progress 83\s/s);
    await page.getByRole("searchbox").fill("registry.example/shop");
    await page.getByLabel("Phase").selectOption("Paused");
    await shows(page.getByRole("navigation"), "Nothing matches");
    await page.getByLabel("Phase").selectOption("Progressing");
    await page.reload();
    await expect.poll(() => rows(page).count(), { timeout: 40_000 }).toBe(2);
    expect(await page.getByLabel("Phase").inputValue()).toBe("Progressing");
  });

  it("finds, understands and aborts a service's Release with the keyboard alone", async () => {
    const page = await openPage(browser, url);
    const [main, dialog] = [page.getByRole("main"), page.getByRole("dialog")];
    await shows(region(page, "In trouble"), "checkout-v2");
    await page.keyboard.press("/");
    await page.keyboard.type("deploy/checkout");
    await page.keyboard.press("Enter");
    await shows(page.locator("main:focus"), /checkout-v2.*Crash loop.*CrashLoopBackOff.*aborts by itself in/s);
    await picture(page, "crash-loop");
    await tabTo(page, main.getByRole("button", { name: "Abort" }), 3);
    await page.keyboard.press("Enter");
    await shows(dialog, /Will run\s+checkout:1\s+Is withdrawn\s+\S+checkout:2.14.0-crash/);
    await page.keyboard.type("crash loop");
    await page.keyboard.press("Enter");
    await shows(dialog.getByRole("status"), /Applied|Sent/);
    expect((await stage.reaches("checkout-v2", "Aborted")).status.message).toContain("Aborted by on-call: crash loop");
    await page.keyboard.press("Escape");
    await shows(page.locator(".heading"), "Aborted");
    await page.keyboard.press("Escape");
    await shows(focused(page), /^checkout-v2\s+Aborted/);
  });

  it("does the same on a screen 320 px wide", async () => {
    const page = await openPage(browser, url, PHONE);
    const dialog = page.getByRole("dialog");
    const isInSight = async (place: Locator) => {
      const { x, y, width, height } = await place.boundingBox();
      expect([x >= 0, x + width <= PHONE.width, y >= 0, y + height <= PHONE.height]).toEqual([true, true, true, true]);
      const overflowing = (all: Element[]) => all.filter((each) => each.scrollWidth > each.clientWidth).length;
      expect(await page.locator("html, main, .scroller, dialog").evaluateAll(overflowing)).toBe(0);
    };
    await shows(region(page, "In trouble"), "payments-v2");
    await isInSight(rows(page).first());
    await picture(page, "phone-list");
    await page.getByRole("searchbox").fill("payments");
    await rows(page).tap();
    await shows(page.locator(".situation"), "ImagePull");
    const abort = page.getByRole("button", { name: "Abort" });
    await isInSight(abort);
    await picture(page, "phone-release");
    await abort.tap();
    await isInSight(dialog.getByRole("button", { name: "Abort" }));
    await dialog.getByRole("button", { name: "Abort" }).tap();
    await shows(dialog.getByRole("status"), /Applied|Sent/);
    await picture(page, "phone-verdict");
    await dialog.getByRole("button", { name: "Close" }).tap();
    await stage.reaches("payments-v2", "Aborted");
    await page.getByRole("link", { name: "All Releases" }).tap();
    await shows(region(page, "Recent"), /payments-v2\s+Aborted/);
  });
});
