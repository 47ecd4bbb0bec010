// `baton serve` with very many paused Releases: its memory, and an abort among them.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT } from "../../scripts/bundle.ts";
import { startSqs } from "../stand-ins/aws-sqs.ts";
import { timeAbort, timeFloor } from "./abort.ts";
import { deployApps } from "./harness/apps.ts";
import { memoryOf } from "./harness/cpu.ts";
import { OFFLINE } from "./harness/engine-process.ts";
import { type Benchmark, count, time, under } from "./harness/figures.ts";
import { lambdaNode } from "./harness/machine.ts";
import { median, percentile } from "./harness/percentiles.ts";
import { senderTo } from "./harness/queued-engine.ts";
import { openSandbox } from "./harness/sandbox.ts";

export const serve: Benchmark = async ({ quick }) => {
  const { size, samples, settling } = quick
    ? { size: 20, samples: 4, settling: 2000 }
    : { size: 2000, samples: 40, settling: 60_000 };
  // The built command, since tsx would add its own memory.
  execFileSync(process.execPath, ["--import", "tsx", "scripts/build.ts"], { cwd: ROOT });
  Object.assign(process.env, OFFLINE);
  await using sandbox = await openSandbox();
  await sandbox.watch("Release");
  const queues = await startSqs("baton-");
  const sender = senderTo(sandbox, `${queues.urlPrefix}requests`);
  const args = [
    "serve",
    "--kubeconfig",
    sandbox.engineKubeconfig,
    "--listen",
    "127.0.0.1:0",
    "--queue-url",
    sender.queueUrl,
  ];
  const env = { ...OFFLINE, BATON_LOG_LEVEL: "warn" };
  const child = spawn(await lambdaNode(), [join(ROOT, "dist/baton.js"), ...args], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  const exited = once(child, "exit");
  try {
    const [app, spare] = await deployApps(sandbox, { prefix: "probe", size: 2, replicas: 4, routed: true });
    // Paused before their first weight, which halves the pods that the control plane has to start.
    await sender.hold(await deployApps(sandbox, { prefix: "held", size, perNamespace: 10, replicas: 1 }), [
      { pause: {} },
    ]);
    await sleep(settling);
    const [made, began] = [sandbox.meterCalls(), performance.now()];
    const [aborts, floors]: number[][] = [[], []];
    for (let sample = 0; sample < samples; sample++) {
      aborts.push(await timeAbort(sandbox, sender, app));
      floors.push(await timeFloor(sandbox, sender, spare));
    }
    const rate = (await made()).length / ((performance.now() - began) / 1000);
    const { resident, peak } = memoryOf(child.pid);
    const show = (times: number[]) => `${time(percentile(times, 95))} (median ${time(median(times))})`;
    const among = `${count(size)} paused Releases`;
    return {
      figures: [
        {
          what: `most memory on the way to ${among}`,
          measured: `${peak} MiB; ${resident} MiB at the end`,
          target: under(300, peak, (value) => `${value} MiB`),
        },
        {
          what: `an abort among ${among}, p95 of ${samples}`,
          measured: show(aborts),
          baseline: show(floors),
          target: under(250, percentile(aborts, 95), time),
        },
      ],
      notes: [`with ${among} and the aborts, the engine made ${count(rate)} API calls a second`],
    };
  } finally {
    child.kill("SIGKILL");
    await exited;
    sender.sqs.destroy();
    await queues.stop();
  }
};
