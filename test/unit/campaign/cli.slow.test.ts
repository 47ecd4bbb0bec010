import { readFileSync } from "node:fs";
import { describe, expect, it, type TestContext } from "vitest";
import { parse } from "yaml";
import { inspectHandler } from "../../../shared/engine/inspect/inspect.ts";
import { startTestEngine } from "../../e2e/harness/engine.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { CLUSTERS, Fleet, member } from "../../fixtures/fleet.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import { ModelCluster } from "../../model/cluster.ts";
import { serveModel } from "../../model/serve.ts";
import { SIGNING_SECRET, startHook } from "../../stand-ins/hook.ts";
import { startWeb } from "../../stand-ins/web.ts";

const SPEC = {
  releases: [member("web"), member("api")],
  waves: [{ clusters: ["staging"] }, { name: "prod", clusters: ["eu", "us"], approval: true }],
};

async function modelFleet({ onTestFinished }: TestContext) {
  const models = await Promise.all(CLUSTERS.map(() => serveModel(new ModelCluster({ now: Date.now }))));
  onTestFinished(async () => void (await Promise.all(models.map((model) => model.stop()))));
  const accesses = models.map(({ kubeconfig }) => ({ adminKubeconfig: kubeconfig, engineKubeconfig: kubeconfig }));
  return Object.assign(await new Fleet(accesses, ["web", "api"]).open(), { models });
}

