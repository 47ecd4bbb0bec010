import { MINUTE, SECOND } from "../../../shared/contract/duration.ts";
import { pick } from "../../../shared/core/kubernetes/values.ts";
import type { StoredRelease } from "../../../shared/core/model/release.ts";
import type { KubeObject } from "../../sandbox/objects.ts";
import { IN_PLACE_ACTS } from "../in-place/acts.ts";
import { InPlaceApp } from "../in-place/app.ts";
import { changesStage } from "../ledger.ts";
import type { App } from "../scenarios/app.ts";
import { deployment, type Manifest, NAME } from "../scenarios/manifests.ts";
import type { Actor, Cast } from "./actor.ts";
import { putVersion } from "./developer.ts";

type Act = (cast: Cast) => void;

/** All that people, autoscalers, GitOps tools and nodes do behind Baton's back, and how often. */
const ACTS: Readonly<Record<string, readonly [number, Act]>> = {
  "target scaled": [4, scaleTarget],
  "template edited": [3, ({ app, random }) => putVersion(app, app.newVersion(random.pick(["", "", "crash"])))],
  "target scaled to zero and back": [2, scaleOvernight],
  "pods restarted": [2, ({ sim, app }) => restartPods(app, sim.time.now)],
  "target paused or unpaused": [2, togglePause],
  "manifests applied again": [4, ({ app }) => reapply(app)],
  "route rule added": [2, addRule],
  "object labelled": [2, label],
  "marks wiped": [1, wipeMarks],
  "pods evicted": [3, evictPods],
  "pods unready": [3, failProbes],
  "canary scaled": [1, scaleCanary],
  "object deleted": [3, deleteObject],
  "namespace deleted": [1, deleteNamespace],
  "Release paused or unpaused": [1, toggleRelease],
  "Release deleted": [4, ({ app, random }) => onOneOf(random.pick(app.releases), (each) => deleteRelease(app, each))],
  "Release deleted by force": [2, forceDelete],
};

/** Those that mean the same for a target whose pods are replaced in place. */
const FOR_ANY_WORKLOAD = /^(template|pods|manifests|route|object labelled|marks|namespace|Release)/;

function urnOf(acts: readonly (readonly [string, readonly [number, Act]])[]) {
  return acts.flatMap(([name, [weight, act]]) => Array.from({ length: weight }, () => ({ name, act })));
}

function inPlaceUrn(kind: string, also: RegExp) {
  const common = Object.entries(ACTS).filter(([name]) => FOR_ANY_WORKLOAD.test(name) || also.test(name));
  return urnOf([...common, ...Object.entries(IN_PLACE_ACTS[kind])]);
}

const URN = urnOf(Object.entries(ACTS));

const URNS = {
  Deployment: URN,
  Service: URN,
  StatefulSet: inPlaceUrn("StatefulSet", /^object deleted|zero and back/),
  DaemonSet: inPlaceUrn("DaemonSet", /^object deleted/),
};

export const outsider: Actor = (cast) => {
  for (let left = cast.random.pick([0, 0, 1, 1, 2, 4]); left > 0; left--) cast.sometime(() => interfere(cast));
  if (cast.random.chance(0.5) && cast.app.shape.kind !== "DaemonSet") scaleAfterAborts(cast);
};

/** A held template is at its most dangerous once its promotion has been undone. */
function scaleAfterAborts(cast: Cast): void {
  cast.sim.changeListeners.push((change) => {
    const { stage, phase, claim, templates } = change.entry?.release.status ?? {};
    const undone = stage === "done" && phase === "Aborted" && claim?.promoting && templates?.held;
    if (undone && change.app === cast.app && changesStage(change))
      cast.sim.time.after(SECOND, () => scaleOvernight(cast));
  });
}

export function interfere(cast: Cast): void {
  const { name, act } = cast.random.pick(URNS[cast.app.shape.kind]);
  cast.sim.count(`outside acts/${name}`);
  cast.sim.note("outsider", () => name);
  act(cast);
}

function onOneOf<T>(chosen: T | undefined, act: (chosen: T) => void): void {
  if (chosen) act(chosen);
}

function scaleTarget({ app, random }: Cast): void {
  app.meddle("scale");
  onOneOf(app.get("Deployment", NAME), (target) => app.patch(target, { spec: { replicas: random.between(0, 5) } }));
}

function scaleOvernight({ sim, app, random }: Cast): void {
  app.scale(0);
  sim.time.after(random.spread(100, MINUTE), () => app.scale(app.shape.replicas));
}

/** As `kubectl rollout restart` and config reloaders do. */
export function restartPods(app: App, now: number): void {
  app.meddle("template");
  const template = { metadata: { annotations: { restartedAt: String(now) } } };
  app.patch(app.workload, { spec: { template } });
}

export function deleteRelease(app: App, release: StoredRelease): void {
  app.meddle("history");
  app.delete(release);
}

function scaleCanary({ app, random }: Cast): void {
  app.meddle("canary");
  onOneOf(random.pick(app.canaries), (canary) => app.patch(canary, { spec: { replicas: random.between(0, 3) } }));
}

