import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../../shared/contract/release-spec.ts";
import type { Random } from "../engine/random.ts";
import type { Shape } from "./app.ts";

const NAMES = Object.keys(ROUTERS) as RouterName[];

function routed(random: Random, names = NAMES): Partial<Shape> {
  const router = random.pick(names);
  const beside = random.maybe(0.3, random.pick(NAMES.filter((name) => ROUTERS[name].kind !== ROUTERS[router].kind)));
  return { router, beside, besideFirst: random.chance(0.5), sharedRule: random.chance(0.2) && !ROUTERS[router].copy };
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
  "routed canary": (random) => ({
    ...workload(random),
    ...(random.chance(0.15) ? { router: "istioVirtualService", subsets: true } : routed(random)),
  }),
  "blue-green": (random) => ({ ...workload(random), blueGreen: true, preview: random.chance(0.5) }),
  "Service target": (random) => ({
    kind: "Service",
    replicas: 1,
    ...routed(
      random,
      NAMES.filter((name) => !ROUTERS[name].copy),
    ),
  }),
};
