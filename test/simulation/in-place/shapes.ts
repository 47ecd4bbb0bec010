import { ROUTERS } from "../../../shared/adapters/routers/index.ts";
import type { RouterName } from "../../../shared/contract/release-spec.ts";
import type { Random } from "../engine/random.ts";
import type { Shape } from "../scenarios/app.ts";

const VOLUME = { metadata: { name: "data" }, spec: { resources: { requests: { storage: "1Gi" } } } };

function eitherKind(random: Random): object {
  return { minReadySeconds: random.maybe(0.2, random.pick([2, 10])), revisionHistoryLimit: random.maybe(0.15, 0) };
}

function statefulSet(random: Random): Shape {
  const replicas = random.between(1, 4);
  const partitioned = (partition: number) => ({ type: "RollingUpdate", rollingUpdate: { partition } });
  const own = [
    { type: "RollingUpdate" },
    { type: "OnDelete" },
    partitioned(replicas),
    partitioned(random.between(1, 5)),
  ];
  const spec = {
    ...eitherKind(random),
    podManagementPolicy: random.pick(["OrderedReady", "Parallel"]),
    ordinals: random.maybe(0.25, { start: random.pick([1, 8]) }),
    updateStrategy: random.maybe(0.45, random.pick(own)),
    volumeClaimTemplates: random.maybe(0.15, [VOLUME]),
  };
  const limits = [
    { maxUnavailable: 1 },
    { minAvailable: replicas - 1 },
    { minAvailable: "50%" },
    { maxUnavailable: 0 },
  ];
  return {
    kind: "StatefulSet",
    replicas,
    inPlace: { spec, budget: random.maybe(0.35, random.pick(limits)), admission: random.chance(0.5) },
  };
}

function daemonSet(random: Random): Shape {
  const replicas = random.between(1, 5);
  const rolling = (maxUnavailable: number | string) => ({ type: "RollingUpdate", rollingUpdate: { maxUnavailable } });
  const updateStrategy = random.maybe(0.6, random.pick([{ type: "OnDelete" }, rolling(2), rolling("50%")]));
  // Kubernetes can work out no other kind of budget for a DaemonSet, and then refuses every eviction.
  const limits = [0, 1, 1, 1, 2].map((spare) => ({ minAvailable: Math.max(0, replicas - spare) }));
  const budget = random.maybe(0.35, random.maybe(0.1, { maxUnavailable: 1 }) ?? random.pick(limits));
  const spec = { ...eitherKind(random), updateStrategy };
  return {
    kind: "DaemonSet",
    replicas,
    noService: random.chance(0.5),
    inPlace: { spec, budget, admission: random.chance(0.5) },
  };
}

/** The kinds of app that an in-place run may release. */
export const IN_PLACE_SHAPES: Readonly<Record<string, (random: Random) => Shape>> = {
  StatefulSet: (random) => ({ ...statefulSet(random), noService: random.chance(0.3) }),
  "routed StatefulSet": (random) => ({
    ...statefulSet(random),
    router: random.maybe(0.3, random.pick(Object.keys(ROUTERS) as RouterName[])) ?? "httpRoute",
  }),
  DaemonSet: daemonSet,
};
