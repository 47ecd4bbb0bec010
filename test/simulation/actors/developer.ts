import type { ReleaseSpec } from "../../../shared/contract/release-spec.ts";
import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import type { App } from "../scenarios/app.ts";
import { NAME, service, templateOf } from "../scenarios/manifests.ts";
import { addressOf, changeTo, drawSettings } from "../scenarios/specs.ts";
import type { Actor, Cast } from "./actor.ts";

const FATES = ["", "", "", "", "", "", "", "slow", "slow", "crash", "unready", "missing", "renamed"];

/** Starts a Release at once, and often more, which race it for the target. */
export const developer: Actor = (cast) => {
  startRelease(cast);
  for (let more = cast.random.pick([0, 0, 0, 1, 1, 2]); more > 0; more--) {
    if (cast.random.chance(0.2)) startRelease(cast);
    else cast.sometime(() => startRelease(cast));
  }
};

export function startRelease({ sim, app, random }: Cast): void {
  const version = app.newVersion(random.pick(FATES));
  const held = random.chance(0.25);
  if (held) putVersion(app, version, { paused: true });
  const governed = app.list("ReleasePolicy").length > 0 && random.chance(0.85);
  const settings = governed ? { target: addressOf(app.shape).target } : drawSettings(random, app.shape, sim.time.now);
  const spec = { ...settings, change: held ? undefined : changeTo(app.shape, version) };
  const name = `to-${version}`;
  const byKubectl = random.chance(0.2);
  sim.count(`scenarios/${held ? "change held by the target" : "change in the Release"}`);
  if (byKubectl) {
    sim.count("scenarios/made with kubectl");
    sim.note("developer", () => `kubectl create ${name} ${JSON.stringify(spec)}`);
    createRelease(app, name, spec);
  } else sim.request(app, { action: "START", name, spec });
}

export function createRelease(app: App, name: string, spec: ReleaseSpec): boolean {
  return app.create({ apiVersion: KINDS.Release.apiVersion, kind: "Release", metadata: { name }, spec });
}

/** Edits the target itself, as `kubectl apply` would. A StatefulSet or DaemonSet holds that only by its own strategy. */
export function putVersion(app: App, version: string, more: { paused?: boolean } = {}): void {
  const { target } = app;
  if (!target) return;
  app.meddle("template");
  if (target.kind === "Deployment") app.patch(target, { spec: { ...more, template: templateOf(version) } });
  else if (app.shape.inPlace) app.patch(target, { spec: { template: templateOf(version) } });
  else if (app.patch(target, { spec: { selector: { version } } })) {
    const key = `Service/${NAME}`;
    const manifest = service(app.namespace, NAME, version);
    app.manifests.set(key, { ...manifest, metadata: app.manifests.get(key)?.metadata ?? manifest.metadata });
  }
}
