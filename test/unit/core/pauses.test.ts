// The real handlers over a virtual clock.
import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { instant } from "../../../shared/core/kubernetes/time.ts";
import { Script } from "../../simulation/script.ts";

async function pausedScript(duration?: number, settings = {}): Promise<Script> {
  const script = new Script();
  script.start([{ setWeight: 50 }, { pause: { duration } }, { pause: {} }], settings);
  await script.until((status) => status?.phase === "Paused");
  return script;
}

async function command(script: Script, action: Parameters<Script["send"]>[0]): Promise<void> {
  script.send(action);
  await script.sim.runFor(5 * SECOND);
}

const reasons = ({ status }: Script) => status?.pauseConditions.map(({ reason }) => reason);

test.each([3 * SECOND, 61 * SECOND, 3 * DAY])(
  "a pause of %i ms ends within 1.5 s of its deadline, and never before",
  { timeout: 120_000 },
  async (length) => {
    const script = await pausedScript(length / SECOND);
    const deadline = instant(script.status?.pauseConditions[0]?.startTime) + length;
    await script.sim.runUntil(() => script.status?.step === 2, length + MINUTE);
    expect(script.sim.time.now - deadline).toBeGreaterThanOrEqual(0);
    expect(script.sim.time.now - deadline).toBeLessThanOrEqual(1500);
  },
);

describe("pause conditions", () => {
  test("hold together and keep their start times, and RESUME ends only the user's", async () => {
    const script = await pausedScript();
    await command(script, "PAUSE");
    expect(reasons(script)).toEqual(["CanaryPauseStep", "UserPause"]);
    const conditions = script.status?.pauseConditions;
    await command(script, "PAUSE");
    await script.sim.runFor(HOUR);
    expect(script.status?.pauseConditions).toEqual(conditions);
    await command(script, "RESUME");
    expect(script.status).toMatchObject({ step: 1, pauseConditions: conditions?.slice(0, 1) });
  });

  test("the user's outlasts the step's", async () => {
    const script = await pausedScript(30);
    await command(script, "PAUSE");
    await script.sim.runFor(5 * MINUTE);
    expect([script.status?.step, reasons(script)]).toEqual([1, ["UserPause"]]);
    await command(script, "RESUME");
    expect(script.status?.step).toBe(2);
  });

  test("an abort clears them and keeps its first time, which a retry clears", async () => {
    const script = await pausedScript();
    await command(script, "PAUSE");
    await command(script, "ABORT");
    const abortedAt = script.status?.abortedAt;
    expect(script.status).toMatchObject({ phase: "Aborting", pauseConditions: [], abortedAt: expect.any(String) });
    await command(script, "ABORT");
    await script.until((status) => status?.phase === "Aborted");
    await command(script, "ABORT");
    expect(script.status?.abortedAt).toBe(abortedAt);
    await command(script, "RESUME");
    await script.until((status) => status?.step === 1);
    expect([script.status?.attempt, script.status?.abortedAt]).toEqual([2, undefined]);
  });
});

test("paused time does not count towards progressDeadline, and the time before it does", async () => {
  const script = new Script();
  script.start([{ setWeight: 50 }], { progressDeadline: "5m" }, "crash");
  await script.sim.runFor(2 * MINUTE);
  await command(script, "PAUSE");
  await script.sim.runFor(HOUR);
  expect(script.status?.abortedAt).toBeUndefined();
  const resumed = script.sim.time.now;
  script.send("RESUME");
  await script.until((status) => status?.abortedAt !== undefined);
  expect((instant(script.status?.abortedAt) - resumed) / MINUTE).toBeCloseTo(3, 0);
});

describe("a time in which nothing can watch", () => {
  async function afterOutage(length: number): Promise<Script> {
    const script = await pausedScript(60, { maxGap: "5m" });
    script.app.site.downUntil = script.sim.time.now + length;
    await script.sim.runFor(length + 6 * MINUTE);
    return script;
  }

  test("changes nothing while it is shorter than maxGap", async () => {
    expect((await afterOutage(3 * MINUTE)).status).toMatchObject({ step: 2, pauseConditions: [{}] });
  });

  test.each([0, 3 * HOUR])("pauses the Release if it is longer, until a RESUME %i ms later", async (wait) => {
    const script = await afterOutage(20 * MINUTE);
    await script.sim.runFor(wait);
    expect([script.status?.step, reasons(script)]).toEqual([1, ["ControlGap"]]);
    expect(script.status?.message).toMatch(/over 5m.*baton resume/);
    await command(script, "RESUME");
    expect([script.status?.step, reasons(script)]).toEqual([2, ["CanaryPauseStep"]]);
  });
});
