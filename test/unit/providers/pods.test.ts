import { expect, it } from "vitest";
import { podsProvider } from "../../../shared/adapters/providers/pods.ts";
import type { Pod } from "../../../shared/core/kubernetes/objects.ts";
import { error, noData, value, WINDOW } from "./open.ts";

function pod(status: Pod["status"], deletionTimestamp?: string): Pod {
  return { apiVersion: "v1", kind: "Pod", metadata: { name: "web", deletionTimestamp }, spec: {}, status };
}

const killed = { name: "app", restartCount: 2, lastState: { terminated: { reason: "OOMKilled" } } };
const leaving = pod({ containerStatuses: [killed] }, "2026-01-01T00:00:00Z");
const PODS = [
  pod({ conditions: [{ type: "Ready", status: "True" }], containerStatuses: [killed] }),
  pod({ initContainerStatuses: [{ name: "init", restartCount: 3 }] }),
  pod({ conditions: [{ type: "Ready", status: "False" }] }),
  pod(undefined),
  leaving,
];

it.each([
  ["restarts", value(5)],
  ["oomKills", value(1)],
  ["unready", value(3)],
  ["readyPercent", value(25)],
  ["restart", error('did you mean "restarts"?')],
])("reads %s", async (query, reading) => {
  expect(await podsProvider(async () => PODS).read(query, WINDOW)).toEqual(reading);
});

it("has no data without pods", async () => {
  expect(await podsProvider(async () => [leaving]).read("restarts", WINDOW)).toEqual(noData("no pods"));
});

it("reports a failed listing", async () => {
  expect(await podsProvider(() => Promise.reject(new Error("403"))).read("unready", WINDOW)).toEqual(error("403"));
});
