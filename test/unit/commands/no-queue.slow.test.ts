// A team with a kubeconfig, a config and no engine.
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../e2e/harness/eventually.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";
import { SIGNING_SECRET, startHook } from "../../stand-ins/hook.ts";
import { startWeb } from "../../stand-ins/web.ts";

async function team(more: { providers?: object; events?: object } = {}) {
  const told: string[] = [];
  const hook = await startHook(({ type, name }) => told.push(`${type} ${name.replace(/-[0-9a-f]{8}$/, "")}`) && {});
  onTestFinished(hook.stop);
  const events = { ...more.events, chat: { webhook: { url: hook.url, signingSecret: { env: "SIGNING_SECRET" } } } };
  const shop = await modelShop();
  const env = { ...shop.env(), SIGNING_SECRET, BATON_CONFIG: scratchFile("config.yaml", { ...more, events }) };
  const baton = (args: string[], signal?: AbortSignal) => runBaton([...args, "-n", shop.namespace], env, { signal });
  return { shop, baton, told };
}

test("commands act through the kubeconfig and say so, and a rollback is heard of though another sink fails", async () => {
  const { shop, baton, told } = await team({ events: { down: { slack: { url: { env: "UNSET" } } } } });
  const running = baton(["run", "-f", shop.releaseFile("v2", canary(holdAt(25)))]);
  await shop.paused("v2");
  expect(await baton(["promote", "v2"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/No queue is set.*cluster sandbox/),
  });
  expect((await running).code).toBe(0);
  expect(await baton(["rollback", "v2"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/Events are kept for later/),
  });
  expect(await shop.image()).toBe("web:1");
  expect(told).toEqual(expect.arrayContaining(["promoted v2", "started web-rollback", "promoted web-rollback"]));
});

test("start leaves a Release for an engine, and nothing if it would be refused", async () => {
  const { shop, baton } = await team();
  const start = (name: string, more = {}) => baton(["start", "-f", shop.releaseFile(name, canary([], more))]);
  expect((await start("typo", { change: { images: { ap: "web:2" } } })).code).toBe(2);
  expect([(await start("v2")).code, (await start("v2")).code, (await start("v2", { drain: 5 })).code]).toEqual([
    0, 0, 2,
  ]);
  expect((await shop.list("Release")).map(({ metadata, status }) => [metadata.name, status])).toEqual([
    ["v2", undefined],
  ]);
});

test("--on-signal abort takes traffic back while a provider hangs, and tells the sinks", async () => {
  const provider = await startWeb(() => new Promise(() => {}));
  onTestFinished(provider.stop);
  const { shop, baton, told } = await team({ providers: { prom: { prometheus: { url: provider.url } } } });
  const analysis = { interval: 1, metrics: [{ name: "errors", provider: "prom", query: "errors", max: 1 }] };
  const file = shop.releaseFile("v2", canary([{ setWeight: 25 }, { analysis }]));
  const cancel = new AbortController();
  const running = baton(["run", "-f", file, "--on-signal", "abort"], cancel.signal);
  await eventually(() => provider.requests.length > 0);
  cancel.abort();
  expect(await running).toMatchObject({
    code: 130,
    stderr: expect.stringMatching(/interrupted, so Release v2 is aborted/),
  });
  expect((await shop.ends("v2", "Aborted")).message).toMatch(/interrupted/);
  expect(new Set(await shop.served())).toEqual(new Set(["web:1"]));
  expect(told).toContain("aborted v2");
});
