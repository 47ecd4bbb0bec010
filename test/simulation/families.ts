import { runInPlaceSeed } from "./in-place/run.ts";
import { runSeed } from "./run.ts";

/** What runs a seed: `--in-place` chooses StatefulSets and DaemonSets. */
export function runnerFor({ inPlace }: { readonly inPlace?: boolean }): typeof runSeed {
  return inPlace ? runInPlaceSeed : runSeed;
}
