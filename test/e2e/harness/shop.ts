// biome-ignore-all lint/suspicious/noExplicitAny: tests reach into objects of every kind

import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { KubeClient } from "../../../shared/adapters/kube/client.ts";
import type { Transport } from "../../../shared/adapters/kube/transport.ts";
import { KINDS, type KindName } from "../../../shared/core/kubernetes/kinds.ts";
import { pinOf } from "../../../shared/core/kubernetes/selectors.ts";
import { type Outcome, runBaton, scratchFile } from "../../fixtures/cli.ts";
import { deployment, releaseDocument, service } from "../../fixtures/workloads.ts";
import { bodyOf, transportFor } from "../../sandbox/connect.ts";
import type { SandboxAccess } from "../../sandbox/sandbox.ts";
import type { TestEngine } from "./engine.ts";
import { eventually } from "./eventually.ts";

type Access = Pick<SandboxAccess, "adminKubeconfig" | "engineKubeconfig">;

/** A namespace of a test's own, and the user who works in it. Baton itself only ever has the engine's rights. */
export class Shop {
  readonly namespace = `shop-${randomUUID().slice(0, 8)}`;
  readonly transport: Transport;
  readonly kube: KubeClient;

  constructor(
    readonly access: Access,
    readonly engine?: TestEngine,
  ) {
    this.transport = transportFor(access.adminKubeconfig);
    this.kube = new KubeClient(this.transport);
  }

