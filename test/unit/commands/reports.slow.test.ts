import { expect, test } from "vitest";
import { withReplacement } from "../../../shared/core/release/status/replaced.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { policy } from "../../e2e/harness/policies.ts";
import { runBaton } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import { edit, ship, to } from "./steps.ts";

const TRIGGER = { trigger: "onTemplateChange" };

function armed(shop) {
  return eventually(
    () => shop.get("Deployment", "web"),
    ({ metadata }) => metadata.labels?.["baton.dev/trigger"],
  );
}

test.for([
  [
    "a rollback",
    (shop) => shop.baton("rollback", "v2", "--direct"),
    "RolledBack",
    /rolled back by Release web-rollback/,
  ],
  ["kubectl's undo", (shop) => edit(shop, { image: "web:1" }), "RolledBack", /rolled back: /],
  ["a newer Release", (shop) => ship(shop, 3), "Replaced", /replaced by Release v3/],
  ["a hotfix", (shop) => edit(shop, { image: "web:2.1" }), "Replaced", /no longer runs it/],
  ["its target's deletion", (shop) => shop.delete("Deployment", "web"), "Replaced", /no longer runs it/],
] as const)("after %s every reader says that the version has gone, with no engine", async ([, change, word, cause]) => {
  const shop = await modelShop();
  const file = await ship(shop, 2);
  await change(shop);
  for (const args of [
    ["run", "-f", file],
    ["wait", "v2"],
    ["status", "v2", "--watch"],
  ]) {
    const { code, stdout } = await shop.baton(...args);
    expect(stdout).toMatch(cause);
    expect(code).toBe(3);
  }
  for (const args of [["status", "v2"], ["history", "v2"], ["list"]]) {
    const { stdout } = await shop.baton(...args);
    expect(stdout).toContain(word);
    expect(stdout).not.toMatch(/^\S.*runs the new version/m);
  }
  expect((await shop.get("Release", "v2")).status.phase).toBe("Succeeded");
});

test("a held edit has replaced nothing, and a version that is back counts again", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  await ship(shop, 3);
  await shop.baton("rollback", "v3", "--direct");
  await edit(shop, { image: "web:4" }, { paused: true });
  expect((await shop.baton("wait", "v2")).code).toBe(0);
  expect((await shop.baton("wait", "v3")).code).toBe(3);

  const stored = await shop.get("Release", "v2");
  const truths = (replaced) =>
    withReplacement(stored, replaced, 0).status.conditions.flatMap(({ type, status }) =>
      status === "True" ? type : [],
    );
  expect(truths({ by: "v3" })).toEqual(["Ready", "Finished"]);
  expect(truths({ rolledBack: true })).toEqual(["Finished"]);
  const back = withReplacement(withReplacement(stored, { by: "v3" }, 0), undefined, 0).status;
  expect(back).toMatchObject({ replaced: undefined, message: stored.status.message });
});

test("a wait does not pass an edit that shipped before the trigger was armed", async () => {
  const shop = await modelShop();
  await shop.apply(policy(holdAt(50), TRIGGER));
  expect((await shop.baton("wait", "deploy/web")).code).toBe(0);
  await edit(shop, { image: "web:2" });
  for (const _ of ["while it rolls", "once it has"]) {
    const waited = await shop.baton("wait", "deploy/web");
    expect(waited).toMatchObject({ code: 1, stderr: expect.stringContaining("passed no steps") });
    await eventually(
      () => shop.served(),
      (images) => images.every((image) => image === "web:2"),
    );
  }
});

test("a wait for a target that was edited past its last Release exits 3", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  await edit(shop, { image: "web:3" });
  expect(await shop.baton("wait", "deploy/web")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("Replaced"),
  });
});

test.for([
  ["before its Release exists", undefined],
  ["while its Release runs", {}],
] as const)("a wait exits 3 for an edit that is taken back %s", async ([, engine]) => {
  const shop = await modelShop(engine);
  await ship(shop, 2);
  await shop.apply(policy(holdAt(50), TRIGGER));
  if (engine) await armed(shop);
  await edit(shop, { image: "web:3" }, { paused: true });
  const waiting = shop.baton("wait", "deploy/web", "--timeout", "30s");
  const hasPaused = (all) => !engine || all.some(({ status }) => status?.phase === "Paused");
  await eventually(() => shop.list("Release"), hasPaused);
  expect((await shop.baton("wait", "deploy/web", "--timeout", "1s")).code).toBe(4);
  await edit(shop, { image: "web:2" });
  expect((await waiting).code).toBe(3);
  expect((await shop.baton("wait", "deploy/web", "--timeout", "30s")).code).toBe(0);
});

test("under a trigger, an aborted Release with a change of its own is the verdict only for a wait that saw it", async () => {
  const shop = await modelShop({});
  await shop.apply(policy(holdAt(50), TRIGGER));
  await armed(shop);
  await shop.start("v2", to("web:2", holdAt(50)));
  await shop.paused("v2");
  const waiting = shop.baton("wait", "deploy/web");
  expect((await shop.baton("wait", "deploy/web", "--timeout", "1s")).code).toBe(4);
  await shop.command("ABORT", "v2");
  expect((await waiting).code).toBe(3);
  expect(await shop.baton("wait", "deploy/web")).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/v2.*Aborted/),
  });
});

test("a wait tells an edit that is held at 0 replicas before its Release exists", async () => {
  const shop = await modelShop({});
  await shop.apply(policy(holdAt(50), TRIGGER));
  await armed(shop);
  await shop.engine?.stop();
  await shop.patch("Deployment", "web", { spec: { replicas: 0 } });
  await eventually(
    () => shop.get("Deployment", "web"),
    ({ status }) => !status.replicas,
  );
  await edit(shop, { image: "web:2" }, { paused: true });
  expect((await shop.baton("wait", "deploy/web", "--timeout", "1s")).code).toBe(4);
});

test("a Release whose status does not parse is named, and hides no other", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  await ship(shop, 3);
  await shop.patch("Release", "v2", { status: { weight: null, history: null } }, { subresource: "status" });
  for (const args of [["list"], ["list", "-A"], ["history", "deploy/web"]]) {
    const { code, stdout, stderr } = await shop.baton(...args);
    expect(stdout).toMatch(/v3 .*Succeeded/);
    expect(stderr).toMatch(/Release \S+\/v2 has a status that cannot be read/);
    expect(code).toBe(0);
  }
  expect((await shop.baton("wait", "deploy/web")).code).toBe(0);
  expect(await shop.baton("status", "v2")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("cannot be read"),
  });
  await shop.patch("Release", "v2", { status: { phase: "Paused" } }, { subresource: "status" });
  const everywhere = await runBaton(["list", "--all-clusters"], shop.env());
  expect(everywhere).toMatchObject({ code: 0, stdout: expect.stringMatching(/v2 .*Unreadable/) });
});
