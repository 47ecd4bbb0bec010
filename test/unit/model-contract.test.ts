import { ModelCluster } from "../model/cluster.ts";
import type { Subject } from "../model/contract/scenario.ts";
import { declareContract } from "../model/contract.ts";

/** One for each scenario, so that another's writes cannot push a watch's start out of the log. */
function modelSubject(): Subject {
  let now = Date.UTC(2030, 0, 1);
  const cluster = new ModelCluster({ now: () => now });
  return {
    transport: cluster.transport,
    async tick() {
      now += 100;
      cluster.settle();
    },
    async forbidPods(namespace) {
      cluster.admit((before, after) =>
        !before && after?.kind === "Pod" && after.metadata.namespace === namespace
          ? { message: "exceeded quota: none, requested: pods=1, used: pods=0, limited: pods=0" }
          : undefined,
      );
    },
  };
}

declareContract(modelSubject);
