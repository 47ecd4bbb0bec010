import { afterAll, describe, expect, test } from "vitest";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { runBaton } from "../fixtures/cli.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { startTestEngine, type TestEngine } from "./harness/engine.ts";
import { eventually } from "./harness/eventually.ts";
import { ownCluster } from "./harness/own-cluster.ts";
import { Shop } from "./harness/shop.ts";
import { sandbox } from "./harness/test.ts";

describe.skipIf(!sandbox)("install --namespaces", () => {
  const own = ownCluster();
  let engine: TestEngine;
  let bound: Shop;
  let doomed: Shop;
  let unbound: Shop;
  afterAll(() => engine?.stop());

  const install = (...shops: Shop[]) =>
    own.admin("install", "--namespaces", shops.map((each) => each.namespace).join());

  async function bindings(): Promise<string[]> {
    const kinds = [KINDS.ClusterRoleBinding, KINDS.RoleBinding];
    const found = await Promise.all(
      kinds.map((kind) => bound.kube.list(kind, { fields: "metadata.name=baton-workloads" })),
    );
    return found
      .flat()
      .map(({ metadata }) => metadata.namespace ?? "*")
      .sort();
  }

  test("takes the wider bindings away, and the narrower ones when it is widened", async () => {
    engine = await startTestEngine(own.sandbox.engineKubeconfig);
    const open = () => new Shop(own.sandbox, engine).open();
    [bound, doomed, unbound] = await Promise.all([open(), open(), open()]);
    await install(bound);
    await own.admin("install");
    expect(await bindings()).toEqual(["*"]);
    await install(bound, doomed, unbound);
    expect(await bindings()).toEqual([bound, doomed, unbound].map((each) => each.namespace).sort());
    await install(bound, doomed);
    expect(await bindings()).toEqual([bound.namespace, doomed.namespace].sort());
    await Promise.all([bound, doomed, unbound].map((shop) => shop.deploy({ replicas: 1 })));
  });

  test("refuses a namespace that does not exist", async () => {
    expect(await own.admin("install", "--namespaces", "shpo")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no namespace "shpo"'),
    });
    expect(await bindings()).toHaveLength(2);
  });

  test("a release works in a bound namespace, with no finalizer on its canary, and keeps its rights", async () => {
    await bound.start("v2", canary(holdAt(50)));
    await bound.paused("v2");
    expect((await bound.canary()).metadata.finalizers).toBeUndefined();
    expect(await install(doomed)).toMatchObject({ code: 2, stderr: expect.stringContaining("/v2 is in flight") });
    await bound.command("PROMOTE", "v2");
    await bound.ends("v2", "Succeeded");
    expect(await bound.image()).toBe("web:2");
  });

  test("a release elsewhere is refused at once, with the fix", async () => {
    await unbound.start("v2", canary([]));
    expect(await unbound.refusal()).toMatch(/Baton lacks a right .*baton install --namespaces/);
    const run = await unbound.baton("run", "-f", unbound.releaseFile("v2", canary([])));
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(`rights in "${unbound.namespace}"`) });
    expect(await unbound.list("Release")).toEqual([]);
  });

  test("doctor tells bound namespaces from others", async () => {
    expect(await own.admin("doctor", "-n", bound.namespace)).toMatchObject({ code: 0 });
    expect(await own.admin("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("list them under") });
    const asEngine = await runBaton(["doctor", "-n", unbound.namespace], { KUBECONFIG: own.sandbox.engineKubeconfig });
    expect(asEngine.stdout).toMatch(/failed .*rights +your own user .* may not: get services in shop-/);
  });

  test("a namespace can be deleted in the middle of a release", async () => {
    await doomed.start("v2", canary(holdAt(50), { drain: "10m" }));
    await doomed.paused("v2");
    await doomed.close();
    await eventually(
      () => doomed.kube.get(KINDS.Namespace, undefined, doomed.namespace),
      (namespace) => namespace === undefined,
    );
  });
});
