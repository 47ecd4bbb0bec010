import type { KubeRequest } from "../../../shared/adapters/kube/transport.ts";
import { MARKING_ROUTERS, ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../../shared/contract/release-spec.ts";
import { KINDS, type KindName } from "../../../shared/core/kubernetes/kinds.ts";
import { OWNER_LABEL } from "../../../shared/core/kubernetes/names.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import { bySubset, ROUTE_BUILDERS } from "../../fixtures/routes.ts";
import type { Deployment, ObjectOf, ReplicaSet } from "../../model/kinds.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import type { Site } from "../engine/site.ts";
import { autoscaler, backend, budget, deployment, type Manifest, NAME, PREVIEW, service } from "./manifests.ts";

export const USER = "kubectl";

export const ROUTE_KINDS = [...new Set(MARKING_ROUTERS.map(({ kind }) => kind.kind))];

export interface Shape {
  readonly kind: "Deployment" | "Service" | "StatefulSet" | "DaemonSet";
  /** For a DaemonSet, its nodes. */
  readonly replicas: number;
  /** The route that the checkers follow. */
  readonly router?: RouterName;
  /** A second route, of another kind, which comes first in `routers` if `besideFirst`. */
  readonly beside?: RouterName;
  readonly besideFirst?: boolean;
  /** The VirtualService splits by the subsets of a DestinationRule. */
  readonly subsets?: boolean;
  /** The route gives 30% to a Service that is none of Baton's business. */
  readonly sharedRule?: boolean;
  readonly blueGreen?: boolean;
  readonly preview?: boolean;
  readonly noService?: boolean;
  /** The target has `revisionHistoryLimit: 0`. */
  readonly noHistory?: boolean;
  /** A disruption budget selects the target's pods. */
  readonly budget?: boolean;
  /** An HPA sizes the target: by its pods' memory, or by the requests that reach stable. */
  readonly autoscaler?: "memory" | "requests";
  /** A quota has room for just the target's rolling update. */
  readonly quota?: boolean;
  /** Set for a StatefulSet or a DaemonSet. */
  readonly inPlace?: {
    /** Fields of the workload's spec, beside its selector, template and size. */
    readonly spec?: object;
    /** The cluster has the admission policies that hold edits and keep a borrowed updateStrategy. */
    readonly admission?: boolean;
    /** The limit of a disruption budget. */
    readonly budget?: { readonly minAvailable?: number | string; readonly maxUnavailable?: number | string };
  };
}

/** The kinds of outside act that a checker may have to allow for. */
export type Meddling =
  | "pods"
  | "budget"
  | "scale"
  | "template"
  | "traffic"
  | "marks"
  | "canary"
  | "deletion"
  | "namespace"
  | "spec.paused"
  | "history";

type Named = Pick<Manifest, "kind"> & { readonly metadata: { readonly name: string } };

/** One user's target and what surrounds it, alone in a namespace, and that user's hands on it. */
export class App {
  readonly site: Site;
  readonly namespace: string;
  readonly shape: Shape;
  /** Services and the route as their owner last wrote them. */
  readonly manifests = new Map<string, Manifest>();
  /** The uids of Releases that were restored or applied again, and so are no new request. */
  readonly copies = new Set<string>();
  readonly #now: () => number;
  readonly #meddling: { readonly kind: Meddling; until: number }[] = [];
  #versions = 0;

  constructor(site: Site, namespace: string, shape: Shape, now: () => number) {
    this.site = site;
    this.namespace = namespace;
    this.shape = shape;
    this.#now = now;
  }

  install(): void {
    const { namespace, shape } = this;
    this.#send({ method: "POST", path: "/api/v1/namespaces", body: { metadata: { name: namespace } } });
    const version = this.newVersion();
    this.installWorkload(version);
    if (!shape.noService) this.declare(service(namespace, NAME, shape.kind === "Service" ? version : undefined));
    if (shape.preview) this.declare(service(namespace, PREVIEW));
    if (shape.sharedRule) this.declare({ ...service(namespace, "legacy"), spec: { ports: [{ port: 80 }] } });
    if (shape.router) this.declare(this.routeManifest());
    if (shape.subsets) this.declare(bySubset(undefined, { namespace }).rule);
    if (shape.beside) this.declare(ROUTE_BUILDERS[shape.beside](undefined, { namespace }));
    if (shape.budget) this.declare(budget(namespace, shape.replicas));
    if (shape.autoscaler) this.create(autoscaler(namespace, shape.autoscaler));
    this.site.cluster.settle();
  }

  protected installWorkload(version: string): void {
    const { kind, replicas, noHistory } = this.shape;
    if (kind === "Deployment") this.create(deployment(this.namespace, version, replicas, noHistory));
  }

  routeManifest(paths: readonly string[] = []): Manifest {
    const shared = [
      { name: NAME, weight: 70 },
      { name: "legacy", weight: 30 },
    ];
    const to = this.shape.sharedRule ? shared : [{ name: NAME }];
    const rules = [...paths.map((on) => ({ on, to })), { to }];
    if (this.shape.subsets) return bySubset(rules, { namespace: this.namespace }).route;
    return ROUTE_BUILDERS[this.shape.router ?? "httpRoute"](rules, { namespace: this.namespace });
  }

  /** `fate` is a word that the model kubelet acts on, such as "crash". */
  newVersion(fate = ""): string {
    const version = `v${++this.#versions}${fate}`;
    if (this.shape.kind === "Service") this.create(backend(this.namespace, version));
    return version;
  }

  get<Kind extends string>(kind: Kind, name: string): ObjectOf<Kind> | undefined {
    return this.site.cluster.get(kind, this.namespace, name);
  }

  list<Kind extends string>(kind: Kind): ObjectOf<Kind>[] {
    return this.site.cluster.list(kind, this.namespace);
  }

  get target(): KubeObject | undefined {
    return this.get(this.shape.kind, NAME);
  }

  /** Names the target, if it has pods, and else nothing that exists. */
  get workload(): Named {
    return { kind: this.shape.inPlace ? this.shape.kind : "Deployment", metadata: { name: NAME } };
  }

  /** The object that holds the split: the route, or its canary Ingress. */
  get route(): KubeObject | undefined {
    if (!this.shape.router) return undefined;
    const { kind, copy } = ROUTERS[this.shape.router];
    const route = this.get(kind.kind, NAME);
    return (route && copy && this.get(kind.kind, `${NAME}-canary`)) || route;
  }

  holdsSplit({ kind, metadata }: Named): boolean {
    const router = this.shape.router && ROUTERS[this.shape.router];
    return kind === router?.kind.kind && (!router.copy || metadata.name !== NAME);
  }

  /** The hash that stable's Service or subset selects. */
  get pin(): string | undefined {
    const selector = this.shape.subsets
      ? this.get("DestinationRule", NAME)?.spec.subsets[0].labels
      : this.get("Service", NAME)?.spec.selector;
    return selector?.[this.shape.inPlace ? "controller-revision-hash" : "pod-template-hash"];
  }

  get releases(): StoredRelease[] {
    return this.list("Release") as StoredRelease[];
  }

  get canaries(): Deployment[] {
    return this.list("Deployment").filter(({ metadata }) => metadata.labels?.[OWNER_LABEL]);
  }

  /** Everything of a kind that Baton marks. */
  get objects(): KubeObject[] {
    return [
      ...this.list(this.shape.inPlace ? this.shape.kind : "Deployment"),
      ...this.list("Service"),
      ...this.list("PodDisruptionBudget"),
      ...this.list("Job"),
      ...ROUTE_KINDS.flatMap((kind) => this.list(kind)),
    ];
  }

  replicaSetsOf(owner: KubeObject | undefined): ReplicaSet[] {
    return this.list("ReplicaSet").filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === owner?.metadata.uid);
  }

  isTarget({ kind, metadata }: Named): boolean {
    return kind === this.shape.kind && metadata.name === NAME;
  }

  declare(manifest: Manifest): void {
    this.manifests.set(`${manifest.kind}/${manifest.metadata.name}`, manifest);
    this.create(manifest);
  }

  create(object: Manifest): boolean {
    return this.#send({ method: "POST", path: this.#collection(object.kind), body: object });
  }

  patch(object: Named, body: object): boolean {
    return this.#send({ method: "PATCH", path: this.#path(object), body, contentType: "application/merge-patch+json" });
  }

  replace(object: Manifest): boolean {
    return this.#send({ method: "PUT", path: this.#path(object), body: object });
  }

  delete(object: Named, propagationPolicy = "Background"): boolean {
    return this.#send({ method: "DELETE", path: this.#path(object), body: { propagationPolicy } });
  }

  /** Resizes the target, as a person or an autoscaler does. */
  scale(replicas: number): void {
    this.meddle("scale");
    this.patch(this.workload, { spec: { replicas } });
  }

  /** Notes an outside act. Its effects count as under way until the controllers have caught up with it. */
  meddle(kind: Meddling): void {
    const entry = { kind, until: Number.POSITIVE_INFINITY };
    this.#meddling.push(entry);
    this.site.whenAtRest(() => {
      entry.until = this.#now();
    });
  }

  meddledSince(time: number, ...kinds: readonly Meddling[]): boolean {
    return this.#meddling.some(({ kind, until }) => until >= time && kinds.includes(kind));
  }

  #send(request: KubeRequest): boolean {
    return this.site.cluster.handle(request, USER).status < 300;
  }

  #collection(kind: string): string {
    const { apiVersion, plural } =
      Object.values(ROUTERS).find((router) => router.kind.kind === kind)?.kind ?? KINDS[kind as KindName];
    const scope = kind === "Namespace" ? "" : `/namespaces/${this.namespace}`;
    return `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}${scope}/${plural}`;
  }

  #path({ kind, metadata }: Named): string {
    return `${this.#collection(kind)}/${metadata.name}`;
  }
}
