import { expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { MAX_STEPS } from "../../../shared/contract/limits.ts";
import type { Pod } from "../../../shared/core/kubernetes/objects.ts";
import { type Release, withStatus } from "../../../shared/core/model/release.ts";
import { recordSteps } from "../../../shared/core/release/status/history.ts";
import { Script } from "../../simulation/script.ts";

const LIMIT = 256 * 1024;
const STEPS = [...Array.from({ length: MAX_STEPS - 1 }, (_, index) => ({ setWeight: index + 1 })), { pause: {} }];

const bytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

async function atLastStep(): Promise<Script> {
  const script = new Script({ replicas: 10 });
  script.start(STEPS);
  await script.until((status) => status?.phase === "Paused");
  return script;
}

test("100 steps and 600 wordy commands stay under 256 KiB, and waiting adds nothing", {
  timeout: 120_000,
}, async () => {
  const script = await atLastStep();
  const { sim, app } = script;
  let largest = 0;
  sim.changeListeners.push(({ object }) => {
    if (object.kind === "Release") largest = Math.max(largest, bytes(object));
  });
  for (let count = 0; count < 600; count++) {
    const words = { actor: "語".repeat(256), reason: "語".repeat(4096) };
    sim.request(app, { action: count % 2 ? "RESUME" : "PAUSE", name: "web-v2", ...words });
    await sim.runFor(SECOND);
  }
  await sim.runFor(5 * MINUTE);

  // A month is 86,400 polls. If a hundred add nothing but digits to seq, neither do the rest.
  const before = bytes(script.status);
  await sim.runFor(50 * MINUTE);
  expect(bytes(script.status) - before).toBeLessThan(4);
  expect(largest).toBeLessThan(LIMIT);
  expect(script.status?.history[0]).toMatchObject({ action: "START" });
  expect(script.status?.history.at(-1)).toMatchObject({ action: "RESUME" });
});

test("1,000 pods with the longest names at each of 100 steps stay under 256 KiB, and every step is kept", async () => {
  const { app, sim } = await atLastStep();
  const pods = Array.from({ length: 1000 }, (_, index) => ({
    metadata: { name: `${index}`.padStart(63, "p") },
    spec: { nodeName: "n".repeat(253) },
    status: { podIP: "fd00:1111:2222:3333:4444:5555:6666:7777" },
  })) as Pod[];
  let release = app.releases[0] as Release;
  release = withStatus(release, { history: release.status.history.filter(({ type }) => type !== "step") });
  for (const step of STEPS.keys()) {
    release = recordSteps(release, withStatus(release, { step }), pods, sim.time.now + (step * 30 * DAY) / MAX_STEPS);
    expect(bytes(release)).toBeLessThan(LIMIT);
  }
  const entries = release.status.history.filter((entry) => entry.type === "step");
  expect(entries).toHaveLength(MAX_STEPS);
  expect(entries.at(-2)?.pods).toHaveLength(10);
});