function togglePause({ app }: Cast): void {
  app.meddle("template");
  onOneOf(app.get("Deployment", NAME), (target) =>
    app.patch(target, { spec: { paused: !target.spec.paused || null } }),
  );
}

function toggleRelease({ app, random }: Cast): void {
  app.meddle("spec.paused");
  onOneOf(random.pick(app.releases), (release) => app.patch(release, { spec: { paused: !release.spec.paused } }));
}

/** Selectors and rules are atomic, so an apply takes Baton's pins and splits away, and leaves its marks. */
export function reapply(app: App): void {
  app.meddle("traffic");
  for (const manifest of app.manifests.values()) {
    const live = app.get(manifest.kind, manifest.metadata.name);
    if (!live) continue;
    const annotations = { ...live.metadata.annotations, ...manifest.metadata.annotations };
    const spec = { ...(live.spec as object), ...(manifest.spec as object) };
    app.replace({ ...live, metadata: { ...live.metadata, annotations }, spec });
  }
}

function addRule({ app }: Cast): void {
  if (!app.route) return;
  const manifest = app.routeManifest(["cart"]);
  const key = `${manifest.kind}/${NAME}`;
  const labels = app.manifests.get(key)?.metadata.labels;
  app.manifests.set(key, { ...manifest, metadata: { ...manifest.metadata, labels } });
  reapply(app);
}

function label({ sim, app, random }: Cast): void {
  onOneOf(random.pick([...app.manifests]), ([key, manifest]) => {
    const labels = { edited: String(sim.time.now) };
    const labelled: Manifest = { ...manifest, metadata: { ...manifest.metadata, labels } };
    if (app.patch(manifest, { metadata: { labels } })) app.manifests.set(key, labelled);
  });
}

/** `kubectl replace` with the original manifest, which knows nothing of Baton's labels and annotations. */
function wipeMarks({ app, random }: Cast): void {
  const target = app.get(app.workload.kind, NAME);
  const theirs = (key: string): boolean => !key.includes("baton.dev/");
  onOneOf(random.pick([...app.manifests.values(), target]), ({ kind, metadata: { name } }) => {
    const live = app.get(kind, name);
    if (!live) return;
    const manifest = app.manifests.get(`${kind}/${name}`);
    const labels = pick(live.metadata.labels, theirs);
    const annotations = { ...pick(live.metadata.annotations, theirs), ...manifest?.metadata.annotations };
    const strategy = live === target && app instanceof InPlaceApp && { updateStrategy: app.ownersStrategy };
    const spec = { ...(live.spec as object), ...(manifest?.spec as object), ...strategy };
    app.meddle("marks");
    app.replace({ ...live, metadata: { ...live.metadata, labels, annotations }, spec });
  });
}

/** All of one ReplicaSet's pods, or about half of everything. */
function somePods({ app, random }: Cast) {
  const pods = app.list("Pod");
  const owner = random.maybe(0.6, random.pick(pods)?.metadata.ownerReferences?.[0]?.uid);
  return pods.filter(({ metadata }) => (owner ? metadata.ownerReferences?.[0]?.uid === owner : random.chance(0.5)));
}

function evictPods(cast: Cast): void {
  cast.app.meddle("pods");
  for (const pod of somePods(cast)) cast.app.site.cluster.kill(pod);
}

function failProbes(cast: Cast): void {
  const { sim, app, random } = cast;
  const pods = somePods(cast).filter(({ spec }) => !/crash|unready/.test(spec.containers[0]?.image ?? ""));
  const probe = (ready: boolean): void => {
    app.meddle("pods");
    for (const pod of pods) app.site.cluster.setReady(pod, ready);
  };
  probe(false);
  sim.time.after(random.spread(SECOND, 3 * MINUTE), () => probe(true));
}

/** GitOps may bring one of the user's own back. */
function deleteObject({ sim, app, random }: Cast): void {
  const candidates: KubeObject[] = [...app.objects, ...app.list("ReplicaSet")];
  onOneOf(random.pick(candidates), (object) => {
    app.meddle("deletion");
    sim.note("outsider", () => `deletes ${object.kind} ${object.metadata.name}`);
    app.delete(object, random.pick(["Background", "Foreground"]));
    const { kind, metadata } = object;
    if (random.chance(0.5)) return;
    sim.time.after(random.spread(10, 30 * SECOND), () => {
      const workload = kind === "Deployment" && app.isTarget(object) ? deployment(app.namespace, "v1", 2) : undefined;
      onOneOf(workload ?? app.manifests.get(`${kind}/${metadata.name}`), (manifest) => {
        app.meddle("deletion");
        app.create(manifest);
      });
    });
  });
}

function deleteNamespace({ app }: Cast): void {
  app.meddle("namespace");
  app.delete({ kind: "Namespace", metadata: { name: app.namespace } });
}

export function forceDelete({ app, random }: Cast): void {
  onOneOf(random.pick(app.releases), (release) => {
    deleteRelease(app, release);
    app.patch(release, { metadata: { finalizers: null } });
  });
}
