import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { HOLD_LABEL } from "../../../shared/core/ownership/marks.ts";
import { TRIGGER_LABELS } from "../../../shared/core/ownership/trigger-labels.ts";
import { HOLD_PARTITION } from "../../../shared/core/targets/in-place/strategy.ts";
import { programOrSkip } from "../../sandbox/program-or-skip.ts";

const lua = await programOrSkip("lua", "lua");
const { data } = parse(readFileSync(new URL("../../../examples/gitops/argocd-cm.yaml", import.meta.url), "utf8"));

function literal(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const key = (name: string) => (Array.isArray(value) ? Number(name) + 1 : JSON.stringify(name));
  return `{${Object.entries(value).map(([name, each]) => `[${key(name)}] = ${literal(each)}`)}}`;
}

/** Without the standard libraries, as Argo CD runs it. */
function health(kind: string, object: object): string {
  const script = data[`resource.customizations.health.${kind}`];
  const input = `obj = ${literal(object)}; local write = io.write; string, math, io, os = nil; write((function() ${script} end)().status)`;
  return execFileSync(lua ?? "", ["-"], { input, encoding: "utf8" });
}

const { mode, pausedBy, rejected } = TRIGGER_LABELS;
const HELD = { [mode]: "pause", [pausedBy]: "trigger" };
const STALLED = { conditions: [{ reason: "ProgressDeadlineExceeded", message: "late" }] };

describe.skipIf(!lua)("Argo CD's health of", () => {
  test.for([
    ["a plain Deployment", {}, false, {}, "Healthy"],
    ["one that rolls", {}, false, { updatedReplicas: 1 }, "Progressing"],
    ["one that has stalled", {}, false, STALLED, "Degraded"],
    ["one that its owner paused", {}, true, {}, "Suspended"],
    ["an armed one that its owner paused", { [mode]: "admission" }, true, {}, "Suspended"],
    ["one that is kept paused", HELD, true, {}, "Healthy"],
    ["a held edit", HELD, true, { updatedReplicas: 0 }, "Progressing"],
    ["a Release in flight", { [HOLD_LABEL]: "paused" }, true, {}, "Progressing"],
    ["a rejected edit", { ...HELD, [rejected]: "7" }, true, { updatedReplicas: 0 }, "Degraded"],
    ["the edit after a rejected one", { ...HELD, [rejected]: "6" }, true, { updatedReplicas: 0 }, "Progressing"],
  ] as const)("%s", ([, labels, paused, changes, expected]) => {
    const status = { observedGeneration: 7, replicas: 2, updatedReplicas: 2, availableReplicas: 2, ...changes };
    const object = { metadata: { name: "web", generation: 7, labels }, spec: { replicas: 2, paused }, status };
    expect(health("apps_Deployment", object)).toBe(expected);
  });

  const HOLDING = { updatedReplicas: 0, updateRevision: "b" };
  test.for([
    ["at rest", {}, 0, {}, "Healthy"],
    ["that rolls", {}, 0, HOLDING, "Progressing"],
    ["with a pod down", {}, 0, { readyReplicas: 1 }, "Progressing"],
    ["at its owner's partition", {}, 1, { ...HOLDING, updatedReplicas: 1 }, "Healthy"],
    ["that is kept held", HELD, HOLD_PARTITION, {}, "Healthy"],
    ["with a held edit", HELD, HOLD_PARTITION, HOLDING, "Progressing"],
    ["with a rejected edit", { ...HELD, [rejected]: "7" }, HOLD_PARTITION, HOLDING, "Degraded"],
  ] as const)("a StatefulSet %s", ([, labels, partition, changes, expected]) => {
    const revisions = { currentRevision: "a", updateRevision: "a" };
    const status = { observedGeneration: 7, updatedReplicas: 2, readyReplicas: 2, ...revisions, ...changes };
    const spec = { replicas: 2, updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition } } };
    expect(health("apps_StatefulSet", { metadata: { name: "db", generation: 7, labels }, spec, status })).toBe(
      expected,
    );
  });

  test.for([
    [2, "Armed", "Healthy"],
    [1, "Armed", "Progressing"],
    [2, "Arming", "Progressing"],
    [2, "Invalid", "Degraded"],
  ] as const)("a policy of generation 2 that was at %i %s", ([observedGeneration, reason, expected]) => {
    const status = { observedGeneration, conditions: [{ type: "Ready", reason, message: "" }] };
    expect(health("baton.dev_ReleasePolicy", { metadata: { generation: 2 }, status })).toBe(expected);
  });

  test.for([
    [{}, "Progressing"],
    [{ status: { phase: "Paused" } }, "Suspended"],
    [{ status: { phase: "Succeeded" } }, "Healthy"],
    [{ status: { phase: "Aborted" } }, "Degraded"],
  ] as const)("a Release %j", ([object, expected]) => {
    expect(health("baton.dev_Release", object)).toBe(expected);
  });
});
