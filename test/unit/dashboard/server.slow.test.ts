import { once } from "node:events";
import { request } from "node:http";
import { devNull } from "node:os";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { eventually } from "../../e2e/harness/eventually.ts";
import { holdAt } from "../../fixtures/workloads.ts";
import { inProd, openStage, type Stage } from "./stage.ts";

let stage: Stage;
let queueUrl: string;
let dashboard: Awaited<ReturnType<Stage["dashboard"]>>;

beforeAll(async () => {
  stage = await openStage();
  ({ queueUrl } = await stage.engine());
  dashboard = await stage.dashboard([], { BATON_QUEUE_URL: queueUrl });
}, 60_000);

afterAll(() => stage.close());

describe("the door", () => {
  /** Not fetch, which will not set Host. */
  async function knock(method: string, path: string, changes: object = {}, body?: string) {
    const headers = JSON.parse(JSON.stringify({ ...dashboard.headers, ...changes }));
    const [response] = await once(request(dashboard.origin, { method, path, headers }).end(body), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  const abort = (changes: object = {}) => JSON.stringify({ ...inProd("door-v2"), action: "ABORT", ...changes });

  beforeAll(async () => {
    await stage.start(queueUrl, "door", holdAt(20));
    await stage.reaches("door-v2", "Paused");
  }, 60_000);

  it.each([
    ["no token", { authorization: undefined }, 401],
    ["a wrong token", { authorization: "Bearer wrong" }, 401],
    ["another site's name", { host: "localhost.example", origin: "http://localhost.example" }, 403],
    ["another site's page", { origin: "https://site.example" }, 403],
    ["a page on another port", { origin: "http://127.0.0.1:1" }, 403],
    ["a sandboxed page", { origin: "null" }, 403],
  ])("gives no data and takes no command with %s", async (_, changes, status) => {
    expect((await knock("GET", "/api/board", changes)).status).toBe(status);
    expect((await knock("POST", "/api/orders", changes, abort())).status).toBe(status);
    expect(stage.release("door-v2")?.status.phase).toBe("Paused");
  });

  it("takes no command without an origin", async () => {
    expect((await knock("POST", "/api/orders", { origin: undefined }, abort())).status).toBe(403);
  });

  it.each([
    ["{", 400, "not JSON"],
    [abort({ action: "START" }), 400, "action"],
    [abort({ action: "RESUME", full: true }), 400, "PROMOTE only"],
    [abort({ cluster: "spare" }), 400, "not on this dashboard"],
    [abort({ name: "door-v3" }), 400, "there is no Release shop/door-v3"],
    [abort({ reason: "x".repeat(9000) }), 413, "8192 bytes"],
  ])("refuses bad order %#", async (body, status, cause) => {
    expect(await knock("POST", "/api/orders", {}, body)).toMatchObject({
      status,
      body: expect.stringContaining(cause),
    });
  });

  it("serves the page under a strict policy, and no other file", async () => {
    const { status, headers } = await knock("GET", "/", { authorization: undefined });
    expect(status).toBe(200);
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; .*frame-ancestors 'none'/);
    expect(headers["content-security-policy"]).not.toMatch(/unsafe|\*|http/);
    expect((await knock("GET", "/../package.json")).status).toBe(404);
  });

  it("has a token of its own, and says when its port is taken", async () => {
    expect((await stage.dashboard()).headers.authorization).not.toBe(dashboard.headers.authorization);
    await expect(stage.dashboard(["--port", new URL(dashboard.url).port])).rejects.toThrow(/code 1.*another --port/);
  });
});

describe("the board", () => {
  it.each([
    [[], {}, ["prod", "staging"]],
    [["--context", "spare"], {}, ["prod", "staging", "spare"]],
    [["--all-contexts"], {}, ["prod", "staging", "spare"]],
    [[], { BATON_CONFIG: devNull }, ["spare"]],
  ])("with %j and %j shows %j", async (args, env, names) => {
    const { clusters } = await (await stage.dashboard(args, env)).board();
    expect(clusters.map(({ name }) => name)).toEqual(names);
  });

  it("keeps to the namespace that -n names", async () => {
    await stage.start(queueUrl, "scoped", holdAt(20));
    await dashboard.detail(inProd("scoped-v2"), "Paused");
    const { board } = await stage.dashboard(["-n", "default"]);
    expect((await eventually(board, ({ clusters }) => clusters[0]?.readAt)).summaries).toEqual([]);
  });

  it("names the cluster in the commands that it suggests", async () => {
    await stage.start(queueUrl, "pasted", holdAt(20));
    const suggests = async () => (await dashboard.board(inProd("pasted-v2"))).detail?.message;
    await expect.poll(suggests, { timeout: 30_000 }).toMatch(/baton promote pasted-v2 -n shop --cluster prod$/);
  });

  it("names the fields that change, and gives values for images only", async () => {
    const containers = [{ name: "app", env: [{ name: "PASSWORD", value: "hunter2" }], args: ["--key=hunter2"] }];
    const change = { images: { app: "vault:2" }, patch: { spec: { containers } } };
    await stage.start(queueUrl, "vault", holdAt(20), { change });
    expect(await dashboard.detail(inProd("vault-v2"), "Paused")).toMatchObject({
      changes: expect.arrayContaining([
        { field: "app", from: "vault:1", to: "vault:2" },
        { field: "spec.containers[app].env" },
      ]),
    });
    expect(JSON.stringify(stage.release("vault-v2")?.status)).toContain("hunter2");
    expect(JSON.stringify(await dashboard.board(inProd("vault-v2")))).not.toContain("hunter2");
  });
});

describe("commands", () => {
  it("are offered only while they make sense, through a Release's whole life", async () => {
    const address = inProd("life-v2");
    const actions = async (phase: string) => (await dashboard.detail(address, phase)).actions.map(({ label }) => label);
    const give = async (action: string) =>
      expect(await dashboard.order({ ...address, action })).toMatchObject({ result: "applied" });
    await stage.start(queueUrl, "life", holdAt(20));
    expect(await actions("Paused")).toEqual(["Promote", "Promote fully", "Pause", "Abort"]);
    await give("PAUSE");
    await expect
      .poll(() => actions("Paused"), { timeout: 20_000 })
      .toEqual(["Promote", "Promote fully", "Resume", "Abort"]);
    await give("ABORT");
    expect(await actions("Aborted")).toEqual(["Retry"]);
    await give("RESUME");
    await actions("Paused");
    await give("PROMOTE");
    expect(await actions("Succeeded")).toEqual(["Roll back"]);
    await give("ROLLBACK");
    await expect.poll(() => actions("RolledBack"), { timeout: 20_000 }).toEqual([]);
  }, 90_000);

  it("say how far a Promote goes", async () => {
    const steps = [...holdAt(20), ...holdAt(50), { pause: { duration: "1h" } }];
    await stage.start(queueUrl, "far", steps);
    const promote = async (step: number) => {
      const look = async () => (await dashboard.board(inProd("far-v2"))).detail?.actions[0];
      const action = await eventually(look, (seen) => seen?.command.step === step);
      await dashboard.order({ ...inProd("far-v2"), ...action.command });
      return action;
    };
    expect(await promote(1)).toMatchObject({
      consequence: "Ends step 2 now, and goes on to step 4: pause until promoted.",
      facts: [{ label: "Will have 50%", values: ["far:2"] }],
      grave: false,
    });
    expect((await promote(3)).consequence).toMatch(/step 5: pause 1h. No later step waits for a person/);
    expect(await promote(4)).toMatchObject({ consequence: expect.stringContaining("ships to everyone"), grave: true });
  });

  it("come back with the engine's verdict", async () => {
    const address = inProd("late-v2");
    await stage.start(queueUrl, "late", holdAt(20));
    await stage.reaches("late-v2", "Paused");
    expect(await dashboard.order({ ...address, action: "PROMOTE", step: 0 })).toMatchObject({ result: "ignored" });
    expect(await dashboard.order({ ...address, action: "ROLLBACK" })).toEqual({
      result: "refused",
      detail: expect.stringContaining("send ABORT"),
    });
  });

  it("abort and roll back to the end with no engine at all", async ({ onTestFinished }) => {
    const own = await openStage();
    onTestFinished(own.close);
    const engine = await own.engine();
    await own.start(engine.queueUrl, "web", holdAt(20), { drain: 1 });
    await own.start(engine.queueUrl, "api", [{ setWeight: 50 }]);
    await Promise.all([own.reaches("web-v2", "Paused"), own.reaches("api-v2", "Succeeded")]);
    await engine.stop();
    const { order } = await own.dashboard(["--direct"], { BATON_QUEUE_URL: engine.queueUrl });

    expect(await order({ ...inProd("api-v2"), action: "ABORT" })).toMatchObject({ result: "refused" });
    expect(await order({ ...inProd("web-v2"), action: "ABORT" })).toEqual({ result: "applied" });
    const { detail } = await order({ ...inProd("api-v2"), action: "ROLLBACK" });

    await own.reaches("web-v2", "Aborted");
    await own.reaches(/started Release ([\w-]+)/.exec(detail)?.[1] ?? "", "Succeeded");
    const left = own.clusters.prod.model.list("Deployment", "shop");
    expect(left.map(({ spec }) => spec.template.spec.containers[0]?.image).sort()).toEqual(["api:1", "web:1"]);
  }, 90_000);
});
