// biome-ignore-all lint/suspicious/noExplicitAny: the cases reach into objects of every kind
import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { Stage } from "../../../shared/contract/stages.ts";
import { iso } from "../../../shared/core/kubernetes/time.ts";
import { digest } from "../../../shared/core/kubernetes/values.ts";
import { withDefaultStatus } from "../../../shared/core/model/origin.ts";
import { STAGES } from "../../../shared/core/release/stages/index.ts";
import { httpRoute } from "../../fixtures/routes.ts";
import { deployment, service } from "../../fixtures/workloads.ts";

export const ENTERED = Date.UTC(2030, 0, 1);

const METRICS = [{ name: "restarts", provider: "pods", query: "restarts", max: 0 }];
const STEPS = [
  { setWeight: 50 },
  { pause: { duration: "1m" } },
  { analysis: { count: 1, metrics: METRICS } },
  { gate: { hook: "qa", retries: 1 } },
  { setWeight: 25 },
];

export const OLD = deployment().spec.template;
export const NEW = deployment({ image: "web:2" }).spec.template;

const ABORTED = { phase: "Aborted", reason: "Aborted by request.", at: iso(ENTERED) };

/** What a routed Release of four pods has recorded by the time that it is in each stage. */
const PROGRESS: Record<Stage, any> = {
  claim: { claim: undefined },
  mark: { claim: { marked: undefined, canaryHash: undefined, canaryReplicaSet: undefined } },
  prepare: {},
  scale: { step: 0 },
  shift: { step: 0, shifted: 0 },
  pause: { step: 1, shifted: 0 },
  analyze: { step: 2, shifted: 0 },
  gate: { step: 3, shifted: 0 },
  shrink: { step: 4, shifted: 4 },
  promote: { step: 5, shifted: 4, claim: { promoting: true } },
  revert: { step: 5, shifted: 4, claim: { promoting: true }, ending: ABORTED },
  withdraw: { step: 1, shifted: 0, ending: ABORTED },
  drain: { step: 1, shifted: 0, ending: ABORTED },
  remove: { step: 1, shifted: 0, ending: ABORTED },
  unmark: { step: 1, shifted: 0, ending: ABORTED },
  done: { ending: ABORTED },
};

function stored(object: any, uid: string, more: object = {}): any {
  return { ...object, metadata: { ...object.metadata, namespace: "shop", uid, ...more } };
}

function replicaSet(owner: string, hash: string, template: object, replicas: number): any {
  const metadata = {
    name: `${owner}-${hash}`,
    labels: { "pod-template-hash": hash },
    ownerReferences: [{ uid: owner }],
  };
  return {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata,
    spec: { replicas, template },
    status: { readyReplicas: replicas },
  };
}

function slice(name: string, pods: string[]): any {
  const endpoints = pods.map((pod) => ({ addresses: [], targetRef: { name: pod } }));
  return { metadata: { labels: { "kubernetes.io/service-name": name } }, ports: [{ name: "http" }], endpoints };
}

export function podsOf(count: number, ready = count): object {
  return { replicas: count, updatedReplicas: count, readyReplicas: ready, availableReplicas: ready };
}

/** A Release that has just entered the stage, and a cluster that is already as that stage wants it. */
export function given(stage: Stage, now: number): { release: any; observed: any } {
  const spec = {
    target: { name: "web" },
    change: { images: { app: "web:2" } },
    router: { httpRoute: { name: "web" } },
    strategy: { canary: { steps: STEPS } },
  };
  const metadata = { name: "v2", creationTimestamp: iso(ENTERED) };
  const release: any = withDefaultStatus(stored({ kind: "Release", metadata, spec }, "release"));
  const claim = {
    ...{ targetUid: "web", unpauseOn: digest(OLD), selector: "app=web", stableHash: "old", marked: true },
    ...{ canary: "web-canary", canaryHash: "new", canaryReplicaSet: "web-canary-new", services: ["web"] },
    backends: { namespace: "shop", stable: "web", canary: "web-canary" },
    ...PROGRESS[stage].claim,
  };
  const baton = { seq: 1, holder: STAGES[stage].holder };
  const recorded = { stage, baton, templates: { stable: OLD, next: NEW }, lastObservedAt: iso(now), epoch: 1 };
  Object.assign(release.status, recorded, PROGRESS[stage], stage !== "claim" && { claim });
  const observed: any = {
    target: stored({ ...deployment(), status: podsOf(4) }, "web"),
    canary: stored({ ...deployment({ name: "web-canary", replicas: 2 }), status: podsOf(2) }, "web-canary"),
    replicaSets: [replicaSet("web", "old", OLD, 4), replicaSet("web-canary", "new", NEW, 2)],
    canaryPods: [{ metadata: { name: "new-1" } }, { metadata: { name: "new-2" } }],
    services: [stored(service(), "service")],
    endpoints: [slice("web", ["old-1"]), slice("web-canary", ["new-1", "new-2"])],
    routes: [{ object: stored(httpRoute(undefined, { namespace: "shop" }), "route"), router: ROUTERS.httpRoute }],
  };
  const { target, replicaSets, services, routes } = observed;
  const changed = { ...target, spec: { ...target.spec, template: NEW } };
  const found = {
    target,
    changed,
    replicaSets,
    services,
    routes,
    servicePods: {},
    releases: [],
    leftovers: { objects: [], routes: [] },
  };
  if (stage === "claim") observed.preflight = { ...found, catalog: { providers: {}, hooks: ["qa"] } };
  else if (stage !== "mark")
    converge(
      { ...release, status: { ...release.status, ...PROGRESS.prepare, stage: "prepare", ending: undefined } },
      observed,
      now,
    );
  if (stage === "revert")
    converge({ ...release, status: { ...release.status, stage: "promote", ending: undefined } }, observed, now);
  converge(release, observed, now);
  return { release, observed };
}

function converge(release: any, observed: any, now: number): void {
  for (const _ of [1, 2, 3]) {
    for (const { after } of STAGES[release.status.stage].desired?.(release, observed, now) ?? []) {
      const { name } = after.metadata;
      if (after.kind === "Service")
        observed.services = [...observed.services.filter((each) => each.metadata.name !== name), after];
      else if (after.kind === "Deployment") observed[name === "web" ? "target" : "canary"] = after;
      else observed.routes = [{ ...observed.routes[0], object: after }];
    }
  }
}
