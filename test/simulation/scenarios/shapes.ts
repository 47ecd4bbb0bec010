import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../../shared/contract/release-spec.ts";
import type { Random } from "../engine/random.ts";
import type { Shape } from "./app.ts";

function routed(random: Random): Partial<Shape> {
  return { router: random.pick(Object.keys(ROUTERS) as RouterName[]), sharedRule: random.chance(0.2) };
}

function workload(random: Random): Shape {
  const autoscaler = random.maybe(0.15, random.pick(["memory", "requests"] as const));
  return {
    kind: "Deployment",
    replicas: autoscaler === "requests" ? 4 : random.between(1, 4),
    noHistory: random.maybe(0.15, true),
    budget: random.maybe(0.25, true),
    quota: random.maybe(0.08, true),
    autoscaler,
  };
}

/** The kinds of app that a run may release. */
export const SHAPES: Readonly<Record<string, (random: Random) => Shape>> = {
  "pod-count canary": (random) => ({ ...workload(random), noService: random.chance(0.1) }),
  "routed canary": (random) => ({ ...workload(random), ...routed(random) }),
  "blue-green": (random) => ({ ...workload(random), blueGreen: true, preview: random.chance(0.5) }),
  "Service target": (random) => ({ kind: "Service", replicas: 1, ...routed(random) }),
};
