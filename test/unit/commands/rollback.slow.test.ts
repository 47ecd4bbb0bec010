import { expect, test } from "vitest";
import { openSession } from "../../../cli/session.ts";
import { checkRollbackBase } from "../../../shared/core/release/commands/rollback.ts";
import { inspectHandler } from "../../../shared/engine/inspect/inspect.ts";
import { handleRequest } from "../../../shared/engine/requests/requests.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { modelShop } from "../../fixtures/model-shop.ts";
import { httpRoute } from "../../fixtures/routes.ts";
import { canary, holdAt } from "../../fixtures/workloads.ts";
import { edit, ship, to } from "./steps.ts";

async function portsOf(shop) {
  const { stdout, stderr } = process;
  return (await openSession({ env: shop.env(), stdout, stderr, signal: new AbortController().signal }, {})).ports;
}

test("a second rollback of a target changes nothing and says why, forced or not", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  const first = await shop.baton("rollback", "deploy/web", "--direct");
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining("brings back web:1") });
  for (const again of [["deploy/web"], ["deploy/web", "--force"], ["v2"]]) {
    const second = await shop.baton("rollback", ...again, "--direct");
    expect(second).toMatchObject({ code: 0, stdout: expect.stringMatching(/ignored.*rolled back already.*web:1/) });
  }
  for (const action of ["resume", "promote"]) expect((await shop.baton(action, "deploy/web", "--direct")).code).toBe(1);
  const names = (await shop.list("Release")).map(({ metadata }) => metadata.name);
  expect(names).toHaveLength(2);
  const undoing = await shop.baton(
    "rollback",
    names.find((name) => name !== "v2"),
    "--direct",
  );
  expect(undoing).toMatchObject({ code: 2, stderr: expect.stringMatching(/would ship web:2 again.*--force/) });
  expect(await shop.image()).toBe("web:1");
});

test("a second responder sees the first one's rollback through, and starts no other", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  const ports = await portsOf(shop);
  const first = { id: "first", issuedAt: new Date().toISOString(), namespace: shop.namespace, target: { name: "web" } };
  await handleRequest(ports, { action: "ROLLBACK", ...first });
  const second = await shop.baton("rollback", "deploy/web", "--direct");
  expect(second).toMatchObject({ code: 0, stdout: expect.stringMatching(/ignored.*is rolling .* back already/) });
  expect(await shop.list("Release")).toHaveLength(2);
  expect(await shop.image()).toBe("web:1");
});

test("rollbacks of one target that arrive at the same moment start one Release", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  const ports = await portsOf(shop);
  const request = { action: "ROLLBACK", issuedAt: new Date().toISOString(), namespace: shop.namespace };
  const subjects = [{ target: { name: "web" } }, { target: { name: "web" } }, { name: "v2" }];
  const receipts = await Promise.all(
    subjects.map((subject, index) => handleRequest(ports, { ...request, ...subject, id: `responder-${index}` })),
  );
  expect(await shop.list("Release")).toHaveLength(2);
  expect(receipts.map(({ result }) => result).sort()).toEqual(["applied", "ignored", "ignored"]);
});

test("a rollback whose command crashed before it made the Release is made by the next command", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  await shop.patch("Release", "v2", { metadata: { annotations: { "baton.dev/rollback-id": "crashed" } } });
  expect((await shop.baton("rollback", "deploy/web", "--direct")).code).toBe(0);
  expect(await shop.image()).toBe("web:1");
  const again = { id: "crashed", issuedAt: new Date().toISOString(), namespace: shop.namespace, name: "v2" };
  expect((await handleRequest(await portsOf(shop), { action: "ROLLBACK", ...again })).result).toBe("applied");
  expect(await shop.list("Release")).toHaveLength(2);
});

