// What a release with no faults costs the API server.

import { expect, test } from "vitest";
import { LeftReads } from "../../shared/engine/hop/left-reads.ts";
import type { Shape } from "./scenarios/app.ts";
import { versionOf } from "./scenarios/manifests.ts";
import { Script } from "./script.ts";

/** The calls from the Release's creation to its end, in order. */
async function callsOf(shape: Partial<Shape>, leftReads?: LeftReads): Promise<string[]> {
  const script = new Script({ replicas: 8, ...shape });
  script.sim.platform.leftReads = leftReads;
  const calls: string[] = [];
  script.sim.platform.traps.push(({ what }) => void calls.push(what));
  script.start([{ setWeight: 25 }, { setWeight: 50 }, { setWeight: 100 }], { drain: 0 });
  await script.until((status) => status?.phase === "Succeeded");
  return calls.slice(calls.indexOf("SEND claim-deployment"));
}

test("a claim marks what its preflight has read, without reading it again", async () => {
  const calls = await callsOf({ router: "httpRoute" });
  const claim = calls.slice(0, calls.indexOf("SEND shift-traffic"));
  const reads = claim.filter((call) => /^GET .*\/(deployments|services|httproutes)\/web$/.test(call));
  expect(reads.map((call) => call.split("/").at(-2)).sort()).toEqual(["deployments", "httproutes"]);
});

test("in one process, a function acts on what the one before it has just read", async () => {
  const afterHandOff = (calls) => calls[calls.indexOf("SEND promote-service") + 1];
  expect(afterHandOff(await callsOf({}))).toMatch(/^GET .*\/releases\/web-v2$/);
  expect(afterHandOff(await callsOf({}, new LeftReads()))).toMatch(/^PUT .*\/services\/web$/);
});

test("a function that gets the baton late reads afresh", async () => {
  const script = new Script();
  script.sim.platform.leftReads = new LeftReads();
  script.start([{ setWeight: 50 }]);
  const send = await script.stall(/^SEND promote-service/);
  await script.sim.runFor(2000);
  const calls: string[] = [];
  script.sim.platform.traps.push(({ what }) => void calls.push(what));
  send();
  await script.until(() => calls.length > 0);
  expect(calls[0]).toMatch(/^GET .*\/releases\/web-v2$/);
});

test("in one process, a claim does not repeat the dry run by which its request was accepted", async () => {
  const dryRuns = (calls) =>
    calls
      .slice(
        0,
        calls.findIndex((call) => call.endsWith("/status")),
      )
      .filter((call) => /^PUT .*\/deployments/.test(call));
  expect(dryRuns(await callsOf({}))).toHaveLength(1);
  expect(dryRuns(await callsOf({}, new LeftReads()))).toEqual([]);
});

test("a pause that comes while the baton waits for its turn holds the promotion", async () => {
  const script = new Script();
  script.sim.platform.leftReads = new LeftReads();
  script.start([{ setWeight: 50 }]);
  const send = await script.stall(/^SEND promote-service/);
  script.app.patch(script.app.releases[0], { spec: { paused: true } });
  await script.sim.runFor(150);
  send();
  await script.sim.runFor(10_000);
  expect([script.status?.phase, versionOf(script.app.target)]).toEqual(["Paused", "v1"]);
});