describe.concurrent("the command line", { timeout: 120_000 }, () => {
  it("plans a grid, and refuses a typo for the last wave at its line with nothing made", async (context) => {
    const fleet = await modelFleet(context);
    const planned = await fleet.baton(["plan", "-f", fleet.file(SPEC)]);
    expect(planned.stdout, planned.stderr).toMatch(/2 prod +eu +1 step +1 step +approval\n/);
    expect(planned.stdout).toContain('"web:1" → "web:2"');

    const overrides = [{ clusters: ["us"], release: "api", spec: { target: { name: "apj" } } }];
    const typo = await fleet.baton(["run", "-f", fleet.file({ ...SPEC, overrides })]);
    expect(typo.code).toBe(2);
    expect(typo.stderr).toMatch(
      /campaign.yaml:\d+: spec.releases\[1\].spec.target.name: in cluster us: .*apj does not exist/,
    );
    const unknown = await fleet.baton(["run", "-f", fleet.file({ ...SPEC, waves: [{ clusters: ["stagin"] }] })]);
    expect(unknown.stderr).toMatch(/spec.waves\[0\].clusters\[0\]: .*did you mean "staging"/);
    expect(await fleet.shops.staging.list("Campaign")).toEqual([]);
  });

  it("tries the queries of a bake and of a Release in each of their clusters, and points at one that fails", async (context) => {
    const fleet = await modelFleet(context);
    const metrics = await startWeb(({ path }) => (path === "/typo/us" ? { status: 404 } : { body: 0.25 }));
    context.onTestFinished(metrics.stop);
    const env = { BATON_CONFIG: scratchFile("config.yaml", { providers: { numbers: { web: { url: metrics.url } } } }) };
    const plan = (query: string) => {
      const analysis = { metrics: [{ name: "errors", provider: "numbers", query, max: 1 }] };
      const waves = [{ clusters: ["staging"] }, { clusters: ["eu", "us"], analysis }];
      return fleet.baton(["plan", "-f", fleet.file({ ...SPEC, waves })], env);
    };

    const sound = await plan("/{{campaign}}/{{cluster}}");
    expect(sound.code, sound.stderr).toBe(0);
    expect(sound.stdout).toMatch(/run once:\n +eu +errors +0.25 .*\n +us +errors +0.25 /);
    expect(metrics.requests.map(({ path }) => path).sort()).toEqual(["/spring/eu", "/spring/us"]);

    const typo = await plan("/typo/{{cluster}}");
    expect(typo.code).toBe(2);
    expect(typo.stderr).toMatch(/campaign.yaml:\d+: spec.waves\[1\].analysis.metrics\[0\]: in cluster us: .*404/);
    expect(typo.stderr).not.toContain("in cluster eu");

    const analysis = { metrics: [{ name: "errors", provider: "numbers", query: "/typo/{{cluster}}", max: 1 }] };
    const releases = [member("web", {}, [{ setWeight: 50 }, { analysis }])];
    const own = await fleet.baton(["plan", "-f", fleet.file({ releases, waves: [{ clusters: ["eu", "us"] }] })], env);
    expect(own.stdout).toMatch(/eu +web: errors +0.25 /);
    expect(own.stderr).toMatch(
      /spec.releases\[0\].spec.strategy.canary.steps\[1\].analysis.metrics\[0\]: in cluster us: .*404/,
    );
  });

  it("uninstalls the home only once its Campaign is aborted in every cluster", async (context) => {
    const fleet = await modelFleet(context);
    const spec = {
      releases: [member("web", {}, holdAt(50))],
      waves: [{ clusters: ["staging", "eu"] }, { clusters: ["us"] }],
    };
    const interrupt = new AbortController();
    const running = fleet.baton(["run", "-f", fleet.file(spec)], {}, interrupt.signal);
    await fleet.until(({ clusters }) => clusters.filter(({ note }) => /until promoted/.test(note)).length === 2);
    interrupt.abort();
    await running;
    const uninstall = (unknown: string, ...args: string[]) => {
      const kubeconfig = parse(readFileSync(fleet.kubeconfig, "utf8"));
      const contexts = kubeconfig.contexts.filter(({ name }) => name !== unknown);
      return runBaton(["uninstall", ...args], { KUBECONFIG: scratchFile("kubeconfig", { ...kubeconfig, contexts }) });
    };
    const campaign = `Campaign ${fleet.namespace}/spring`;

    expect(await uninstall("us")).toMatchObject({ code: 1, stderr: expect.stringContaining(campaign) });
    expect(await uninstall("eu", "--abort")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/cannot be aborted in cluster eu from here.*baton abort campaign\/spring/s),
    });
    expect((await uninstall("us", "--abort", "--dry-run")).stdout).toContain(`${campaign} would be aborted`);
    expect((await fleet.shops.staging.get("Campaign", "spring")).status.ending).toBeUndefined();

    const { code, stdout, stderr } = await uninstall("us", "--abort", "--timeout", "60s");
    expect(code, stderr).toBe(0);
    expect(stdout).toContain(`${campaign} Aborted`);
    expect(await fleet.shops.eu.list("Release")).toMatchObject([{ status: { phase: "Aborted" } }]);
    expect(await fleet.versions()).toEqual(["11", "11", "11"]);
    await fleet.expectNoTrace();
  });

  it("runs, is interrupted, promotes and rolls back with no engine", async (context) => {
    const fleet = await modelFleet(context);
    const interrupt = new AbortController();
    const running = fleet.baton(["run", "-f", fleet.file(SPEC)], {}, interrupt.signal);
    await fleet.until(({ phase }) => phase === "Paused");
    interrupt.abort();
    expect((await running).code).toBe(130);
    expect(await fleet.versions()).toEqual(["22", "11", "11"]);
    const { stdout } = await fleet.baton(["status", "campaign/spring"]);
    expect(stdout).toMatch(/1 +staging +done +done\n2 prod +eu +· +·/);
    expect(stdout).toContain("waits for approval: baton promote campaign/spring");

    expect((await fleet.baton(["promote", "campaign/spring", "--direct"])).code).toBe(0);
    expect((await fleet.baton(["run", "-f", fleet.file(SPEC)])).code).toBe(0);
    expect(await fleet.versions()).toEqual(["22", "22", "22"]);
    expect((await fleet.baton(["abort", "campaign/spring", "--direct"])).stderr).toContain("send ROLLBACK");

    const back = await fleet.baton(["rollback", "campaign/spring", "--direct"]);
    expect(back.code, back.stdout).toBe(0);
    expect(await fleet.versions()).toEqual(["11", "11", "11"]);
    expect((await fleet.baton(["history", "campaign/spring"])).stdout).toMatch(
      /PROMOTE by tester.*Wave 2 of 2 \(prod\) baked.*ROLLBACK/s,
    );
    await fleet.expectNoTrace();
  });

  it("starts, lists and aborts through an engine", async (context) => {
    const fleet = await modelFleet(context);
    const engine = await startTestEngine(fleet.kubeconfig);
    const env = { BATON_QUEUE_URL: engine.queueUrl };
    try {
      const spec = { releases: [member("web", {}, holdAt(50))], waves: [{ clusters: ["eu", "us"] }] };
      const waiting = fleet.baton(["start", "-f", fleet.file(spec), "--wait"], env);
      await fleet.until(
        ({ clusters }) => clusters.length > 0 && clusters.every(({ note }) => /until promoted/.test(note)),
      );
      const listed = await fleet.baton(["list", "--all-clusters"]);
      expect(listed.stdout).toMatch(
        /staging .* campaign\/spring .*\neu .* deploy\/web +Paused.*\nus .* deploy\/web +Paused/,
      );

      await fleet.baton(["abort", "campaign/spring", "--reason", "latency"], env);
      expect(await waiting).toMatchObject({ code: 3, stdout: "spring Aborted: Aborted by tester: latency\n" });
      expect((await fleet.baton(["wait", "campaign/spring"])).code).toBe(3);
      await fleet.expectNoTrace();
    } finally {
      await engine.stop();
    }
    await fleet.models[2]?.stop();
    expect(await fleet.baton(["list", "--all-clusters"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^us: could not connect/),
    });
  });
});

