// What a release with no faults costs the API server.

import { expect, test } from "vitest";
import type { Shape } from "./scenarios/app.ts";
import { Script } from "./script.ts";

/** The calls from the Release's creation to its end, in order. */
async function callsOf(shape: Partial<Shape>): Promise<string[]> {
  const script = new Script({ replicas: 8, ...shape });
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
