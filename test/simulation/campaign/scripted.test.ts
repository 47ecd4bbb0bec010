import { describe, expect, test } from "vitest";
import type { CampaignSpec } from "../../../shared/contract/campaign-spec.ts";
import type { CampaignStatus } from "../../../shared/contract/campaign-status.ts";
import { HOUR, MINUTE } from "../../../shared/contract/duration.ts";
import { LIMIT, modelQuery, type Temper } from "../engine/probes.ts";
import { START } from "../engine/timeline.ts";
import { NAME } from "../scenarios/manifests.ts";
import { CAMPAIGN, CAMPAIGNS_PATH, changeTo, Fleet, member } from "./fleet.ts";

const WAVES = [{ clusters: ["a"], bake: 60 }, { clusters: ["b"] }, { clusters: ["c"] }];
const SLOW = { strategy: { canary: { steps: [{ setWeight: 50 }, { pause: { duration: 120 } }, { setWeight: 100 }] } } };
const BREAKS_IN_C = [{ clusters: ["c"], release: "web", spec: { change: changeTo("v2crash"), progressDeadline: 30 } }];

function started(more: Partial<CampaignSpec> = {}): Fleet {
  const fleet = new Fleet({ releases: [member("api"), member("web", SLOW)], waves: WAVES, ...more });
  fleet.send("START");
  return fleet;
}

async function until(fleet: Fleet, reached: (status: CampaignStatus) => unknown): Promise<CampaignStatus> {
  const { sim } = fleet;
  const there = () => Boolean(fleet.status && reached(fleet.status));
  await sim.runUntil(there, 12 * HOUR);
  expect([sim.violation, there()], sim.transcript?.slice(-40).join("\n")).toEqual([undefined, true]);
  return fleet.status as CampaignStatus;
}

async function ends(fleet: Fleet, phase: string): Promise<CampaignStatus> {
  await fleet.sim.runFor(5000);
  const status = await until(fleet, ({ stage }) => stage === "done");
  await fleet.sim.finish();
  expect([fleet.sim.violation, status.phase], status.message).toEqual([undefined, phase]);
  return status;
}

const cellsOf = (status: CampaignStatus, index: number) =>
  status.clusters[index]?.cells.map(({ state }) => state).join();
const siteOf = (fleet: Fleet, name: string) => fleet.app(name, "api").site;
const weights = (fleet: Fleet) => fleet.app("a", "web").releases.map(({ status }) => status?.weight.requested);

function bakeWith(temper: Temper): CampaignSpec["waves"] {
  const metrics = [{ name: "errors", provider: "prompt", query: modelQuery("errors", temper, "value"), max: LIMIT }];
  return [{ clusters: ["a"], bake: 300, analysis: { metrics } }, { clusters: ["b"] }];
}

