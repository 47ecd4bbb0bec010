// Model clusters, a metrics provider, and the real commands running on them in this process.

import { once } from "node:events";
import { PassThrough } from "node:stream";
import { send } from "../../../cli/commands/send/sending.ts";
import type { Address, Board, CommandRequest, Detail } from "../../../cli/dashboard/api.ts";
import { baton } from "../../../cli/program.ts";
import type { Session } from "../../../cli/session.ts";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { HOUR } from "../../../shared/contract/duration.ts";
import type { Request } from "../../../shared/contract/requests.ts";
import { type KubeObject, withMetadata } from "../../../shared/core/kubernetes/objects.ts";
import type { Release } from "../../../shared/core/model/release.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { runBaton, scratchFile } from "../../fixtures/cli.ts";
import { canary, deployment, releaseDocument, service } from "../../fixtures/workloads.ts";
import { ModelCluster } from "../../model/cluster.ts";
import { serveModel } from "../../model/serve.ts";
import { startWeb } from "../../stand-ins/web.ts";

export type Stage = Awaited<ReturnType<typeof openStage>>;

/** `prod` and `staging` are configured, and `spare` is only a context. A metric's query lists the values it reads. */
export async function openStage() {
  const clusters = { prod: await openCluster(), staging: await openCluster(), spare: await openCluster() };
  const metrics = await startWeb(({ path }) => {
    const values = path.slice(1).split(",");
    const turn = metrics.requests.filter((each) => each.path === path).length - 1;
    return { body: Number(values[turn % values.length]) };
  });
  const config = {
    clusters: { prod: { context: "prod", default: true }, staging: { context: "staging" } },
    providers: { numbers: { web: { url: metrics.url } } },
  };
  const env = {
    KUBECONFIG: scratchFile("kubeconfig", kubeconfigOf(clusters)),
    BATON_CONFIG: scratchFile("baton.config.yaml", config),
    USER: "on-call",
  };
  const stops = [metrics.stop, ...Object.values(clusters).map(({ stop }) => stop)];
  const keepRunning = async (args: string[], more: NodeJS.ProcessEnv = {}) => {
    const running = await runUntilStopped(args, { ...env, ...more });
    stops.unshift(running.stop);
    return running;
  };
  const release = (name: string) => clusters.prod.model.get("Release", "shop", name) as Release | undefined;
  return {
    clusters,
    env,
    release,
    async engine() {
      const { line, stop } = await keepRunning(["dev"]);
      return { queueUrl: line.replace("BATON_QUEUE_URL=", ""), stop };
    },
    async dashboard(args: string[] = [], more?: NodeJS.ProcessEnv) {
      const { line, stop } = await keepRunning(["dashboard", "--refresh", "1s", ...args], more);
      return { ...clientOf(line), stop };
    },
    /** Deploys `app` to prod, and starts the Release `<app>-v2`. */
    async start(queueUrl: string, app: string, steps: object[], more: object = {}) {
      await clusters.prod.deploy(app);
      const spec = releaseOf(app, steps, more);
      const file = scratchFile("release.yaml", releaseDocument(`${app}-v2`, spec));
      const { code, stderr } = await runBaton(["start", "-n", "shop", "-f", file, "--queue-url", queueUrl], env);
      if (code !== 0) throw new Error(stderr);
    },
    /** Fills the three clusters with copies of these Releases of prod, each of a service of its own and left alone by engines. */
    async crowd(originals: readonly string[], count: number) {
      const dueAt = new Date(Date.now() + HOUR).toISOString();
      for (let index = 0; index < count; index++) {
        const original = release(originals[index % originals.length]);
        const { model } = Object.values(clusters)[Math.floor(index / originals.length) % 3];
        const app = `service-${index}`;
        const { spec, status } = JSON.parse(JSON.stringify(original).replaceAll(original.spec.target.name, app));
        const kube = new KubeClient(model.transport);
        const made = await kube.create({
          ...releaseDocument(`${app}-v2`, spec),
          metadata: { namespace: "shop", name: `${app}-v2` },
        });
        const claim = { ...status.claim, releaseUid: made.metadata.uid };
        const baton = { ...status.baton, dueAt };
        await kube.update({ ...made, status: { ...status, claim, baton, archived: true } }, { subresource: "status" });
      }
    },
    /** Starts the Campaign `spring`: `shelf` and `till` go to staging, and to prod once that is approved. */
    async startCampaign(queueUrl: string, bake: object = {}) {
      const apps = ["shelf", "till"];
      for (const app of apps) await Promise.all([clusters.staging.deploy(app), clusters.prod.deploy(app)]);
      const releases = apps.map((name) => ({ name, spec: releaseOf(name, [{ setWeight: 20 }]) }));
      const waves = [
        { name: "rehearsal", clusters: ["staging"] },
        { clusters: ["prod"], approval: true, ...bake },
      ];
      const request = { action: "START", ...inProd("spring", "Campaign"), spec: { releases, waves } };
      await send({ terminal: { env: {} } } as Session, queueUrl, request as Request);
    },
    reaches: (name: string, phase: string) =>
      eventually(
        () => release(name),
        (seen) => seen?.status?.phase === phase,
      ),
    async close() {
      for (const stop of stops) await stop();
    },
  };
}

