import { randomUUID } from "node:crypto";
import { test } from "vitest";
import type { KubeRequest, KubeResponse, Transport } from "../../../shared/adapters/kube/transport.ts";
import { bodyOf } from "../../sandbox/connect.ts";
import type { CustomKind } from "../../sandbox/crds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import type { ObjectOf } from "../kinds.ts";

/** A cluster under test. */
export interface Subject {
  readonly transport: Transport;
  /** Lets the controllers work and about 100 ms pass. */
  tick(): Promise<void>;
  /** Refuses every pod in the namespace as over quota. */
  forbidPods(namespace: string): Promise<void>;
}

export type Scenario = (title: string, body: (ns: TestNamespace) => Promise<void>) => void;
type Query = KubeRequest["query"];

export const WIDGET: CustomKind = { group: "contract.baton.dev", version: "v1", kind: "Widget" };
const MAX_TICKS = 250;

const API_VERSIONS = {
  ConfigMap: "v1",
  Pod: "v1",
  Service: "v1",
  Deployment: "apps/v1",
  ReplicaSet: "apps/v1",
  StatefulSet: "apps/v1",
  DaemonSet: "apps/v1",
  ControllerRevision: "apps/v1",
  PersistentVolumeClaim: "v1",
  PodDisruptionBudget: "policy/v1",
  Job: "batch/v1",
  EndpointSlice: "discovery.k8s.io/v1",
  HTTPRoute: "gateway.networking.k8s.io/v1",
  GRPCRoute: "gateway.networking.k8s.io/v1",
  Widget: "contract.baton.dev/v1",
};
type Kind = keyof typeof API_VERSIONS;

/** Declares tests that each get a namespace of their own. */
export function scenarios(subject: () => Subject): Scenario {
  return (title, body) =>
    test(title, async () => {
      const ns = new TestNamespace(subject(), `contract-${randomUUID().slice(0, 8)}`);
      bodyOf(await ns.send({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: ns.name } } }));
      await body(ns);
      await ns.send({ method: "DELETE", path: `/api/v1/namespaces/${ns.name}` });
    });
}

/** Methods named for an HTTP verb return the reply; the others return the object, and throw on a refusal. */
export class TestNamespace {
  readonly subject: Subject;
  readonly name: string;
  readonly send: Transport;

  constructor(subject: Subject, name: string) {
    this.subject = subject;
    this.name = name;
    this.send = subject.transport;
  }

  path(kind: string, ...rest: string[]): string {
    const apiVersion = API_VERSIONS[kind as Kind];
    const root = apiVersion === "v1" ? "/api" : "/apis";
    return [root, apiVersion, "namespaces", this.name, `${kind.toLowerCase()}s`, ...rest].join("/");
  }

  get(kind: Kind, name: string): Promise<KubeResponse> {
    return this.send({ method: "GET", path: this.path(kind, name) });
  }

  post(kind: Kind, name: string, content: Record<string, unknown> = {}, query?: Query): Promise<KubeResponse> {
    const body = {
      apiVersion: API_VERSIONS[kind],
      kind,
      ...content,
      metadata: { name, ...(content.metadata as object) },
    };
    return this.send({ method: "POST", path: this.path(kind), query, body });
  }

  put(object: KubeObject, query?: Query, ...subresource: string[]): Promise<KubeResponse> {
    const path = this.path(object.kind, object.metadata.name, ...subresource);
    return this.send({ method: "PUT", path, query, body: object });
  }

  patch(kind: Kind, name: string, body: object, query?: Query, type = "merge"): Promise<KubeResponse> {
    const contentType = `application/${type}-patch+json`;
    return this.send({ method: "PATCH", path: this.path(kind, name), query, body, contentType });
  }

  delete(kind: Kind, name: string, body?: object): Promise<KubeResponse> {
    return this.send({ method: "DELETE", path: this.path(kind, name), body });
  }

  evict(name: string, deleteOptions?: object): Promise<KubeResponse> {
    const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name }, deleteOptions };
    return this.send({ method: "POST", path: this.path("Pod", name, "eviction"), body });
  }

  async read<K extends Kind>(kind: K, name: string): Promise<ObjectOf<K>> {
    return bodyOf(await this.get(kind, name));
  }

  async list<K extends Kind>(kind: K, query?: Query): Promise<ObjectOf<K>[]> {
    return bodyOf<{ items: ObjectOf<K>[] }>(await this.send({ method: "GET", path: this.path(kind), query })).items;
  }

  async create<K extends Kind>(
    kind: K,
    name: string,
    content?: Record<string, unknown>,
    query?: Query,
  ): Promise<ObjectOf<K>> {
    return bodyOf(await this.post(kind, name, content, query));
  }

  async change<K extends Kind>(
    kind: K,
    name: string,
    patch: object,
    query?: Query,
    type?: string,
  ): Promise<ObjectOf<K>> {
    return bodyOf(await this.patch(kind, name, patch, query, type));
  }

  /** Retries `check` while the controllers work. */
  async eventually<T>(check: () => Promise<T>): Promise<T> {
    for (let ticks = 1; ; ticks++) {
      await this.subject.tick();
      try {
        return await check();
      } catch (error) {
        if (ticks === MAX_TICKS) throw error;
      }
    }
  }
}

export function refusal(code: number, reason: string): object {
  return { status: code, body: { kind: "Status", status: "Failure", code, reason } };
}

export function deployment(image: string, spec: object = {}, pod: object = {}): { spec: object } {
  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "app", image }], ...pod } };
  return { spec: { replicas: 2, selector: { matchLabels: labels }, template, ...spec } };
}

export function service(spec: object = {}): { spec: object } {
  return { spec: { selector: { app: "web" }, ports: [{ name: "http", port: 80 }], ...spec } };
}