describe("going forward", () => {
  test("a quick service waits at the barrier for a slow one", async () => {
    const fleet = started();
    await until(fleet, (status) => cellsOf(status, 0) === "passed,running");
    await fleet.sim.runFor(MINUTE);
    expect(fleet.versions).toEqual(["11", "11", "11"]);
    await ends(fleet, "Succeeded");
    expect(fleet.versions).toEqual(["22", "22", "22"]);
  });

  test("a wave that is rolled back during its bake vouches for nothing", async () => {
    const fleet = started();
    await until(fleet, ({ stage }) => stage === "bake");
    fleet.sim.request(fleet.app("a", "web"), { action: "ROLLBACK", target: { name: NAME } });
    const { phase, message } = await until(fleet, ({ stage }) => stage === "done");
    expect([phase, message]).toEqual([
      "Aborted",
      expect.stringMatching(/In cluster a, web: .*has had Release web-rollback-/),
    ]);
    expect(fleet.versions).toEqual(["21", "11", "11"]);
  });

  test("a cluster that refuses everyone for a moment, as after a restart, only holds its wave", async () => {
    const fleet = started();
    await until(fleet, ({ stage }) => stage === "bake");
    const refusal = { message: 'User "engine" cannot create resource "releases"' };
    const mend = siteOf(fleet, "b").cluster.admit((before, after) =>
      !before && after?.kind === "Release" ? refusal : undefined,
    );
    await until(fleet, ({ message }) => message.includes("cannot create resource"));
    mend();
    await ends(fleet, "Succeeded");
  });

  test("after and maxConcurrent have them go one by one", async () => {
    const fleet = started({
      releases: [member("api", {}, ["web"]), member("web")],
      waves: [{ clusters: ["a", "b"], maxConcurrent: 1 }],
    });
    const order: string[] = [];
    fleet.sim.changeListeners.push(({ object, before, app }) => {
      if (object.kind === "Release" && !before) order.push(`${app.site.name}/${app.namespace} at ${fleet.versions}`);
    });
    await ends(fleet, "Succeeded");
    expect(order).toEqual(["a/web at 11,11", "a/api at 12,11", "b/web at 22,11", "b/api at 22,12"]);
  });

  test("an approval takes a PROMOTE from after it began, which does not end the bake as well", async () => {
    const fleet = started({ waves: [{ clusters: ["a"] }, { clusters: ["b"], approval: true, bake: 600 }] });
    fleet.send("PROMOTE");
    await until(fleet, ({ phase }) => phase === "Paused");
    fleet.send("PROMOTE", { issuedAt: new Date(START).toISOString() });
    await fleet.sim.runFor(5 * MINUTE);
    expect(fleet.versions).toEqual(["22", "11"]);
    fleet.send("PROMOTE");
    await until(fleet, ({ stage }) => stage === "bake");
    await fleet.sim.runFor(9 * MINUTE);
    expect(fleet.status?.stage).toBe("bake");
    await ends(fleet, "Succeeded");
  });

  test("a PAUSE holds the Releases in flight until the RESUME", async () => {
    const fleet = started();
    await until(fleet, (status) => cellsOf(status, 0) === "passed,running");
    fleet.send("PAUSE");
    await fleet.sim.runFor(8 * MINUTE);
    expect([fleet.status?.phase, weights(fleet)]).toEqual(["Paused", [50]]);
    fleet.send("RESUME");
    await ends(fleet, "Succeeded");
  });

  test("exposure does not grow once the window has closed, and the status says until when", async () => {
    const fleet = started({
      windows: {
        allow: [
          { from: "00:00", to: "00:02" },
          { from: "00:20", to: "23:00" },
        ],
      },
    });
    await fleet.sim.runFor(19 * MINUTE);
    expect([fleet.status?.message, weights(fleet)]).toEqual([
      expect.stringContaining("goes on at 2030-01-01 00:20 UTC"),
      [50],
    ]);
    await ends(fleet, "Succeeded");
  });

  test("a cluster that is down from the start holds its own wave only", async () => {
    const fleet = started();
    siteOf(fleet, "b").downUntil = START + 30 * MINUTE;
    await fleet.sim.runFor(29 * MINUTE);
    expect(fleet.status).toMatchObject({ stalled: true, message: expect.stringContaining("Waiting for b") });
    expect(fleet.versions).toEqual(["22", "11", "11"]);
    await ends(fleet, "Succeeded");
  });

  test("a bake with no data pauses, and a PROMOTE waives only the metric", async () => {
    const fleet = started({ waves: bakeWith("silent") });
    expect((await until(fleet, ({ phase }) => phase === "Paused")).message).toContain("errors is inconclusive in a");
    fleet.send("PROMOTE");
    await fleet.sim.runFor(MINUTE);
    expect(fleet.status).toMatchObject({ phase: "Progressing", stage: "bake", step: 0 });
    await ends(fleet, "Succeeded");
  });
});