test.for([
  ["an env var", (shop) => edit(shop, { env: [{ name: "TOKEN", value: "hunter2" }] }), /env\[TOKEN\]/],
  ["a hotfix", (shop) => edit(shop, { image: "web:2.1" }), /image web:2\.1/],
  ["a held edit", (shop) => edit(shop, { image: "web:4" }, { paused: true }), /image web:4/],
  ["a newer Release", (shop) => ship(shop, 3), /Release v3, image web:3/],
] as const)("a rollback names %s that it would discard, and needs --force", async ([, change, loss]) => {
  const shop = await modelShop();
  await ship(shop, 2);
  await change(shop);
  const { spec } = await shop.get("Deployment", "web");
  for (const way of ["--dry-run", "--direct"]) {
    const { code, stderr } = await shop.baton("rollback", "v2", way);
    expect(stderr).toMatch(loss);
    expect(stderr).toMatch(/going back to web:1 would discard.*--force/);
    expect(code).toBe(2);
  }
  const tried = await shop.baton("rollback", "v2", "--dry-run", "--force");
  expect(tried).toMatchObject({ code: 0, stdout: expect.stringMatching(/brings back web:1 and discards/) });
  expect((await shop.get("Deployment", "web")).spec).toEqual(spec);
  expect(JSON.stringify((await shop.get("Release", "v2")).status.history)).not.toContain("hunter2");

  expect((await shop.baton("rollback", "v2", "--direct", "--force")).code).toBe(0);
  await shop.comesToServe(Array(4).fill("web:1"));
});

test("a rollback does not push a Release in flight aside unless forced", async () => {
  const shop = await modelShop({});
  await ship(shop, 2);
  await shop.start("v3", to("web:3", holdAt(50)));
  await shop.paused("v3");
  expect((await shop.command("ROLLBACK", "v2")).detail).toMatch(/discard.*Release v3 \(Paused\)/);
  const { detail } = await shop.command("ROLLBACK", "v2", { force: true });
  await shop.ends(/started Release ([\w-]+)/.exec(detail)?.[1] ?? "", "Succeeded");
  expect(await shop.image()).toBe("web:1");
});

test("the inspect function previews a rollback that only an env value sets apart, and shows no value", async () => {
  const shop = await modelShop();
  await edit(shop, { env: [{ name: "TOKEN", value: "first-secret" }] });
  await ship(shop, 2);
  await edit(shop, { env: [{ name: "TOKEN", value: "second-secret" }] });
  const inspect = inspectHandler(await portsOf(shop));
  const reply = await eventually(
    () => inspect({ ask: "standing", namespace: shop.namespace, target: { name: "web" } }),
    ({ answer }) => answer.kind !== "awaiting",
  );
  const plain = { result: "refused", detail: expect.stringContaining("env[TOKEN].value") };
  expect(reply).toMatchObject({
    answer: { release: { status: { replaced: {} } }, rollbacks: { ofTarget: { plain } } },
  });
  expect(JSON.stringify(reply)).not.toContain("-secret");
});

test("a restart is no edit, and a rollback's base tells a later edit from a pause or its own version", async () => {
  const shop = await modelShop();
  await ship(shop, 2);
  const annotations = { "kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z" };
  const before = await shop.patch("Deployment", "web", { spec: { template: { metadata: { annotations } } } });
  expect((await shop.baton("wait", "v2")).code).toBe(0);
  expect((await shop.baton("rollback", "v2", "--direct")).code).toBe(0);
  const rollback = (await shop.list("Release")).find(({ metadata }) => metadata.name !== "v2");

  checkRollbackBase(rollback, { ...before, spec: { ...before.spec, paused: true } });
  checkRollbackBase(rollback, await shop.get("Deployment", "web"));
  await edit(shop, { image: "web:2.1" });
  const edited = await shop.get("Deployment", "web");
  expect(() => checkRollbackBase(rollback, edited)).toThrow(/edited after the ROLLBACK was accepted/);
  checkRollbackBase(await shop.get("Release", "v2"), edited);
});

test("a Service's rollback is judged by its spec and by what its route serves", async () => {
  const shop = await modelShop();
  await shop.deploy({ name: "green", image: "green" });
  await shop.apply(httpRoute(undefined, { namespace: shop.namespace }));
  const change = { patch: { spec: { selector: { app: "green" } } } };
  const spec = canary([], { target: { kind: "Service", name: "web" }, change, router: { httpRoute: { name: "web" } } });
  expect((await shop.baton("run", "-f", shop.releaseFile("v2", spec))).code).toBe(0);

  await shop.patch("Service", "web", { spec: { selector: { app: "held" } } });
  expect((await shop.baton("wait", "v2")).code).toBe(0);
  expect((await shop.baton("rollback", "svc/web", "--direct")).stderr).toMatch(/discard.*selector\.app/);
  expect((await shop.baton("rollback", "svc/web", "--direct", "--force")).code).toBe(0);
  expect((await shop.baton("rollback", "svc/web", "--direct")).stdout).toMatch(/already, and runs selector app=web/);
  expect((await shop.baton("wait", "v2")).code).toBe(3);
});