export function inProd(name: string, kind: Address["kind"] = "Release"): Address {
  return { kind, cluster: "prod", namespace: "shop", name };
}

function releaseOf(app: string, steps: object[], more: object = {}) {
  return canary(steps, { target: { name: app }, change: { images: { app: `${app}:2` } }, ...more });
}

async function openCluster() {
  const model = new ModelCluster({ now: Date.now });
  model.handle({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: "shop" } } });
  const kube = new KubeClient(model.transport);
  const deploy = async (name: string): Promise<void> => {
    for (const object of [deployment({ name, image: `${name}:1` }), service({ name })])
      await kube.create(withMetadata(object as KubeObject, { namespace: "shop" }));
    model.settle();
  };
  return { model, deploy, ...(await serveModel(model)) };
}

function kubeconfigOf(clusters: Record<string, { server: string }>) {
  const all = Object.entries(clusters);
  return {
    "current-context": "spare",
    clusters: all.map(([name, { server }]) => ({ name, cluster: { server, "insecure-skip-tls-verify": true } })),
    users: [{ name: "anyone", user: { token: "unchecked" } }],
    contexts: all.map(([name]) => ({ name, context: { cluster: name, user: "anyone" } })),
  };
}

/** Resolves with the first line of the command's output. */
async function runUntilStopped(args: string[], env: NodeJS.ProcessEnv) {
  const stopping = new AbortController();
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const ended = baton(args, { env, stdout, stderr, signal: stopping.signal });
  const printed = await Promise.race([once(stdout, "data"), ended]);
  if (typeof printed === "number") throw new Error(`exit code ${printed}: ${stderr.read()}`);
  stderr.resume();
  const stop = async (): Promise<void> => {
    stopping.abort();
    await ended;
  };
  return { line: String(printed[0]).trim(), stop };
}

/** Asks what the page asks. */
function clientOf(url: string) {
  const { origin, hash } = new URL(url);
  const headers = { origin, authorization: `Bearer ${hash.replace("#token=", "")}` };
  const board = async (about?: Address) => {
    const response = await fetch(`${origin}/api/board?${new URLSearchParams({ ...about })}`, { headers });
    return (await response.json()) as Board;
  };
  return {
    url,
    origin,
    headers,
    board,
    link: (address: Address) => `${url}&${new URLSearchParams({ ...address })}`,
    /** The detail, once it is in this phase. */
    async detail(address: Address, phase: string) {
      const look = async () => (await board(address)).detail;
      return (await eventually(look, (seen) => seen?.phase === phase)) as Detail;
    },
    async order(order: CommandRequest) {
      return (await fetch(`${origin}/api/orders`, { method: "POST", headers, body: JSON.stringify(order) })).json();
    },
  };
}