describe("going back", () => {
  test("a typo for the last wave fails it before anything has started", async () => {
    const fleet = started({ overrides: [{ clusters: ["c"], release: "web", spec: { target: { name: "wbe" } } }] });
    expect((await ends(fleet, "Failed")).message).toMatch(/In cluster c, web: .*wbe does not exist/);
    expect(fleet.sim.ledger.entries).toEqual([]);
  });

  test("a halt aborts the whole group and keeps finished waves, and a RESUME goes on from there", async () => {
    const fleet = started();
    await until(fleet, (status) => cellsOf(status, 1) === "passed,running");
    const web = fleet.app("b", "web");
    web.delete({ kind: "Release", metadata: { name: web.releases[0]?.metadata.name ?? "" } });
    expect((await ends(fleet, "Aborted")).message).toMatch(/In cluster b, web: .*deleted.*stay in a/);
    expect(fleet.versions).toEqual(["22", "11", "11"]);
    fleet.send("RESUME");
    await ends(fleet, "Succeeded");
    expect([fleet.versions, fleet.app("a", "web").releases.length]).toEqual([["22", "22", "22"], 1]);
  });

  test("a rollback goes newest first, and leaves alone what has been released again", async () => {
    const fleet = started({ overrides: BREAKS_IN_C, onFailure: "rollback" });
    await until(fleet, ({ step }) => step === 1);
    const hotfix = { target: { name: NAME }, change: changeTo("v3"), drain: 0, strategy: { canary: { steps: [] } } };
    fleet.sim.request(fleet.app("a", "api"), { action: "START", name: "hotfix", spec: hotfix });
    await until(fleet, (status) => cellsOf(status, 1) === "undone,undone");
    expect(fleet.versions).toEqual(["32", "11", "11"]);
    expect((await ends(fleet, "Aborted")).message).toContain("Left alone: api in a (it has been released again");
    expect(fleet.versions).toEqual(["31", "11", "11"]);
  });

  test("it does not replace what somebody has released ahead of it", async () => {
    const fleet = started();
    await until(fleet, ({ stage }) => stage === "bake");
    const hotfix = { target: { name: NAME }, change: changeTo("v3"), strategy: { canary: { steps: [] } } };
    fleet.sim.request(fleet.app("b", "api"), { action: "START", name: "hotfix", spec: hotfix });
    expect((await ends(fleet, "Aborted")).message).toContain("has had Release hotfix since");
    expect(fleet.versions).toEqual(["22", "31", "11"]);
  });

  test("a metric that fails in the bake returns the wave", async () => {
    const fleet = started({ waves: bakeWith("bad"), onFailure: "rollback" });
    expect((await ends(fleet, "Aborted")).message).toContain("metric errors failed during the bake");
    expect(fleet.versions).toEqual(["11", "11"]);
  });

  test("an ABORT does not wait for a cluster that is down", async () => {
    const fleet = started({ waves: [{ clusters: ["a", "b", "c"] }] });
    await until(fleet, (status) => cellsOf(status, 1) === "passed,running");
    siteOf(fleet, "b").downUntil = fleet.sim.time.now + 5 * MINUTE;
    fleet.send("ABORT");
    await fleet.sim.runFor(MINUTE);
    const status = fleet.status as CampaignStatus;
    expect([0, 1, 2].map((index) => cellsOf(status, index))).toEqual([
      "aborted,aborted",
      "passed,running",
      "aborted,aborted",
    ]);
    await ends(fleet, "Aborted");
    expect(fleet.versions).toEqual(["11", "11", "11"]);
  });

  test("nor for one that hangs", async () => {
    const fleet = started({ waves: [{ clusters: ["a", "b", "c"] }] });
    await until(fleet, (status) => cellsOf(status, 1) === "passed,running");
    const end = fleet.sim.time.now + 5 * MINUTE;
    const hold = (letGo: () => void) => fleet.sim.time.after(end - fleet.sim.time.now, letGo);
    fleet.sim.platform.traps.push(({ site }) =>
      site?.name === "b" && fleet.sim.time.now < end ? { hold } : undefined,
    );
    fleet.send("ABORT");
    await fleet.sim.runFor(MINUTE);
    expect(fleet.status?.message).toContain("Aborting in b. Waiting for b (it did not answer in time)");
    await ends(fleet, "Aborted");
  });

  test("even a halt takes back the part of a group that had promoted", async () => {
    const fleet = started({
      releases: [
        member("api"),
        member("web", { drain: 60, promotion: "rolling", strategy: { canary: { steps: [{ setWeight: 100 }] } } }),
      ],
    });
    await until(fleet, (status) => cellsOf(status, 0) === "succeeded,promoting");
    const web = fleet.app("a", "web");
    fleet.sim.request(web, { action: "ABORT", name: web.releases[0]?.metadata.name });
    expect(cellsOf(await ends(fleet, "Aborted"), 0)).toBe("undone,aborted");
    expect(fleet.versions).toEqual(["11", "11", "11"]);
  });

  test("a ROLLBACK after success reports a target whose Release is gone, and a RESUME starts from the first wave", async () => {
    const fleet = started({
      waves: [
        { clusters: ["a"], bake: "1d" },
        { clusters: ["b"], approval: true },
      ],
    });
    await until(fleet, ({ stage }) => stage === "release");
    fleet.send("PROMOTE", { full: true });
    await ends(fleet, "Succeeded");
    const api = fleet.app("b", "api");
    api.delete({ kind: "Release", metadata: { name: api.releases[0]?.metadata.name ?? "" } });
    fleet.send("ROLLBACK");
    expect((await ends(fleet, "Aborted")).message).toContain(
      "api in b (its Release, which held the old version, is gone)",
    );
    expect(fleet.versions).toEqual(["11", "21"]);
    fleet.send("RESUME");
    await until(fleet, ({ stage }) => stage === "bake");
    expect(fleet.versions).toEqual(["22", "21"]);
  });

  test("a START that lands after the abort finds its name taken", async () => {
    const fleet = started();
    let letGo: (() => void) | undefined;
    const hold = (go: () => void) => {
      letGo = go;
    };
    fleet.sim.platform.traps.push(({ what }) =>
      !letGo && /^POST .*\/web\/releases$/.test(what) ? { hold } : undefined,
    );
    await until(fleet, () => letGo);
    fleet.send("ABORT");
    await until(fleet, ({ stage }) => stage === "done");
    fleet.sim.time.after(0, () => letGo?.());
    await ends(fleet, "Aborted");
    expect(fleet.app("a", "web").releases.map(({ status }) => status?.phase)).toEqual(["Aborted"]);
  });

  test("deleting it aborts what is in flight", async () => {
    const fleet = started({ onFailure: "rollback" });
    await until(fleet, (status) => cellsOf(status, 1) === "passed,running");
    fleet.delete();
    await fleet.sim.finish();
    expect([fleet.sim.violation, fleet.campaign, fleet.versions]).toEqual([undefined, undefined, ["22", "11", "11"]]);
  });

  test("one that was written straight into a cluster reaches no further than its namespace", async () => {
    const fleet = new Fleet({ releases: [member("api")], waves: WAVES });
    const body = { apiVersion: "baton.dev/v1", kind: "Campaign", metadata: CAMPAIGN, spec: fleet.spec };
    fleet.home.cluster.handle({ method: "POST", path: CAMPAIGNS_PATH, body }, "kubectl");
    expect((await ends(fleet, "Failed")).message).toContain('add "a/default" to its campaignsFrom');
    expect(fleet.sim.ledger.entries).toEqual([]);
  });
});