  async open(): Promise<this> {
    await this.kube.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } });
    return this;
  }

  close(): Promise<void> {
    return this.kube.delete({ apiVersion: "v1", kind: "Namespace", metadata: { name: this.namespace } });
  }

  path({ apiVersion, kind, metadata }): string {
    const plural = KINDS[kind]?.plural ?? `${kind.toLowerCase()}s`;
    const group = apiVersion.includes("/") ? "apis" : "api";
    return `/${group}/${apiVersion}/namespaces/${metadata.namespace ?? this.namespace}/${plural}/${metadata.name}`;
  }

  /** Server-side apply, as the user. Without `force` it throws on a conflict. */
  async apply(object, { force = false, manager = "user" } = {}): Promise<any> {
    const query = { fieldManager: manager, force: String(force) };
    const contentType = "application/apply-patch+yaml";
    return bodyOf(await this.transport({ method: "PATCH", path: this.path(object), query, body: object, contentType }));
  }

  async patch(kind: KindName, name: string, body: object, { manager = "user", subresource = "" } = {}): Promise<any> {
    const path = this.path({ ...KINDS[kind], metadata: { name } }) + (subresource && `/${subresource}`);
    const contentType = "application/merge-patch+json";
    return bodyOf(await this.transport({ method: "PATCH", path, query: { fieldManager: manager }, body, contentType }));
  }

  get(kind: KindName, name: string): Promise<any> {
    return this.kube.get(KINDS[kind], this.namespace, name);
  }

  list(kind: KindName, labels?: string): Promise<any[]> {
    return this.kube.list(KINDS[kind], { namespace: this.namespace, labels });
  }

  delete(kind: KindName, name: string): Promise<void> {
    return this.kube.delete({ ...KINDS[kind], metadata: { namespace: this.namespace, name } });
  }

  /** A Deployment with a Service of the same name, rolled out as far as its image allows. */
  async deploy(options: Parameters<typeof deployment>[0] = {}): Promise<void> {
    const { name = "web", replicas = 4, image = "" } = options;
    await this.apply(service({ name }));
    await this.apply(deployment(options));
    const count = /crash|unready/.test(image) ? "updatedReplicas" : "availableReplicas";
    await eventually(
      () => this.get("Deployment", name),
      ({ status }) => status.observedGeneration && (status[count] ?? 0) === replicas,
    );
  }

  send(request: object): Promise<void> {
    if (!this.engine) throw new Error("this test runs without an engine");
    return this.engine.send({ namespace: this.namespace, ...request });
  }

  start(name: string, spec: object): Promise<void> {
    return this.send({ action: "START", name, spec });
  }

  /** Sends a command, and gives its entry in the Release's history. */
  async command(action: string, name: string, more: object = {}): Promise<any> {
    const request = { action, name, id: randomUUID(), ...more };
    await this.send(request);
    const entry = ({ history }) => history.find(({ id }) => id === request.id);
    return entry(await this.until(name, entry));
  }

  /** The Release's status, once it has one that `holds` is true of. */
  until(name: string, holds: (status: any) => unknown): Promise<any> {
    const look = async () => (await this.get("Release", name))?.status;
    return eventually(
      look,
      Object.assign((status) => status && holds(status), { toString: () => String(holds) }),
    );
  }

  paused(name: string, step?: number): Promise<any> {
    // The status that enters a step only names it. The next one says what the pause waits for.
    const rests = (status) => status.phase === "Paused" && !/^Step \d+ of /.test(status.message);
    return this.until(
      name,
      (status) => status.stage === "done" || (rests(status) && (step ?? status.step) === status.step),
    ).then((status) => {
      expect(status.phase, status.message).toBe("Paused");
      return status;
    });
  }

  /** The Release's last status, which must be in this phase. */
  async ends(name: string, phase: string): Promise<any> {
    const status = await this.until(name, ({ stage }) => stage === "done");
    expect(status.phase, status.message).toBe(phase);
    return status;
  }

  /** Why the dead request with this text in it was refused. */
  async refusal(text: string = this.namespace): Promise<string | undefined> {
    const mine = ({ body }) => body.includes(text) && body.includes(this.namespace);
    const look = async () => (await this.engine?.deadLetters())?.find(mine);
    return (await eventually(look))?.reason;
  }

  baton(...args: string[]): Promise<Outcome> {
    return runBaton([...args, "-n", this.namespace], this.env());
  }

  env(): NodeJS.ProcessEnv {
    return { KUBECONFIG: this.access.engineKubeconfig, BATON_QUEUE_URL: this.engine?.queueUrl, USER: "tester" };
  }

  releaseFile(name: string, spec: object): string {
    return scratchFile("release.yaml", releaseDocument(name, spec));
  }

  async image(name = "web"): Promise<string> {
    return (await this.get("Deployment", name)).spec.template.spec.containers[0].image;
  }

  async canary(): Promise<any> {
    return (await this.list("Deployment", "baton.dev/release"))[0];
  }

  /** The images of the pods that the Service sends traffic to, sorted. */
  async served(name = "web"): Promise<string[]> {
    const slices = await this.list("EndpointSlice", `kubernetes.io/service-name=${name}`);
    const ready = slices.flatMap(({ endpoints }) => endpoints ?? []).filter(({ conditions }) => conditions.ready);
    const pods = (await this.list("Pod")).filter(({ metadata }) =>
      ready.some(({ targetRef }) => targetRef.name === metadata.name),
    );
    return pods.map(({ spec }) => spec.containers[0].image).sort();
  }

  /** EndpointSlices trail their pods, and Baton waits for them only where it moves traffic. */
  async comesToServe(images: string[], name = "web"): Promise<void> {
    const areServed = (served: string[]) => served.join() === images.join();
    await eventually(() => this.served(name), Object.assign(areServed, { toString: () => `${name} serves ${images}` }));
  }

  /** Guarantee 6, from the objects themselves. */
  async expectNoTrace({ paused = false } = {}): Promise<void> {
    const kinds = [
      "Deployment",
      "StatefulSet",
      "DaemonSet",
      "ReplicaSet",
      "Pod",
      "Service",
      "HTTPRoute",
      "GRPCRoute",
      "VirtualService",
      "DestinationRule",
      "Ingress",
      "PodDisruptionBudget",
    ] as const;
    const objects = (await Promise.all(kinds.map((kind) => this.list(kind)))).flat();
    const excepted = ({ kind, metadata }) =>
      metadata.labels?.["baton.dev/primary-of"] || (kind === "Pod" && metadata.deletionTimestamp);
    for (const object of objects.filter((each) => !excepted(each))) {
      const name = `${object.kind} ${object.metadata.name}`;
      // A ReplicaSet that Baton made and handed over still lists it as its first writer.
      if (object.kind === "ReplicaSet") delete object.metadata.managedFields;
      expect(JSON.stringify(object), name).not.toMatch(/baton|-canary/);
      if (object.kind === "Service") expect(pinOf(object), name).toBeUndefined();
      if (object.kind === "Deployment") expect(object.spec.paused ?? false, name).toBe(paused);
    }
    for (const { metadata } of await this.list("Release")) expect(metadata.finalizers).toBeUndefined();
  }
}
