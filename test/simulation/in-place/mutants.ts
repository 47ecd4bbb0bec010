import type { Rewrite } from "../command/bundle.ts";

/** As `MUTANTS`, for StatefulSets and DaemonSets. */
export const IN_PLACE_MUTANTS: Readonly<Record<string, readonly Rewrite[]>> = {
  maxUnavailable: [
    {
      file: "shared/core/targets/in-place/disruptions.ts",
      from: "+ Number(available.has(pod)) > maxUnavailable",
      to: "< 0",
    },
  ],
  "asking the budget": [
    { file: "shared/core/targets/in-place/disruptions.ts", from: ".length > allowed;", to: ".length > allowed + 99;" },
  ],
  minReadySeconds: [
    { file: "shared/core/targets/in-place/disruptions.ts", from: "minReadySeconds === 0 ||", to: "true ||" },
  ],
  "a look before each eviction": [
    { file: "shared/engine/hop/release-reconciler.ts", from: 'index === 0 || verb === "evict"', to: "index === 0" },
  ],
  "evicting ready pods": [
    { file: "shared/core/targets/in-place/writes.ts", from: 'isReady(pod) ? "evict" : "delete"', to: '"delete"' },
  ],
  "waiting for the controller": [
    { file: "shared/core/targets/in-place/writes.ts", from: " || !isObserved(target)", to: "" },
  ],
  "deleting stuck pods": [
    {
      file: "shared/core/targets/in-place/writes.ts",
      from: "return removals.map(",
      to: "return removals.filter(isReady).map(",
    },
  ],
  "OnDelete past the current": [
    {
      file: "shared/core/targets/stateful-set/partition.ts",
      from: "isStableCurrent(workload) ? partitionAt",
      to: "true ? partitionAt",
    },
  ],
  "ordinals.start": [
    { file: "shared/core/targets/stateful-set/partition.ts", from: " - (target.spec.ordinals?.start ?? 0)", to: "" },
  ],
  "keeping an outside edit": [
    { file: "shared/core/release/in-place.ts", from: "return edited && act(", to: "return undefined && act(" },
  ],
  "the owner's strategy": [
    {
      file: "shared/core/targets/in-place/strategy.ts",
      from: "  if (!owners) return live;",
      to: "  if (true) return live;",
    },
  ],
  "unpinning for the last pod": [
    {
      file: "shared/core/targets/in-place/progress.ts",
      from: "return isLast && !staysOpen",
      to: "return false && !staysOpen",
    },
  ],
  "the weight leaving first": [
    { file: "shared/core/release/in-place.ts", from: "serves ? canary.ready - 1 : 0", to: "serves ? canary.ready : 0" },
  ],
};
