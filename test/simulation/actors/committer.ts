import { KINDS } from "../../../shared/core/kubernetes/kinds.ts";
import { finishRollout, holdEdits } from "../engine/edit-admission.ts";
import { NAME, versionOf } from "../scenarios/manifests.ts";
import { drawSettings } from "../scenarios/specs.ts";
import type { Actor } from "./actor.ts";
import { putVersion } from "./developer.ts";

/** Gives a few targets a trigger, and then only edits their templates: forwards, back, and the same again. */
export const committer: Actor = ({ sim, app, random, sometime }) => {
  const stateful = app.shape.kind === "StatefulSet";
  const fits = stateful || app.shape.kind === "Deployment";
  if (!random.chance(stateful ? 0.2 : 0.1) || !fits || app.get("ReleasePolicy", NAME)) return;
  const admitted = stateful ? app.shape.inPlace?.admission : random.chance(0.5);
  sim.count(`scenarios/with a trigger, held by ${admitted ? "admission" : "pause"}`);
  if (!stateful) app.site.cluster.admit(finishRollout(app.site.cluster));
  if (!stateful && admitted) app.site.cluster.mutate(holdEdits);
  const spec = { ...drawSettings(random, app.shape, sim.time.now), paused: undefined, trigger: "onTemplateChange" };
  const policy = { apiVersion: KINDS.ReleasePolicy.apiVersion, kind: "ReleasePolicy", metadata: { name: NAME }, spec };
  app.create(policy);
  const versions = [versionOf(app.target) ?? ""];
  const commit = (): void => {
    const version = random.maybe(0.3, random.pick(versions)) ?? app.newVersion(random.pick(["", "", "", "crash"]));
    versions.push(version);
    putVersion(app, version);
  };
  for (let left = random.between(2, 5); left > 0; left--) sometime(commit);
  if (random.chance(0.25)) sometime(() => app.delete(policy));
};
