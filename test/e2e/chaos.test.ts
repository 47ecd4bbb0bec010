// Fifty Releases at once on a control plane of their own, while everything that carries them fails.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SendMessageCommand } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test, vi } from "vitest";
import { install } from "../../infra/kubernetes/install.ts";
import { sqsClientFor } from "../../shared/adapters/queue/sqs-client.ts";
import { STEP_FUNCTIONS } from "../../shared/contract/functions.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { holdsClaim, isFinal, type StoredRelease } from "../../shared/core/model/release.ts";
import { startEmbeddedSqs } from "../../shared/hosts/worker/embedded-sqs.ts";
import { createQueues } from "../../shared/hosts/worker/queues.ts";
import { httpRoute } from "../fixtures/routes.ts";
import { canary, holdAt } from "../fixtures/workloads.ts";
import { findPrograms } from "../sandbox/programs.ts";
import { startSandbox } from "../sandbox/sandbox.ts";
import { scratchFolder } from "../sandbox/scratch-folder.ts";
import { Random } from "../simulation/engine/random.ts";
import { bundleCli, duplicateMessages, MortalEngine } from "./chaos-faults.ts";
import { eventually } from "./harness/eventually.ts";
import { Shop } from "./harness/shop.ts";

const SEED = Number(process.env.CHAOS_SEED ?? 1);
const RELEASES = 50;
const KILLS_PER_ROUND = 4;
const TIMEOUT_MS = 420_000;
const PATIENCE = { timeout: 60_000, interval: 1000 };

const TIMED = [{ setWeight: 25 }, { pause: { duration: 5 } }, { setWeight: 100 }];
const CRASHING = { change: { images: { app: "web:crash" } }, progressDeadline: 10 };

interface Fate {
  readonly spec: object;
  /** Sent once the Release waits for it. */
  readonly command?: string;
  readonly phase: string;
  readonly message: RegExp;
  readonly image: string;
}

const GOOD = { phase: "Succeeded", message: /./, image: "web:2" };
const FATES: readonly Fate[] = [
  { ...GOOD, spec: canary(TIMED) },
  { ...GOOD, spec: canary(holdAt(50)), command: "PROMOTE" },
  { spec: canary(TIMED, CRASHING), phase: "Aborted", message: /No progress in 10s/, image: "web:1" },
  { spec: canary(holdAt(100)), command: "ABORT", phase: "Aborted", message: /by request/, image: "web:1" },
];

// The global set-up has said why, if they are missing.
const programs = await findPrograms(() => {});

/** The parts that outlive every engine, and two engines that compete for the same queues. */
async function setUp(found: NonNullable<typeof programs>) {
  const folder = await scratchFolder();
  onTestFinished(folder.remove);
  const sandbox = await startSandbox(found);
  onTestFinished(sandbox.stop);
  const { kube } = new Shop(sandbox);
  await install(kube);
  const sqs = await startEmbeddedSqs();
  const client = sqsClientFor(sqs.endpoint, {});
  const prefix = await createQueues(client, "baton-");
  const dev = [await bundleCli(folder.path), "dev", "--sweep", "2s", "--sqs-endpoint", sqs.endpoint];
  const engines = ["a", "b"].map(
    (name) => new MortalEngine([...dev, "--kubeconfig", sandbox.engineKubeconfig], join(folder.path, `${name}.log`)),
  );
  onTestFinished(async () => {
    await Promise.all(engines.map((engine) => engine.kill()));
    client.destroy();
    await sqs.stop();
  });
  const sendTwice = async (request: object): Promise<void> => {
    const MessageBody = JSON.stringify({ ...request, issuedAt: new Date().toISOString() });
    for (const DelaySeconds of [0, 1])
      await client.send(new SendMessageCommand({ QueueUrl: `${prefix}requests`, MessageBody, DelaySeconds }));
  };
  // The test's own calls may meet the faults too.
  const releases = () => vi.waitFor(() => kube.list(KINDS.Release, {}) as Promise<StoredRelease[]>, PATIENCE);
  return { sandbox, client, prefix, engines, sendTwice, releases };
}

/** All at once would make the test's own calls time out on a small machine. */
async function fewAtOnce<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  while (results.length < items.length)
    results.push(...(await Promise.all(items.slice(results.length, results.length + 5).map(work))));
  return results;
}

