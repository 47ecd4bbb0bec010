import { SECOND } from "../../../shared/contract/duration.ts";
import { hasEnded, isReady } from "../../model/kinds.ts";
import { stableShare } from "../checkers/traffic.ts";
import type { App } from "../scenarios/app.ts";
import { NAME } from "../scenarios/manifests.ts";
import type { Actor, Cast } from "./actor.ts";

/** The pods use 60% of their memory, however many they are, and the HPA aims at 80%. */
const MEMORY_RATIO = 0.75;
const TOLERANCE = 0.1;

/** A quota and an HPA, for as long as the storm lasts. */
export const neighbours = (cast: Pick<Cast, "sim" | "app" | "stormEnd">): ReturnType<Actor> => {
  const { sim, app, stormEnd } = cast;
  const { quota, autoscaler, budget, replicas } = app.shape;
  if (budget) sim.count("scenarios/with a disruption budget");
  if (quota) {
    sim.count("scenarios/with a quota");
    sim.time.after(stormEnd - sim.time.now, limitPods(app, replicas + Math.ceil(replicas / 4)));
  }
  if (!autoscaler) return;
  sim.count(`scenarios/with an HPA on ${autoscaler}`);
  const pass = (): void => {
    if (sim.time.now >= stormEnd) return;
    autoscale(app);
    sim.time.after(15 * SECOND, pass);
  };
  sim.time.after(5 * SECOND, pass);
};

/** Terminating pods count, as they do against a real quota. */
function limitPods(app: App, most: number): () => void {
  return app.site.cluster.admit((before, after) => {
    if (before || after?.kind !== "Pod" || after.metadata.namespace !== app.namespace) return undefined;
    const used = app.list("Pod").filter((pod) => !hasEnded(pod)).length;
    return used < most ? undefined : { message: `exceeded quota: pods, requested: pods=1, limited: pods=${most}` };
  });
}

/** An HPA multiplies its ratio by every ready pod that the target's selector matches, the canary's too. */
function autoscale(app: App): void {
  const target = app.get("Deployment", NAME);
  if (!target?.spec.replicas) return;
  const pods = app
    .list("Pod")
    .filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp && pod.metadata.labels?.app);
  const wanted =
    app.shape.autoscaler === "memory"
      ? Math.max(app.shape.replicas, Math.ceil(MEMORY_RATIO * pods.length))
      : Math.ceil(app.shape.replicas * stableShare(app) - TOLERANCE);
  const replicas = Math.max(1, Math.min(10, wanted));
  if (replicas === target.spec.replicas) return;
  app.scale(replicas);
}
