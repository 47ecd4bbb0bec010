import { expect, test } from "vitest";
import { controlRollout } from "../../../shared/core/release/commands/rollout.ts";

const at = (second: number) => new Date(Date.UTC(2026, 0, 1, 0, 0, second)).toISOString();
const command = (action: string, second: number) => ({ action, id: `${action}-${second}`, issuedAt: at(second) });
const pausedAt = (second: number, currentStepIndex = 1, reason = "CanaryPauseStep") => ({
  controllerPause: true,
  currentStepIndex,
  pauseConditions: [{ reason, startTime: at(second) }],
});

function rollout(status: object = {}) {
  const spec = { strategy: { canary: { steps: [{}, {}, {}] } } };
  return { metadata: { name: "cart" }, spec, status: { stableRS: "old", currentPodHash: "new", ...status } };
}

function patched(object, { body }) {
  const merged = (part: string) => [part, { ...object[part], ...body[part] }];
  return Object.fromEntries(["metadata", "spec", "status"].map(merged));
}

function after(object, ...commands) {
  return commands.reduce((each, next) => controlRollout(each, next).patches.reduce(patched, each), object);
}

const state = ({ spec, status }) => ({ paused: spec.paused ?? false, abort: status.abort ?? false });

test("an abort ends a pause, but only once the abort is written", () => {
  let current = after(rollout(), command("PAUSE", 10));
  for (const patch of controlRollout(current, command("ABORT", 20)).patches) {
    current = patched(current, patch);
    expect(state(current)).not.toEqual({ paused: false, abort: false });
  }
  expect(state(current)).toEqual({ paused: false, abort: true });
});

test.for([10, 30])("a PAUSE issued at %i does not halt an abort issued at 20, in either order", (second) => {
  const commands = [command("ABORT", 20), command("PAUSE", second)];
  for (const order of [commands, commands.toReversed()]) {
    expect(state(after(rollout(), ...order))).toEqual({ paused: false, abort: true });
  }
});

test("a PAUSE that an abort kept out holds the retry that it is newer than", () => {
  const current = after(rollout(), command("ABORT", 10), command("PAUSE", 30), command("RESUME", 20));
  expect(state(current)).toEqual({ paused: true, abort: false });
});

test("with nothing to abort, a pause stays", () => {
  expect(after(rollout({ stableRS: "new" }), command("PAUSE", 10), command("ABORT", 20)).spec.paused).toBe(true);
});

test.for(["CanaryPauseStep", "BlueGreenPause"])("RESUME ends Argo's own %s", (reason) => {
  const waiting = rollout(pausedAt(10, 1, reason));
  expect(controlRollout(waiting, command("RESUME", 20)).result).toBe("applied");
  // Argo takes controllerPause with no condition for "resumed", and neither for "not paused yet".
  expect(after(waiting, command("RESUME", 20)).status).toMatchObject({
    pauseConditions: null,
    controllerPause: true,
    currentStepIndex: 1,
  });
});

test("RESUME moves past an inconclusive analysis step", () => {
  const canary = { currentStepAnalysisRunStatus: { status: "Inconclusive" } };
  const { status } = after(rollout({ ...pausedAt(10, 1, "InconclusiveAnalysis"), canary }), command("RESUME", 20));
  expect(status).toMatchObject({ pauseConditions: null, controllerPause: false, currentStepIndex: 2 });
});

test.for([
  ["that began after it", [], 5],
  ["under a newer PAUSE", [command("PAUSE", 30)], 20],
  ["when it retries an abort", [command("ABORT", 15)], 20],
] as const)("RESUME does not end a pause step %s", ([, earlier, second]) => {
  expect(after(rollout(pausedAt(10)), ...earlier, command("RESUME", second)).status).toMatchObject(pausedAt(10));
});

test("a RESUME that is cut short ends one pause, even if Argo has reached the next", () => {
  const resume = command("RESUME", 20);
  const waiting = rollout(pausedAt(10));
  const { patches } = controlRollout(waiting, resume);
  expect(after(patches.slice(0, 1).reduce(patched, waiting), resume).status.pauseConditions).toBeNull();
  const movedOn = patched(patches.slice(0, -1).reduce(patched, waiting), { body: { status: pausedAt(21, 2) } });
  expect(controlRollout(movedOn, resume).result).toBe("applied");
  expect(after(movedOn, resume).status).toMatchObject(pausedAt(21, 2));
});