describe.concurrent("an engine", { timeout: 120_000 }, () => {
  /** What the embedded SQS server gives as every message's SenderId. */
  const SENDER = "000000000000";

  it("holds senders, namespaces and campaignsFrom for every cluster, and tells the Campaign's events", async (context) => {
    const fleet = await modelFleet(context);
    const { namespace } = fleet;
    const events: Record<string, string>[] = [];
    const hook = await startHook((event) => ({ status: events.push(event) && 200 }));
    const config = {
      clusters: {
        staging: { context: "staging", default: true },
        eu: { context: "eu" },
        us: { context: "us", namespaces: ["bank"] },
        closed: { context: "us", campaignsFrom: ["staging/other"] },
        secret: { context: "us" },
      },
      senders: [
        { id: SENDER, clusters: ["staging"] },
        { id: SENDER, clusters: ["eu", "us", "closed"], actions: ["START"] },
      ],
      events: { ci: { webhook: { url: hook.url, signingSecret: { env: "SIGNING_SECRET" } } } },
    };
    const engine = await startTestEngine(fleet.kubeconfig, config, { SIGNING_SECRET });
    const specFor = (cluster: string) => ({
      releases: [member("web")],
      waves: [{ clusters: [cluster], approval: true }],
    });
    const send = (id: string, more: object) =>
      engine.send({ id, kind: "Campaign", namespace, name: "spring", ...more });
    const refusal = async (id: string, more: object) => {
      await send(id, more);
      return (await eventually(() => events.find(({ requestId, type }) => requestId === id && type === "refused")))
        ?.message;
    };
    try {
      const start = (cluster: string) => refusal(cluster, { action: "START", spec: specFor(cluster) });
      expect(await Promise.all(["secret", "us", "closed"].map(start))).toEqual([
        expect.stringContaining(`may not START in namespace ${namespace} of cluster secret`),
        expect.stringContaining("cluster us allows only the namespaces bank"),
        expect.stringContaining(`add "staging/${namespace}" to its campaignsFrom`),
      ]);

      await send("ci-1", { action: "START", spec: specFor("eu") });
      const told = () =>
        events.filter(({ requestId }) => requestId === "ci-1").map(({ kind, type }) => `${kind} ${type}`);
      expect((await eventually(told, ({ length }) => length === 2)).sort()).toEqual([
        "Campaign paused",
        "Campaign started",
      ]);
      expect(await refusal("op-1", { action: "PROMOTE" })).toMatch(/may not PROMOTE .* of cluster eu/);

      const ask = (question: object) => inspectHandler(engine.ports)({ namespace, name: "spring", ...question });
      expect(await ask({ ask: "campaign" })).toMatchObject({ answer: { status: { phase: "Paused" } } });
      expect(await inspectHandler(engine.ports)({ ask: "recent", scope: "unfinished" })).toMatchObject({
        answer: { campaigns: [{ metadata: { name: "spring" } }], releases: [] },
      });
      expect(await ask({ ask: "planCampaign", spec: specFor("eu") })).toMatchObject({
        answer: { clusters: [{ cluster: "eu" }] },
      });
      expect(await ask({ ask: "checkCampaign", spec: specFor("staging") })).toMatchObject({
        problems: [{ path: ["name"] }],
      });
    } finally {
      await engine.stop();
      await hook.stop();
    }
  });
});
