// biome-ignore-all lint/suspicious/noExplicitAny: tests reach into objects of every kind
import { randomUUID } from "node:crypto";
import { Agent } from "node:http";
import { isIPv6 } from "node:net";
import { expect } from "vitest";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import { kubeconfigTransport } from "../../../shared/adapters/kube/kubeconfig.ts";
import { KINDS, type KindName } from "../../../shared/core/kubernetes/kinds.ts";
import { eventually } from "../../e2e/harness/eventually.ts";
import { type Outcome, runBaton, scratchFile } from "../../fixtures/cli.ts";
import { loadKubeconfig } from "../../fixtures/kubeconfig.ts";
import { releaseDocument, service } from "../../fixtures/workloads.ts";
import type { EngineProcess } from "./engine.ts";
import { route, type Workload, workload } from "./manifests.ts";
import { type Entrance, request } from "./request.ts";
import type { Settings } from "./settings.ts";
import { Traffic } from "./traffic.ts";

export async function connect({ kubeconfig }: Settings): Promise<KubeClient> {
  return new KubeClient(kubeconfigTransport(await loadKubeconfig(kubeconfig, {})));
}

/** The app in a namespace of its own, and the user who releases it from the command line. */
export class App {
  readonly namespace = `baton-traffic-${randomUUID().slice(0, 8)}`;
  readonly host = `${this.namespace}.test`;
  traffic: Traffic | undefined;
  readonly #connections = new Agent({ keepAlive: true });

  private constructor(
    readonly settings: Settings,
    readonly kube: KubeClient,
    readonly engine: EngineProcess,
  ) {}

  static async open(settings: Settings, engine: EngineProcess): Promise<App> {
    const kube = await connect(settings);
    const app = new App(settings, kube, engine);
    await kube.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: app.namespace } });
    return app;
  }

  /** Waits for the Releases to go, since only a running engine can take their finalizers off. */
  async close(): Promise<void> {
    await this.traffic?.stop();
    this.#connections.destroy();
    await this.kube.delete({ ...KINDS.Namespace, metadata: { name: this.namespace } });
    await eventually(
      () => this.kube.list(KINDS.Release, { namespace: this.namespace }),
      (releases) => releases.every(({ metadata }) => !metadata.finalizers?.length),
    );
  }

  create(object): Promise<any> {
    return this.kube.create({ ...object, metadata: { ...object.metadata, namespace: this.namespace } });
  }

  get(kind: KindName, name: string): Promise<any> {
    return this.kube.get(KINDS[kind], this.namespace, name);
  }

  patch(kind: KindName, name: string, body: object): Promise<any> {
    return this.kube.patch({ ...KINDS[kind], metadata: { namespace: this.namespace, name } }, "merge", body);
  }

  async deploy(options: Workload = {}): Promise<void> {
    const { metadata } = await this.create(workload(this.settings, options));
    await eventually(
      () => this.get("Deployment", metadata.name),
      ({ spec, status }) => status.availableReplicas === spec.replicas,
    );
  }

  /** Deploys `web` with a Service and a route, and begins the load once both answer. */
  async serve(options: Workload = {}): Promise<Traffic> {
    await this.deploy(options);
    await this.create(service());
    await this.create(route(this.settings, this.host));
    return this.load();
  }

  /** Begins the load on the Service `web` and on its route, once both answer. */
  async load(): Promise<Traffic> {
    const { host } = this;
    const gateway = { name: "gateway", url: this.settings.gatewayUrl, headers: { host }, agent: this.#connections };
    const entrances = [gateway, await this.entrance("web")] as const;
    await eventually(
      () => Promise.all(entrances.map(request)),
      (replies) => replies.every((reply) => "version" in reply),
    );
    this.traffic = new Traffic(...entrances);
    return this.traffic;
  }

  async entrance(serviceName: string): Promise<Entrance> {
    const { clusterIP } = (await this.get("Service", serviceName)).spec;
    return { name: `Service ${serviceName}`, url: `http://${isIPv6(clusterIP) ? `[${clusterIP}]` : clusterIP}` };
  }

  async baton(...args: string[]): Promise<void> {
    const { code, stderr } = await this.tryBaton(...args);
    expect(code, stderr).toBe(0);
  }

  tryBaton(...args: string[]): Promise<Outcome> {
    const env = { KUBECONFIG: this.settings.kubeconfig, BATON_QUEUE_URL: this.engine.queueUrl };
    return runBaton([...args, "-n", this.namespace], env);
  }

  list(kind: KindName): Promise<any[]> {
    return this.kube.list(KINDS[kind], { namespace: this.namespace });
  }

  start(name: string, spec: object): Promise<void> {
    return this.baton("start", "-f", scratchFile("release.yaml", releaseDocument(name, spec)));
  }

  /** The Release's status, once `holds` is true of it. A Release that ends before that fails the test. */
  async until(name: string, holds: (status: any) => unknown): Promise<any> {
    const status = await eventually(
      async () => (await this.get("Release", name))?.status,
      (seen) => seen && (holds(seen) || seen.stage === "done"),
    );
    expect(holds(status), `${status.phase}: ${status.message}`).toBeTruthy();
    return status;
  }

  paused(name: string, step: number): Promise<any> {
    return this.until(name, (status) => status.phase === "Paused" && status.step === step);
  }

  async ends(name: string, phase: string): Promise<any> {
    await this.until(name, ({ ending, stage }) => ending && stage !== "revert");
    return this.until(name, (status) => status.phase === phase);
  }
}