async function openShop(shop: Shop, index: number) {
  await shop.open();
  await shop.deploy({ replicas: 2 });
  const { namespace } = shop;
  const route = index % 3 === 0 ? await shop.apply(httpRoute(undefined, { namespace })) : undefined;
  const fate = FATES[index % FATES.length] as Fate;
  const spec = { ...fate.spec, drain: 1, router: route && { httpRoute: { name: "web" } } };
  return { ...fate, shop, route, spec, address: { namespace, name: "v2" } };
}

async function expectEnded({ shop, route, command, phase, message, image }: Awaited<ReturnType<typeof openShop>>) {
  const status = await shop.ends("v2", phase);
  expect(status.message).toMatch(message);
  expect(status.history.filter(({ id }) => command && id === command)).toHaveLength(command ? 1 : 0);
  expect(await shop.image()).toBe(image);
  await shop.comesToServe([image, image]);
  if (route) expect((await shop.get("HTTPRoute", "web")).spec).toEqual(route.spec);
  // What a killed engine's last write left behind is the sweep's to remove.
  await vi.waitFor(() => shop.expectNoTrace(), PATIENCE);
}

test.skipIf(!programs)(
  "every Release ends as it should through kills, duplicates and a restart of the API server",
  { timeout: TIMEOUT_MS },
  async ({ signal }) => {
    const { sandbox, client, prefix, engines, sendTwice, releases } = await setUp(programs as never);
    const random = new Random(SEED);
    const cases = await fewAtOnce([...Array(RELEASES).keys()], (index) => openShop(new Shop(sandbox), index));
    await Promise.all(engines.map((engine) => engine.start()));

    const calm = new AbortController();
    onTestFinished(() => calm.abort());
    const duplicating = Promise.all(
      STEP_FUNCTIONS.map((queue) => duplicateMessages(client, prefix + queue, calm.signal)),
    );
    const began = Date.now();
    for (const { address, spec } of cases) await sendTwice({ action: "START", id: "start", ...address, spec });

    const inFlight = async () => (await releases()).filter(holdsClaim).length;
    const inFlightAtKills: number[] = [];
    const killAtRandom = async (): Promise<void> => {
      for (let kill = 0; kill < KILLS_PER_ROUND; kill++) {
        await sleep(random.between(200, 2000));
        const engine = random.pick(engines);
        inFlightAtKills.push(await inFlight());
        await engine.kill();
        await engine.start();
      }
    };

    await eventually(inFlight);
    await killAtRandom();
    const inFlightAtRestart = await inFlight();
    await sandbox.stopApiServer();
    await eventually(() => engines.every(({ log }) => log.includes("ECONNREFUSED")));
    await sandbox.startApiServer();
    await killAtRandom();

    // Commands go out while the kills go on, so that promotions and aborts are cut short too.
    const waiting = new Set(cases.filter(({ command }) => command));
    for (let all = await releases(); all.filter(isFinal).length < RELEASES; all = await releases()) {
      signal.throwIfAborted();
      const paused = all.filter(({ status }) => status?.phase === "Paused").map(({ metadata }) => metadata.namespace);
      const due = [...waiting].filter(({ address }) => paused.includes(address.namespace));
      for (const each of due) {
        waiting.delete(each);
        await sendTwice({ action: each.command, id: each.command, ...each.address });
      }
      await (due.length > 0 && inFlightAtKills.length < 4 * KILLS_PER_ROUND ? killAtRandom() : sleep(1000));
    }
    calm.abort();
    const duplicates = (await duplicating).reduce((sum, count) => sum + count);
    const seconds = Math.round((Date.now() - began) / 1000);
    console.info(JSON.stringify({ seed: SEED, seconds, inFlightAtKills, inFlightAtRestart, duplicates }));

    await fewAtOnce(cases, expectEnded);
    expect(inFlightAtKills.filter((count) => count > 0).length).toBeGreaterThan(2 * KILLS_PER_ROUND);
    expect(inFlightAtRestart).toBeGreaterThan(0);
    expect(duplicates).toBeGreaterThan(RELEASES / 5);
    for (const { log } of engines) expect(log).toMatch(/"seq":\d/);
  },
);
